"""Where OpenCode departs from plain ACP."""

import json
from pathlib import Path

import meshkit as mk
from meshkit_adapters.acp._calls import Call
from meshkit_adapters.acp._plugin_driver import PluginDriver
from meshkit_adapters.acp._wire import slash_command

from .._settings_files import parse_object
from ._projector import NOT_A_COMMAND, OpenCodeProjector, usage_of

_ENDINGS: dict[str, mk.Outcome] = {
    "MessageAbortedError": "aborted",
    "MessageOutputLengthError": "length",
    "ContentFilterError": "content-filter",
}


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
        self._usual_mode = "build"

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
        ours = params.get("sessionID") == self.session
        if method == "_meshkit/step":
            return self._count(params) if ours else self._emit([_spent_by_subagent(params)])
        if method == "_meshkit/summary":
            return self._summarize(params) if ours else None
        if method == "_meshkit/waiting":
            self._verdict = "aborted", None  # Interrupted in this pause, it answers "completed".
        return super().on_notification(method, params)

    def list_commands(self) -> mk.Steps:
        listed = yield from super().list_commands()
        return [*listed, mk.Command("compact", "Replace the context with a summary.")]

    def vendor_model(self, value: str) -> str:
        return value.partition("/")[2]

    def _count(self, step: mk.Json) -> mk.Steps:
        self.projector.spend(usage := usage_of(step))
        self._verdict = ("length", None) if step.get("reason") == "length" else None
        yield mk.ContextUse(usage.input)
        yield from self._report_spending()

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
        return [NOT_A_COMMAND, block]

    def finish(self, result: mk.Json) -> mk.Steps:
        yield from ()  # The answer counts only the last reply, and the plugin has told of all.


def _spent_by_subagent(step: mk.Json) -> mk.Notice:
    return mk.Notice("a subagent replied", usage=usage_of(step), parent=step.get("parent"))


def ending_of(error: mk.Json) -> tuple[mk.Outcome, str | None]:
    """Return the outcome and the cause that a message's error stands for."""
    if outcome := _ENDINGS.get(error["name"]):
        return outcome, None
    return "error", (error.get("data") or {}).get("message") or error["name"]
