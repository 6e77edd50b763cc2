"""The changes that a call of `apply_patch` asks for."""

import re

import meshkit as mk

_FILE = re.compile(r"^\*\*\* (Add|Update|Delete) File:([^\n]*)\n?", re.MULTILINE)
_MOVE = re.compile(r"\*\*\* Move to:([^\n]*)")
_BLANKS = " \t\r"


def changes_in(patch: str) -> list[mk.FileChange]:
    """Return each file's change, with a diff of its passages, or none if a path is in doubt."""
    pieces, changes = _FILE.split(patch)[1:], []
    for verb, named, body in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
        path = named.strip(_BLANKS)
        to = moved[1].strip(_BLANKS) if verb == "Update" and (moved := _MOVE.match(body)) else None
        if not f"{path}{to or ''}".isprintable():
            return []  # A program may trim some of these characters.
        before = None if verb == "Add" else _side(body, "-")
        after = None if verb == "Delete" else _side(body, "+")
        changes.append(mk.FileChange.between(path, before, after, to))
    return changes


def _side(body: str, sign: str) -> str:
    return "".join(f"{line[1:]}\n" for line in body.split("\n") if line.startswith((" ", sign)))
