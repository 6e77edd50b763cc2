"""Qwen Code's updates and tools."""

from collections.abc import Sequence
from typing import ClassVar

import meshkit as mk
from meshkit_adapters.acp import AcpProjector, _calls
from meshkit_adapters.acp._built_ins import BuiltInsProjector


class QwenProjector(BuiltInsProjector):
    kinds: ClassVar = {
        **dict.fromkeys(
            ("read_file", "read_many_files", "read_mcp_resource", "zoom_image", "display_image"),
            "read",
        ),
        **dict.fromkeys(("glob", "grep_search", "list_directory", "lsp", "tool_search"), "search"),
        **dict.fromkeys(("write_file", "edit", "notebook_edit"), "edit"),
        **dict.fromkeys(("run_shell_command", "monitor"), "execute"),
        **dict.fromkeys(("web_fetch", "web_search"), "fetch"),
        "todo_write": "think",
        **dict.fromkeys(("enter_plan_mode", "exit_plan_mode"), "switch_mode"),
        "agent": "subagent",
        "ask_user_question": "question",
    }
    todo_tool = "todo_write"

    def __init__(self, conversation: str = "") -> None:
        super().__init__(conversation)
        self._subagents: dict[str, AcpProjector] = {}

    def update(self, update: mk.Json) -> Sequence[mk.Part]:
        if update["sessionUpdate"] == "plan" and not self.parent_of(update):
            return self._finish_todo_write() or super().update(update)
        if not (meta := update.get("_meta")):
            return super().update(update)
        if (parent := self.parent_of(update)) and "toolCallId" not in update:
            return self._from_subagent(parent, update)
        if counts := meta.get("usage"):
            self.spend(counts)
            self.replied()
        if meta.get("source") == "background_task_completed":
            return ()  # It is said again when the model is told.
        if meta.get("source") == "background_notification":
            return self.notice(update["content"]["text"])
        if progress := meta.get("contextCompression"):
            done = progress.get("phase") == "done"
            return self.compacted() if done else [mk.Notice(update["content"]["text"])]
        return super().update(update)

    def close(self) -> list[mk.Part]:
        texts = [part for subagent in self._subagents.values() for part in subagent.close()]
        return texts + super().close()

    def tool_name(self, call: mk.Json) -> str:
        # The plugin's name is that of the tool behind a call of the bridge, `tool_call`.
        named = call.get("name") or (call.get("_meta") or {}).get("toolName")
        return named or super().tool_name(call)

    def tool_result(self, event_id: str, call: mk.Json) -> mk.ToolResult:
        result = super().tool_result(event_id, call)
        result.images = _calls.images(part.get("inlineData") for part in call.get("told", ()))
        match call.get("display", call.get("rawOutput")):
            case {"type": "shell_result", "output": str(output), **report}:
                exit_code = report.get("exitCode")
                result.text, result.exit_code = (
                    output,
                    exit_code if type(exit_code) is int else None,
                )
            case {"fileDiff": _} | {"type": "todo_list"}:
                result.text = ""  # Live, Qwen Code sends only the diff or the list.
        return result

    def parent_of(self, update: mk.Json) -> str | None:
        return (update.get("_meta") or {}).get("parentToolCallId")

    def _finish_todo_write(self) -> list[mk.Part]:
        """End the call that wrote the to-do list, for which Qwen Code sends only the list."""
        keys = [key for key, call in self._calls.items() if call.fields.get("name") == "todo_write"]
        return [p for key in keys for p in self.call({"toolCallId": key, "status": "completed"})]

    def _from_subagent(self, parent: str, update: mk.Json) -> list[mk.Part]:
        if (subagent := self._subagents.get(parent)) is None:
            subagent = self._subagents[parent] = AcpProjector()
            subagent.turn = parent
        parts = list(subagent.update(update))
        if counts := update["_meta"].get("usage"):
            subagent.spend(counts)
            spent, subagent.usage = subagent.usage, None
            parts += [
                *subagent.close(),
                mk.Notice("a subagent replied", usage=spent, model=self.model),
            ]
        for part in parts:
            if isinstance(part, mk.Delta | mk.Notice | mk.Checklist | mk.Unknown):
                part.parent = parent
        return parts
