"""Which files an approved tool call edits."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

_PATH_KEY = re.compile(r"(?:absolute|file|move|notebook)?_?path", re.IGNORECASE)
_COMMAND_KEYS = ("command", "cmd")
_DEEPEST = 4


def edited_paths(summary: str, tool_input: object, cwd: Path) -> set[str]:
    """The real paths that the call's input names and its summary showed. A command names none."""
    if isinstance(tool_input, dict) and any(key in tool_input for key in _COMMAND_KEYS):
        return set()
    paths = set()
    for named in _named(tool_input, _DEEPEST):
        path = os.path.normpath(cwd / named)
        # Through a link, the person would have seen another path than the one written.
        if (
            named
            and "\0" not in named
            and (named in summary or os.path.relpath(path, cwd) in summary)
        ):
            paths.add(path)
    return paths


def _named(value: object, depth: int) -> Iterator[str]:
    if depth and isinstance(value, dict):
        for key, inner in value.items():
            if isinstance(inner, str) and _PATH_KEY.fullmatch(str(key)):
                yield inner
            else:
                yield from _named(inner, depth - 1)
    elif depth and isinstance(value, list):
        for inner in value:
            yield from _named(inner, depth - 1)
