"""Gemini CLI's updates and tools."""

import re
from collections.abc import Sequence
from typing import Any, ClassVar

import meshkit as mk
from meshkit_adapters.acp import _calls
from meshkit_adapters.acp._built_ins import BuiltInsProjector
from meshkit_adapters.acp._failures import code_of

_MODE_CHANGE = re.compile(r"\[MODE_UPDATE\] (\w+)")
_RETRY = re.compile(r"\[Retry \d+/\d+\] ")
_UNTRUSTED = re.compile(r"\A<untrusted_context>\n|\n</untrusted_context>\Z")
_AFTER_OUTPUT = ("Process Group PGID", "Background PIDs", "Signal", "Exit Code")


class GeminiProjector(BuiltInsProjector):
    kinds: ClassVar = {
        **dict.fromkeys(
            (
                "read_file",
                "read_many_files",
                "read_mcp_resource",
                "get_internal_docs",
                "read_background_output",
            ),
            "read",
        ),
        **dict.fromkeys(
            ("glob", "grep_search", "search_file_content", "list_directory", "list_mcp_resources"),
            "search",
        ),
        **dict.fromkeys(("write_file", "replace"), "edit"),
        "run_shell_command": "execute",
        **dict.fromkeys(("web_fetch", "google_web_search"), "fetch"),
        **dict.fromkeys(("write_todos", "update_topic", "complete_task"), "think"),
        **dict.fromkeys(("enter_plan_mode", "exit_plan_mode"), "switch_mode"),
        "invoke_agent": "subagent",
        "ask_user": "question",
    }
    todo_tool = "write_todos"

    def update(self, update: mk.Json) -> Sequence[mk.Part]:
        match update:
            case {"sessionUpdate": "agent_message_chunk", "content": {"text": str(text)}}:
                if changed := _MODE_CHANGE.fullmatch(text):
                    return self.changed_mode(changed[1])
            case {"sessionUpdate": "agent_thought_chunk", "_meta": {"retry": True}}:
                return self.retrying()
            case {"sessionUpdate": "agent_thought_chunk", "content": {"text": str(text)}}:
                if _RETRY.match(text):  # A thought of the model's starts with its subject.
                    return [mk.Notice(text, code=code_of(None, text))]
                return self.thought(text)
        return super().update(update)

    def thought(self, text: str) -> list[mk.Part]:
        """Add a thought. Each comes whole, under a bold subject that may be empty."""
        return self.text(text.removeprefix("****\n"), "reasoning", object())

    def tool_name(self, call: mk.Json) -> str:
        name, separator, _ = call["toolCallId"].partition("__")
        return str(name) if separator and "name" not in call else super().tool_name(call)

    def tool_input(self, call: mk.Json) -> Any:
        if call.get("kind") == "execute" and call.get("title") and not call.get("rawInput"):
            return {"command": call["title"]}
        return super().tool_input(call)

    def tool_result(self, event_id: str, call: mk.Json) -> mk.ToolResult:
        """Read the text and the pictures from the parts that the model was `told`."""
        result = super().tool_result(event_id, call)
        for part in (told := call.get("told", ())):
            if response := part.get("functionResponse"):
                said = response["response"].get("error") or response["response"].get("output")
                result.text = _UNTRUSTED.sub("", str(said or ""))
                parts = (*told, *response.get("parts", ()))
                result.images = _calls.images(each.get("inlineData") for each in parts)
        if self.tool_name(call) == "run_shell_command" and result.text:
            _read_command_report(result, result.text)
        return result

    def count(self, sent: int, received: int, cached: int, thought: int) -> None:
        """Spend one reply's tokens."""
        self.spend(usage_of(sent, received, cached, thought))


def usage_of(sent: int, received: int, cached: int, thought: int) -> mk.Usage:
    """Gemini's output leaves out the tokens spent on thoughts."""
    received += thought
    return mk.Usage(sent + received, sent, received, cached, reasoning=thought)


def _read_command_report(result: mk.ToolResult, report: str) -> None:
    if not report.startswith("Output: "):
        return
    result.exit_code = 0
    for label in _AFTER_OUTPUT:
        before, _, last = report.rpartition("\n")
        if before and (value := last.removeprefix(f"{label}: ")) != last:
            report = before
            if label in ("Exit Code", "Signal"):
                result.exit_code = (
                    int(value) if label == "Exit Code" and value.isdecimal() else None
                )
    output = report.removeprefix("Output: ")
    result.text = "" if output == "(empty)" else output
