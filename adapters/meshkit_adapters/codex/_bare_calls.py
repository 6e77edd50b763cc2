"""The calls that Codex makes no item of, read from what the model sent and was told.

In code mode the model sends a script to `exec`, and the calls that the script makes become items.
Those stand for the script, so it is shown only if it fails.
"""

import json
import re
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any, Literal

import meshkit as mk
from meshkit_adapters.codex import _patches
from meshkit_adapters.codex._calls import tool_call
from meshkit_adapters.codex._items import pictures, script, text_of

CALLS = ("function_call", "custom_tool_call", "local_shell_call", "tool_search_call")
OUTPUTS = ("function_call_output", "custom_tool_call_output", "tool_search_output")
_SCRIPT_TOOLS = ("exec", "wait")
_SHELL_TOOLS = ("exec_command", "shell", "shell_command", "local_shell", "container.exec")
_SCRIPT_ERROR = "Script error:\n"
_ITEM_WAS_DECLINED = re.compile(r"(patch|exec_command failed: .*) ?rejected by user")
_BLOCKED = re.compile(r"[\w ]+ blocked by PreToolUse hook: ")
_REFUSED = re.compile(r"\w+ failed|failed to |unsupported |TTY execution is disabled")
_STILL_RUNNING = re.compile(r"^Process running with session ID", re.MULTILINE)
_EXIT_CODE = re.compile(
    r'^(?:Process exited with code|Exit code:) (-?\d{1,9})$|"exit_code":(-?\d{1,9})', re.MULTILINE
)
_NO_REASON = "The user denied this call."
_DECLINED = "\nThe call: "
_LONGEST_QUOTE = 2000
_Status = Literal["completed", "failed", "declined"]


def denial(call: mk.ToolCall, reason: str | None) -> str:
    """Return what the model is told of a call that the gate denies.

    Codex stores nothing else of such a call, so this also says what history needs to show it.
    """
    quoted = call.input if len(json.dumps(call.input)) <= _LONGEST_QUOTE else None
    described = json.dumps([call.id, call.name, quoted, call.cwd])
    return f"{(reason or _NO_REASON)[:_LONGEST_QUOTE]}{_DECLINED}{described}"


def cancellation(call: mk.ToolCall) -> str:
    """Return the same for a call whose turn was interrupted at the gate, in Codex's wording."""
    return f"Tool call blocked by PreToolUse hook: {denial(call, None)}"


def is_script(call: mk.ToolCall) -> bool:
    """Return whether the call runs a script of code mode, or waits for one."""
    return call.name in _SCRIPT_TOOLS


