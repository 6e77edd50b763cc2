"""What the built-in tools of a known agent do, read from their names and arguments.

An agent's store has those and lacks ACP's fields, so this gives one meaning live and in history.
"""

from collections.abc import Mapping
from typing import Any, ClassVar

import meshkit as mk

from . import _calls, _wire
from ._projector import AcpProjector

_PATHS = ("file_path", "filePath", "absolute_path", "notebook_path", "path", "dir_path")
_FOLDERS = ("dir_path", "directory", "workdir")


class BuiltInsProjector(AcpProjector):
    """Subclasses give the `kinds` of their tools. Any other tool has the kind `other`."""

    kinds: ClassVar[Mapping[str, mk.ToolKind]]
    todo_tool: ClassVar[str]

    def tool_input(self, call: mk.Json) -> Any:
        """Once the plugin holds a call, its arguments are known, whatever ACP says later."""
        return (call["held"]["input"] or None) if "held" in call else super().tool_input(call)

    def describe(self, shown: mk.ToolCall, call: mk.Json) -> None:
        shown.kind = "other" if call.get("custom") else self.kinds.get(shown.name or "", "other")
        shown.paths = shown.changes = ()
        if not isinstance(arguments := shown.input, dict):
            return
        if shown.kind == "execute":
            shown.command, shown.cwd = _text(arguments, "command"), _text(arguments, *_FOLDERS)
        elif shown.kind in ("read", "search", "edit") and (path := _text(arguments, *_PATHS)):
            shown.paths = [path]
            if shown.kind == "edit":
                # The agent may take the path for another than it seems to be.
                shown.paths = [path, *_calls.locations(call)]
                shown.changes = self.changes(call) or _foreseen(call, arguments)

    def changes(self, call: mk.Json) -> list[mk.FileChange]:
        """Return an edit's changes, if the agent has told of the file's whole text."""
        return _calls.changes(call)

    def after(self, shown: mk.ToolCall) -> list[mk.Part]:
        match shown.input:
            case {"todos": list(todos)} if shown.name == self.todo_tool:
                return [mk.Checklist(_wire.checklist(todos), f"{shown.id}:checklist", shown.parent)]
        return []


def edit_of(arguments: Any) -> mk.FileEdit | None:
    """Return what the arguments of a tool that writes or edits a file ask for."""
    if not (isinstance(arguments, dict) and (path := _text(arguments, *_PATHS))):
        return None
    old = _text(arguments, "old_string", "oldString")
    new = _text(arguments, "new_string", "newString")
    if old and new is not None:
        everywhere = any(map(arguments.get, ("replace_all", "replaceAll", "allow_multiple")))
        return mk.FileEdit(path, replacements=[(old, new)], everywhere=everywhere)
    content = new if old == "" else _text(arguments, "content")
    return None if content is None else mk.FileEdit(path, content)


def stored_diff(display: Any) -> list[mk.Json]:
    """Return ACP's content for the diff that Gemini CLI and Qwen Code store with a result."""
    match display:
        case {"truncatedForSession": True}:
            return []
        case {"filePath": str(path), "newContent": str(new)}:
            old = display.get("originalContent")
            # Qwen Code doesn't say whether the file is new, and gives a new one an empty text.
            old = None if display.get("isNewFile", not old) else old
            return [{"type": "diff", "path": path, "oldText": old, "newText": new}]
    return []


def _foreseen(call: mk.Json, arguments: mk.Json) -> list[mk.FileChange]:
    if preview := call.get("preview"):
        return [preview]
    return [edit.outline(str(call.get("rawOutput")))] if (edit := edit_of(arguments)) else []


def _text(arguments: mk.Json, *names: str) -> str | None:
    return next((value for value in map(arguments.get, names) if isinstance(value, str)), None)
