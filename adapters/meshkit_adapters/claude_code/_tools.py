"""What a call of one of Claude Code's tools means: its kind, command, paths and changes."""

import os
from dataclasses import dataclass

import meshkit as mk

from ._messages import as_blocks

_KINDS: dict[mk.ToolKind, tuple[str, ...]] = {
    "read": ("Read", "NotebookRead", "ReadMcpResourceTool"),
    "search": ("Glob", "Grep", "LS", "LSP", "ToolSearch", "ListMcpResourcesTool"),
    "edit": ("Write", "Edit", "MultiEdit", "NotebookEdit"),
    "execute": ("Bash", "PowerShell", "Monitor"),
    "fetch": ("WebFetch", "WebSearch", "web_fetch", "web_search"),
    "think": ("TodoWrite", "TaskCreate", "TaskUpdate", "TaskGet", "TaskList"),
    "switch_mode": ("EnterPlanMode", "ExitPlanMode"),
    "subagent": ("Agent", "Task"),
    "question": ("AskUserQuestion",),
}
_KIND_OF = {tool: kind for kind, tools in _KINDS.items() for tool in tools}
_PATH_KEYS = {
    **dict.fromkeys(("Read", "Write", "Edit", "MultiEdit"), "file_path"),
    **dict.fromkeys(("NotebookRead", "NotebookEdit"), "notebook_path"),
    **dict.fromkeys(("Glob", "Grep", "LS"), "path"),
    "LSP": "filePath",
}
# A longer file's text is in the live result, and not in the stored one.
_ALWAYS_STORED = 9000
_REPLACED = "The file "  # As opposed to "File created".
_NOT_READ = ("File has not been read yet", "File has been modified since read")


@dataclass(frozen=True)
class Call:
    """One call. `cwd` is where the program was at the time, since it follows a command's `cd`."""

    id: str
    tool: str
    arguments: mk.Json
    cwd: str
    launch: mk.Launch

    @property
    def path(self) -> str | None:
        """The file or folder that it works on, if that is known."""
        searches = self.tool in ("Glob", "Grep")
        pattern = str(self.arguments.get("pattern")) if self.tool == "Glob" else ""
        if self.tool not in _PATH_KEYS or pattern.startswith(("/", "~")) or ".." in pattern:
            return None
        given = self.arguments.get(_PATH_KEYS[self.tool]) or ("." if searches else None)
        if not isinstance(given, str):
            return None
        if (given := given.strip()) == "~" or given.startswith("~/"):
            given = f"{self.launch.home}{given[1:]}"
        return os.path.normpath(os.path.join(self.cwd, given))  # noqa: PTH118

    @property
    def edit(self) -> mk.FileEdit | None:
        """What it asks for its file, if it is an edit."""
        if _KIND_OF.get(self.tool) != "edit" or (path := self.path) is None:
            return None
        match self.tool, self.arguments:
            case ("Write", {"content": str(text)}) | (
                "Edit",
                {"old_string": "", "new_string": str(text)},
            ):
                return mk.FileEdit(path, text)
            case "NotebookEdit", {"new_source": str(source)}:
                return mk.FileEdit(path, replacements=[("", source)])
        edits = as_blocks(self.arguments.get("edits")) if self.tool == "MultiEdit" else None
        pairs = [
            (str(each.get("old_string", "")), str(each.get("new_string", "")))
            for each in edits or [self.arguments]
        ]
        return mk.FileEdit(path, None, pairs, bool(self.arguments.get("replace_all")))

    def described(self, *, preview: bool = False) -> mk.ToolCall:
        """Give its neutral fields. With `preview`, the diff is against the file on disk."""
        kind, command, edit = _KIND_OF.get(self.tool), self.arguments.get("command"), self.edit
        return mk.ToolCall(
            self.id,
            self.tool,
            kind=kind,
            command=command if kind == "execute" and isinstance(command, str) else None,
            paths=[path] if (path := self.path) else [],
            changes=[edit.preview(self.launch) if preview else edit.outline()] if edit else [],
        )

    def denial(self, reason: str) -> str:
        """What to tell the model when the call is refused."""
        return edit.denial(reason, self.launch) if (edit := self.edit) else reason

    def change_made(self, details: mk.Json, said: str) -> mk.FileChange | None:
        """The change as the call's result tells it, which is all that history has.

        The result of a subagent's call, and of one that didn't run, has no details.
        """
        if (edit := self.edit) is None:
            return None
        before, hunks = details.get("originalFile"), as_blocks(details.get("structuredPatch"))
        existed = said.startswith(_REPLACED) or any(words in said for words in _NOT_READ)
        if edit.content is not None and not existed:
            return edit.outline(said)
        if not hunks:
            return edit.applied_to(before if isinstance(before, str) else "")
        # The program's own patch turns tabs into spaces, so it comes second.
        exact = isinstance(before, str) and (len(before) <= _ALWAYS_STORED or "\t" in before)
        if exact and (change := edit.applied_to(before)) != edit.outline():
            return change
        diff = f"--- {edit.path}\n+++ {edit.path}\n{''.join(map(_hunk, hunks))}"
        return mk.FileChange(edit.path, "modify", diff=diff)


def _hunk(hunk: mk.Json) -> str:
    def span(side: str) -> str:
        start, count = hunk[f"{side}Start"], hunk[f"{side}Lines"]
        return str(start) if count == 1 else f"{start - (count == 0 and start > 0)},{count}"

    return "\n".join([f"@@ -{span('old')} +{span('new')} @@", *hunk["lines"], ""])