class BareCalls:
    """Pairs one turn's calls with their outputs. Live and history both go through it.

    `cwd` is the turn's folder, from which the model's paths start.
    """

    def __init__(
        self, parent: str | None, *, itemised: bool = True, cwd: str | None = None
    ) -> None:
        self.shown: set[str] = set()
        """The calls whose results come another way, as a rule by an item."""
        self.viewed: list[str] = []
        """The latest calls that viewed a picture. Only what the model is sent has the picture."""
        self._parent = parent
        self._itemised = itemised
        self._cwd = cwd
        self._calls: dict[str, mk.ToolCall] = {}

    def call(self, fields: mk.Json, place: str = "") -> mk.ToolCall:
        """Note one of `CALLS`, and return it as a part. `place` names one that has no id."""
        name = fields.get("call_id") or place
        arguments: Any = fields.get("arguments") or fields.get("input") or fields.get("action")
        if isinstance(arguments, str):
            parsed = mk.parse_record(arguments.encode(errors="replace"))
            arguments = arguments if parsed is None else parsed
        tool, cwd = fields.get("name") or fields["type"].removesuffix("_call"), None
        if str(namespace := fields.get("namespace")).startswith("mcp__"):
            tool = f"{namespace}__{tool}"
        match tool, arguments:
            case "apply_patch", str(patch) | {"input": str(patch)}:
                arguments = {"patch": patch}
            case _, {"cmd": command} | {"command": command} if tool in _SHELL_TOOLS:
                cwd = arguments.get("workdir") or arguments.get("working_directory")
                tool, arguments = _shell_call(command)
        if tool in ("shell", "apply_patch", "view_image") and self._cwd:
            cwd = str(PurePosixPath(self._cwd, cwd or ""))
        call = self._calls[name] = tool_call(name, tool, arguments, cwd, self._parent)
        return call

    def folder_of(self, name: str) -> str | None:
        """Return where a call runs, if the model made it directly and Codex has shown it."""
        return call.cwd if (call := self._calls.get(name)) else None

    def output(self, fields: mk.Json) -> list[mk.Part]:
        """Return the call and the result that one of `OUTPUTS` stands for, if no item does."""
        name, output = fields["call_id"], fields.get("output")
        call = self._calls.get(name)  # Kept, since a script may send notes before its end.
        text = text_of(output.get("content") if isinstance(output, dict) else output)
        images = pictures(output)
        if name in self.shown:
            return self._with_pictures(images)
        if call and is_script(call) and self._itemised:
            return self._with_pictures(images) + self._script(call, text)
        if declined := self.declined(text):
            return declined
        header = text.partition("\nOutput:")[0]
        if self._itemised and _STILL_RUNNING.search(header):
            return []
        found = _EXIT_CODE.search(header)
        code = int(found[1] or found[2]) if found else None
        result = mk.ToolResult(name, text, _status(header, code), code, parent=self._parent)
        result.text, result.images = _plain(text) if found else text, images
        return [call, result] if call else [result]

    def _with_pictures(self, images: list[mk.Image]) -> list[mk.Part]:
        """Return the results of the latest views again, if these are their pictures."""
        viewed, self.viewed = self.viewed, []
        pairs = zip(viewed, images, strict=True) if len(viewed) == len(images) else ()
        return [mk.ToolResult(name, parent=self._parent, images=[image]) for name, image in pairs]

    def _script(self, call: mk.ToolCall, text: str) -> list[mk.Part]:
        if not _REFUSED.match(text):
            return []
        error = text.rpartition(_SCRIPT_ERROR)[2]
        if _ITEM_WAS_DECLINED.match(error):
            return []
        if (declined := self.declined(error)) is not None:
            return declined
        status: _Status = "declined" if _BLOCKED.match(error) else "failed"
        return [call, mk.ToolResult(call.id, error, status, parent=self._parent)]

    def declined(self, text: str) -> list[mk.Part] | None:
        """Read a `denial` back. Return None if the text isn't one."""
        if blocked := _BLOCKED.match(text):
            reason, _, described = text[blocked.end() :].partition(_DECLINED)
            with suppress(ValueError, RecursionError):
                match json.JSONDecoder().raw_decode(described)[0]:
                    case [str(name), *_] if name in self.shown:
                        return []
                    case [str(name), str(tool), arguments, str() | None as cwd]:
                        said = None if reason == _NO_REASON else reason
                        return [
                            tool_call(name, tool, arguments, cwd, self._parent),
                            mk.ToolResult(name, said, "declined", parent=self._parent),
                        ]
        return None


def _shell_call(command: str | list[str]) -> tuple[str, mk.Json]:
    match command:
        case ["apply_patch", str(patch)]:
            return "apply_patch", {"patch": patch}
    text = command if isinstance(command, str) else script(command)
    if (inner := _patches.in_command(text)) is not None:
        return "apply_patch", {"patch": inner}
    return "shell", {"command": text}


def _plain(text: str) -> str:
    """Return a command's output without what Codex put around it for the model."""
    match mk.parse_record(text.encode(errors="replace")):
        case {"output": str(output)}:
            return output
    return text.partition("\nOutput:\n")[2]


def _status(header: str, exit_code: int | None) -> _Status:
    if _BLOCKED.match(header):
        return "declined"
    failed = exit_code or header.endswith("aborted by user") or _REFUSED.match(header)
    return "failed" if failed else "completed"
