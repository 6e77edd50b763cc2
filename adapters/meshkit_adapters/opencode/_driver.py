"""Where OpenCode departs from plain ACP."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import meshkit as mk
from meshkit_adapters.acp import AcpProjector
from meshkit_adapters.acp._plugin_driver import PluginDriver
from meshkit_adapters.acp._projector import Call
from meshkit_adapters.acp._wire import slash_command

from .._settings_files import parse_object

# OpenCode drops a prompt that starts like a command and is none. It keeps this from the model.
_NOT_A_COMMAND = {"type": "text", "text": ">", "annotations": {"audience": ["user"]}}
_ENDINGS: dict[str, mk.Outcome] = {
    "MessageAbortedError": "aborted",
    "MessageOutputLengthError": "length",
    "ContentFilterError": "content-filter",
}


class OpenCodeProjector(AcpProjector):
    def __init__(self, conversation: str = "") -> None:
        super().__init__(conversation)
        self._inputs: dict[str, Any] = {}
        self.summaries: set[str] = set()
        """The ids of the messages that sum up the conversation, and answer nobody."""

    def update(self, update: mk.Json) -> Sequence[mk.Part]:
        return () if update.get("messageId") in self.summaries else super().update(update)

    def _replayed(self, update: mk.Json) -> list[mk.Part]:
        return [] if update.get("content") == _NOT_A_COMMAND else super()._replayed(update)

    def call(self, fields: mk.Json, *, new: bool = False) -> list[mk.Part]:
        # A permission request puts its own details in place of the input, so put that back.
        if fields.get("status") == "in_progress":
            self._inputs[fields["toolCallId"]] = fields.get("rawInput")
        elif fields.get("status") in ("completed", "failed"):
            fields = {"rawInput": self._inputs.pop(fields["toolCallId"], None)} | fields
        return super().call(fields, new=new)

    def tool_name(self, call: mk.Json) -> str:
        return str(call.get("name") or call.get("title") or "tool")

    def tool_input(self, call: mk.Json) -> Any:
        arguments = call.get("rawInput") or None
        if call.get("kind") == "execute" and isinstance(arguments, dict):
            return {key: value for key, value in arguments.items() if key != "cwd"} or None
        return arguments

    def count(self, step: mk.Json) -> None:
        """Spend what a `step-finish` part reports. Its five counts don't overlap."""
        tokens, cache = step["tokens"], step["tokens"]["cache"]
        sent = tokens["input"] + cache["read"] + cache["write"]
        received = tokens["output"] + tokens["reasoning"]
        details = cache["read"], cache["write"], tokens["reasoning"], step.get("cost") or None
        self.spend(mk.Usage(sent + received, sent, received, *details))


class OpenCodeDriver(PluginDriver):
    projector: OpenCodeProjector
    readers = frozenset(
        {
            *("glob", "grep", "read", "webfetch", "websearch", "skill", "todowrite", "invalid"),
            *("list_mcp_resources", "list_mcp_resource_templates", "read_mcp_resource"),
        }
    )
    unloaded = "leave out --pure and OPENCODE_PURE"

    def __init__(self, launch: mk.Launch, private_database: Path | None) -> None:
        super().__init__(launch, OpenCodeProjector())
        self._private_database = private_database

    def spawn(self) -> mk.Spawn:
        launch, scratch = self.launch, self.scratch
        config = parse_object((launch.env.get("OPENCODE_CONFIG_CONTENT") or "{}").encode())
        if config is None:
            raise mk.InvalidOption("OPENCODE_CONFIG_CONTENT must be a JSON object")
        files = {}
        config["plugin"] = [*config.get("plugin", ()), self.plugin]
        if launch.instructions:
            files["instructions.md"] = launch.instructions
            named = str(scratch / "instructions.md")
            config["instructions"] = [*config.get("instructions", ()), named]
        env = {"MESHKIT_ROOTS": json.dumps(list(map(str, launch.roots)))}
        if self._private_database:
            env["OPENCODE_DB"] = str(self._private_database)
            config["snapshot"] = False  # All who work in a project would share its snapshots.
        env["OPENCODE_CONFIG_CONTENT"] = json.dumps(config)
        return self.with_plugin(["acp"], env, files)

    def mcp_tool_name(self, server: str, tool: str) -> str:
        return f"{server}_{tool}"

    def gate_follows(self, call: Call) -> bool:
        return call.shown is not None and call.shown.name == "bash"

    def on_notification(self, method: str, params: mk.Json) -> mk.Steps | None:
        if params.get("sessionID") != self.session:
            return super().on_notification(method, params)
        if method == "_meshkit/step":
            self.projector.count(params)
            self._verdict = ("length", None) if params.get("reason") == "length" else None
        elif method == "_meshkit/summary":
            return self._summarize(params)
        return None

    def _summarize(self, message: mk.Json) -> mk.Steps:
        if message["id"] not in self.projector.summaries:
            self.projector.summaries.add(message["id"])
            yield from self.projector.compacted()
        if error := message.get("error"):  # OpenCode answers such a turn as completed.
            self._verdict = ending_of(error)

    def _blocks(self, text: str) -> mk.Steps:
        block, command = {"type": "text", "text": text}, slash_command(text)
        if command is None or command == "compact" or (yield from self._has_command(command)):
            return [block]
        return [_NOT_A_COMMAND, block]

    def finish(self, result: mk.Json) -> mk.Steps:
        yield from ()  # The answer counts only the last reply, and the plugin has told of all.


def ending_of(error: mk.Json) -> tuple[mk.Outcome, str | None]:
    """Return the outcome and the cause that a message's error stands for."""
    if outcome := _ENDINGS.get(error["name"]):
        return outcome, None
    return "error", (error.get("data") or {}).get("message") or error["name"]
