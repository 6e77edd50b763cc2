"""What a call of one of Codex's tools means: its kind, command, paths and changes.

All of it follows from the tool's name and input, so the gate, the items and history agree.
"""

import re
import shlex
from collections.abc import Iterable, Sequence
from typing import Any

import meshkit as mk
from meshkit_adapters._shell import only_reads
from meshkit_adapters.codex import _patches

_KINDS: dict[mk.ToolKind, tuple[str, ...]] = {
    "read": ("image_view", "view_image", "read_mcp_resource"),
    "search": ("list_mcp_resources", "list_mcp_resource_templates", "tool_search"),
    "execute": ("shell", "write_stdin"),
    "edit": ("apply_patch",),
    "fetch": ("web_search",),
    "think": ("update_plan",),
    "subagent": ("spawn_agent",),
    "question": ("request_user_input", "request_user_input_async"),
}
_KIND_OF = {tool: kind for kind, tools in _KINDS.items() for tool in tools}
# Codex has no tool for reading or searching files, so the model uses these programs.
_READERS = frozenset({"cat", "head", "nl", "sed", "tail"})
_SEARCHERS = frozenset({"find", "grep", "ls", "rg"})
_FIRST_PROGRAM = re.compile(r"\s*(?:cd \S+ && )?(\S*)")
_NAMES_UNKNOWN_PATHS = re.compile(r"[|;&\n*?~>]")
_COUNT = re.compile(r"-[A-Za-z]*[nc]|--lines|--bytes")


def tool_call(
    name: str, tool: str, arguments: Any, cwd: str | None = None, parent: str | None = None
) -> mk.ToolCall:
    """Return the call with this id, with its neutral fields."""
    call = mk.ToolCall(name, tool, arguments, cwd, parent, _KIND_OF.get(tool))
    match tool, arguments:
        case "shell", {"command": str(command)}:
            call.kind, call.command = _kind_of_command(command), command
            call.paths = [] if call.kind == "execute" else _paths_read(command)
        case "apply_patch", {"changes": list(changes)}:
            call.changes = [_patches.from_item(change) for change in changes]
        case "apply_patch", {"patch": str(patch)}:
            call.changes = _patches.from_text(patch)
        case "image_view" | "view_image", {"path": str(path)}:
            call.paths = [path]
    if call.changes:
        call.kind, call.paths = _kind_of_changes(call.changes), []
    return call


def _kind_of_changes(changes: Iterable[mk.FileChange]) -> mk.ToolKind:
    kinds = {change.kind for change in changes}
    return "delete" if kinds == {"delete"} else "move" if kinds == {"move"} else "edit"


def _kind_of_command(command: str) -> mk.ToolKind:
    program = found[1] if (found := _FIRST_PROGRAM.match(command)) else ""
    if program in _READERS | _SEARCHERS and only_reads(command):
        return "read" if program in _READERS else "search"
    return "execute"


def _paths_read(command: str) -> list[str]:
    """Return the paths of one plain command that only reads, or none if they aren't certain."""
    if _NAMES_UNKNOWN_PATHS.search(command):
        return []
    program, *words = shlex.split(command)
    if program in ("rg", "grep"):
        # Any other flag may take a value, or give the pattern.
        plain = all(re.fullmatch(r"-[FilnRSw]+|[^-].*", word) for word in words)
        return (_operands(words)[1:] or ["."]) if plain else []
    if program in ("head", "tail"):
        pairs = zip(["", *words], words, strict=False)
        words = [word for before, word in pairs if not _COUNT.fullmatch(before)]
    if program == "find" or "--" in words:
        return []
    operands = _operands(words)[program == "sed" :]
    return operands or (["."] if program == "ls" else [])


def _operands(words: Sequence[str]) -> list[str]:
    return [word for word in words if not word.startswith("-")]
