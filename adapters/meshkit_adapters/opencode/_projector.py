"""OpenCode's updates and tools."""

from collections.abc import Sequence
from typing import Any, ClassVar

import meshkit as mk
from meshkit_adapters.acp import _calls
from meshkit_adapters.acp._built_ins import BuiltInsProjector

from .._patches import changes_in

# OpenCode drops a prompt that starts like a command and is none. It keeps this from the model.
NOT_A_COMMAND = {"type": "text", "text": ">", "annotations": {"audience": ["user"]}}


class OpenCodeProjector(BuiltInsProjector):
    kinds: ClassVar = {
        **dict.fromkeys(("read", "read_mcp_resource"), "read"),
        **dict.fromkeys(("glob", "grep", "list", "lsp", "list_mcp_resources"), "search"),
        **dict.fromkeys(("write", "edit", "apply_patch"), "edit"),
        "bash": "execute",
        **dict.fromkeys(("webfetch", "websearch"), "fetch"),
        "todowrite": "think",
        **dict.fromkeys(("plan_enter", "plan_exit"), "switch_mode"),
        "task": "subagent",
        "question": "question",
    }
    todo_tool = "todowrite"

    def __init__(self, conversation: str = "") -> None:
        super().__init__(conversation)
        self._inputs: dict[str, Any] = {}
        self.summaries: set[str] = set()
        """The ids of the messages that sum up the conversation, and answer nobody."""

    def update(self, update: mk.Json) -> Sequence[mk.Part]:
        return () if update.get("messageId") in self.summaries else super().update(update)

    def _replayed(self, update: mk.Json) -> list[mk.Part]:
        return [] if update.get("content") == NOT_A_COMMAND else super()._replayed(update)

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
        arguments = super().tool_input(call) if "held" in call else call.get("rawInput") or None
        if call.get("kind") == "execute" and isinstance(arguments, dict):
            return {key: value for key, value in arguments.items() if key != "cwd"} or None
        return arguments

    def describe(self, shown: mk.ToolCall, call: mk.Json) -> None:
        super().describe(shown, call)
        match shown.name, shown.kind, shown.input:
            case "apply_patch", "edit", {"patchText": str(patch)}:
                shown.changes = changes_in(patch)

    def changes(self, call: mk.Json) -> list[mk.FileChange]:
        """The diff in a last update has only the passage, so read the metadata instead."""
        match _details(call):
            case {"metadata": {"filediff": {"file": str(path), "after": str(after)} as texts}}:
                return [mk.FileChange.between(path, texts.get("before"), after)]
        return []

    def tool_result(self, event_id: str, call: mk.Json) -> mk.ToolResult:
        result, details = super().tool_result(event_id, call), _details(call)
        match details:
            case {"metadata": {"display": {"text": str(text)}}} | {"output": str(text)}:
                result.text = text
        if type(exit_code := (details.get("metadata") or {}).get("exit")) is int:
            result.exit_code = exit_code
        files = details.get("attachments") or ()
        result.images = _calls.images(
            {"mimeType": file.get("mime"), "data": file["url"].partition(",")[2]}
            for file in files
            if file["url"].startswith("data:")
        )
        return result


def usage_of(step: mk.Json) -> mk.Usage:
    """Return what a `step-finish` part reports. Its five counts don't overlap."""
    tokens, cache = step["tokens"], step["tokens"]["cache"]
    sent = tokens["input"] + cache["read"] + cache["write"]
    received = tokens["output"] + tokens["reasoning"]
    details = cache["read"], cache["write"], tokens["reasoning"], step.get("cost") or None
    return mk.Usage(sent + received, sent, received, *details)


def _details(call: mk.Json) -> mk.Json:
    """Return a result's `output`, `metadata` and `attachments`, stored or live."""
    details = call.get("state", call.get("rawOutput"))
    return details if isinstance(details, dict) else {}
