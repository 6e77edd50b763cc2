"""Where OpenCode departs from plain ACP."""

import json
from importlib import resources
from pathlib import Path
from typing import Any

import meshkit as mk
from meshkit_adapters.acp import AcpDriver, AcpProjector

_PLUGIN = resources.files(__package__).joinpath("plugin.js").read_text("utf-8")


class OpenCodeProjector(AcpProjector):
    def __init__(self, conversation: str = "") -> None:
        super().__init__(conversation)
        self._inputs: dict[str, Any] = {}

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


class OpenCodeDriver(AcpDriver):
    projector: OpenCodeProjector

    def __init__(self, launch: mk.Launch) -> None:
        super().__init__(launch, OpenCodeProjector())
        self._gated = False

    def spawn(self) -> mk.Spawn:
        launch, scratch = self.launch, self.launch.scratch or Path()
        config = mk.parse_record((launch.env.get("OPENCODE_CONFIG_CONTENT") or "{}").encode())
        if config is None:
            raise mk.InvalidOption("OPENCODE_CONFIG_CONTENT must be a JSON object")
        files = {"meshkit.js": _PLUGIN}
        config["plugin"] = [*config.get("plugin", ()), (scratch / "meshkit.js").as_uri()]
        if launch.instructions:
            files["instructions.md"] = launch.instructions
            named = str(scratch / "instructions.md")
            config["instructions"] = [*config.get("instructions", ()), named]
        env = {
            "OPENCODE_CONFIG_CONTENT": json.dumps(config),
            "MESHKIT_ROOTS": json.dumps(list(map(str, launch.roots))),
        }
        return mk.Spawn([*launch.command, "acp", *launch.args], env, files)

    def mcp_tool_name(self, server: str, tool: str) -> str:
        return f"{server}_{tool}"

    def configure(self, opened: mk.Json) -> mk.Steps:
        if not self._gated:
            raise mk.ProviderRejected(
                "it didn't load meshkit's plugin, so its tools would run without asking; "
                "leave out --pure and OPENCODE_PURE"
            )
        yield from super().configure(opened)

    def on_notification(self, method: str, params: mk.Json) -> None:
        if method == "_meshkit/gated":
            self._gated = True
        elif method == "_meshkit/step" and params.get("sessionID") == self.session:
            self.projector.count(params)

    def finish(self, result: mk.Json) -> mk.Steps:
        yield from ()  # The answer counts only the last reply, and the plugin has told of all.
