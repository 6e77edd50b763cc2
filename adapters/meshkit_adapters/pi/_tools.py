"""Pi's tool calls and results, with their kinds, commands, paths, changes and pictures."""

import base64
import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal
from urllib.parse import unquote, urlsplit

import meshkit as mk

DENIED = "Permission denied"
LEAVE_PLAN_MODE = "exit_plan_mode"
_KINDS: dict[str, mk.ToolKind] = {
    "read": "read",
    **dict.fromkeys(("grep", "find", "ls"), "search"),
    **dict.fromkeys(("write", "edit"), "edit"),
    **dict.fromkeys(("bash", "powershell"), "execute"),
    LEAVE_PLAN_MODE: "switch_mode",
}
_EXIT_CODE = re.compile(r"Command exited with code (\d{1,3})\s*\Z")
_ODD_SPACES = re.compile("[\u00a0\u2000-\u200a\u202f\u205f\u3000]")


def text_of(content: Any) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(block["text"] for block in content or () if block.get("type") == "text")


class Call:
    """One call, made in the directory `cwd` by a Pi whose home is `home`."""

    def __init__(self, name: str, tool: str, arguments: object, cwd: Path, home: Path) -> None:
        self.id, self.tool, self.kind = name, tool, _KINDS.get(tool)
        given = arguments if isinstance(arguments, dict) else {}
        command = given.get("command") if self.kind == "execute" else None
        self.command = command if isinstance(command, str) else None
        path = given.get("path") or ("." if self.kind == "search" else None)
        named = isinstance(path, str) and self.kind in ("read", "search", "edit")
        self.path = _resolve(str(path), cwd, home) if named else None
        self.edit = _edit(tool, self.path, given) if self.path and self.kind == "edit" else None

    def described(self, change: mk.FileChange | None = None) -> mk.ToolCall:
        """Give its neutral fields. Without a `change`, the diff is from the arguments alone."""
        return mk.ToolCall(
            self.id,
            self.tool,
            kind=self.kind,
            command=self.command,
            paths=[self.path] if self.path else [],
            changes=[change or self.edit.outline()] if self.edit else [],
        )

    def settled(self, result: mk.Json) -> Iterator[mk.ToolCall]:
        """Revise an edit to what its result tells, which is all that history has."""
        if self.edit is None:
            return
        change = self.edit.outline(text_of(result.get("content")))
        match result.get("details"):
            case {"patch": str(patch)} if (start := patch.find("\n@@ ")) >= 0:
                diff = f"--- {self.path}\n+++ {self.path}{patch[start:]}"
                change = mk.FileChange(self.edit.path, "modify", diff=diff)
            case {"replacedText": str(before)}:  # From meshkit's extension.
                change = self.edit.applied_to(before)
        yield mk.ToolCall(self.id, changes=[change])


def tool_result(call: str, result: mk.Json, *, failed: object) -> mk.ToolResult:
    text = text_of(result.get("content"))
    status: Literal["completed", "failed", "declined"] = "completed"
    duration = result.get("durationMs")
    if failed:
        # A call that ran has a duration, whatever its output says.
        status = "declined" if text.startswith(DENIED) and duration is None else "failed"
    exited = _EXIT_CODE.search(text[-50:]) if status == "failed" else None
    exit_code = int(exited[1]) if exited else None
    images = list(_images(result.get("content")))
    return mk.ToolResult(call, text, status, exit_code, duration and round(duration), images=images)


def _images(content: object) -> Iterator[mk.Image]:
    for block in content if isinstance(content, list) else ():
        match block:
            case {"type": "image", "mimeType": str(kind), "data": str(data)}:
                with suppress(ValueError):  # The raw view has it as Pi gave it.
                    yield mk.Image(kind, base64.b64decode(data))


def _resolve(path: str, cwd: Path, home: Path) -> str | None:
    """Read a path as Pi does."""
    path = _ODD_SPACES.sub(" ", path).removeprefix("@")
    if path == "~" or path.startswith("~/"):
        path = f"{home}{path[1:]}"
    elif path.startswith("file://"):
        if not re.fullmatch(r"file:///[^\\\s]*", path):
            return None  # Node and Python could disagree on such a URL.
        path = unquote(urlsplit(path).path)
    return os.path.normpath(cwd / path)


def _edit(tool: str, path: str, given: mk.Json) -> mk.FileEdit:
    if tool == "write":
        return mk.FileEdit(path, str(given.get("content", "")))
    # Pi also takes the list as JSON text, a single edit in its place, and one at the top.
    edits = given.get("edits")
    with suppress(TypeError, ValueError, RecursionError):
        edits = json.loads(edits)  # type: ignore[arg-type]
    pairs = []
    for each in (*(edits if isinstance(edits, list) else [edits]), given):
        match each:
            case {"oldText": str(old), "newText": str(new)}:
                pairs.append((old, new))
    return mk.FileEdit(path, replacements=pairs)
