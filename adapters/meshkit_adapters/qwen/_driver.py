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
    *("agent", "create_sub_session", "team_create"),  # A subagent edits files without asking.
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

    def close(self) -> list[mk.Part]:
        texts = [part for subagent in self._subagents.values() for part in subagent.close()]
        return texts + super().close()

    def tool_name(self, call: mk.Json) -> str:
        return (call.get("_meta") or {}).get("toolName") or super().tool_name(call)

    def parent_of(self, update: mk.Json) -> str | None:
        return (update.get("_meta") or {}).get("parentToolCallId")

    def _from_subagent(self, parent: str, update: mk.Json) -> list[mk.Part]:
        if (subagent := self._subagents.get(parent)) is None:
            subagent = self._subagents[parent] = AcpProjector()
            subagent.turn = parent
        parts = list(subagent.update(update))
        if counts := update["_meta"].get("usage"):
            subagent.spend(counts)
            spent, subagent.usage = subagent.usage, None
            parts += [*subagent.close(), mk.Notice("a subagent replied", usage=spent)]
        for part in parts:
            if isinstance(part, mk.Delta | mk.Notice | mk.Unknown):
                part.parent = parent
        return parts


class QwenDriver(AcpDriver):
    def __init__(self, launch: mk.Launch, system: mk.Json) -> None:
        super().__init__(launch, QwenProjector())
        self._system = system

    def spawn(self) -> mk.Spawn:
        launch, scratch = self.launch, self.launch.scratch or Path()
        permissions, context = (self._system.get(key) or {} for key in ("permissions", "context"))
        files, roots = {}, list(map(str, launch.roots))
        if launch.instructions:
            files["instructions/QWEN.md"] = launch.instructions
            roots.append(str(scratch / "instructions"))
            context = context | {"loadFromIncludeDirectories": True}
        settings = self._system | {
            "permissions": permissions | {"ask": [*permissions.get("ask", ()), *_WRITERS]},
            "context": context
            | {"includeDirectories": [*context.get("includeDirectories", ()), *roots]},
        }
        files["settings.json"] = json.dumps(settings)
        env = {"QWEN_CODE_SYSTEM_SETTINGS_PATH": str(scratch / "settings.json")}
        if launch.mcp_servers:
            env["QWEN_CODE_LEGACY_MCP_BLOCKING"] = "1"  # Or the first prompt outruns them.
        flags = ["--acp", "--approval-mode=default"]
        flags += [f"--model={launch.model}"] if launch.model else []
        return mk.Spawn([*launch.command, *flags, *launch.args], env, files)

    def configure(self, opened: mk.Json) -> mk.Steps:
        # The flag has chosen the model. Choosing it in the session would save it as the default.
        if (opened.get("modes") or {}).get("currentModeId") != "default":
            yield self.ask("session/set_mode", modeId="default")
