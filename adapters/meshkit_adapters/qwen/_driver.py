"""Where Qwen Code departs from plain ACP."""

import json
from collections.abc import Sequence
from pathlib import Path

import meshkit as mk
from meshkit_adapters.acp import AcpDriver, AcpProjector

# An "ask" rule beats every "allow" rule, and is added to the user's own rules.
_WRITERS = (
    *("run_shell_command", "edit", "exec", "mcp__*", "save_memory", "workflow", "cron_create"),
    *("enter_worktree", "exit_worktree", "image_gen", "artifact"),
)


class QwenProjector(AcpProjector):
    def __init__(self, conversation: str = "") -> None:
        super().__init__(conversation)
        self._subagents: dict[str, AcpProjector] = {}

    def update(self, update: mk.Json) -> Sequence[mk.Part]:
        if not (meta := update.get("_meta")):
            return super().update(update)
        if (parent := self.parent_of(update)) and "toolCallId" not in update:
            return self._from_subagent(parent, update)
        if counts := meta.get("usage"):
            self.spend(counts)
        return super().update(update)

    def call(self, fields: mk.Json, *, new: bool = False) -> list[mk.Part]:
        parts = super().call(fields, new=new)
        if subagent := self._subagents.get(self.parent_of(fields) or ""):
            return subagent.close() + parts
        if parts and isinstance(result := parts[-1], mk.ToolResult):
            return self._close_subagent(fields["toolCallId"], result.call) + parts
        return parts

    def tool_name(self, call: mk.Json) -> str:
        return (call.get("_meta") or {}).get("toolName") or super().tool_name(call)

    def parent_of(self, update: mk.Json) -> str | None:
        return (update.get("_meta") or {}).get("parentToolCallId")

    def _from_subagent(self, parent: str, update: mk.Json) -> list[mk.Part]:
        if (subagent := self._subagents.get(parent)) is None:
            subagent = self._subagents[parent] = AcpProjector()
            subagent.turn = parent
        if counts := update["_meta"].get("usage"):
            subagent.spend(counts)
        parts = list(subagent.update(update))
        for part in parts:
            if isinstance(part, mk.Delta | mk.Notice | mk.Unknown):
                part.parent = parent
        return parts

    def _close_subagent(self, key: str, call: str) -> list[mk.Part]:
        if (subagent := self._subagents.pop(key, None)) is None:
            return []
        spent = mk.Notice("the subagent finished", f"{call}:usage", None, subagent.usage, call)
        return [*subagent.close(), spent]


class QwenDriver(AcpDriver):
    def __init__(self, launch: mk.Launch, defaults: mk.Json) -> None:
        super().__init__(launch, QwenProjector())
        self._defaults = defaults

    def spawn(self) -> mk.Spawn:
        launch, scratch = self.launch, self.launch.scratch or Path()
        permissions, context = (self._defaults.get(key) or {} for key in ("permissions", "context"))
        files, roots = {}, list(map(str, launch.roots))
        if launch.instructions:
            files["instructions/QWEN.md"] = launch.instructions
            roots.append(str(scratch / "instructions"))
            context = context | {"loadFromIncludeDirectories": True}
        settings = self._defaults | {
            "permissions": permissions | {"ask": [*permissions.get("ask", ()), *_WRITERS]},
            "context": context
            | {"includeDirectories": [*context.get("includeDirectories", ()), *roots]},
        }
        files["defaults.json"] = json.dumps(settings)
        env = {"QWEN_CODE_SYSTEM_DEFAULTS_PATH": str(scratch / "defaults.json")}
        if launch.mcp_servers:
            env["QWEN_CODE_LEGACY_MCP_BLOCKING"] = "1"  # Or the first prompt outruns them.
        flags = ["--acp", "--approval-mode=default"]
        flags += [f"--model={launch.model}"] if launch.model else []
        return mk.Spawn([*launch.command, *flags, *launch.args], env, files)

    def configure(self, opened: mk.Json) -> mk.Steps:
        # The flag has chosen the model. Choosing it in the session would save it as the default.
        if (opened.get("modes") or {}).get("currentModeId") != "default":
            yield self.ask("session/set_mode", modeId="default")
