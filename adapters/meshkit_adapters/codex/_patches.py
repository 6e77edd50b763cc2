"""Codex's file changes as `FileChange`s: from an item, or from the patch that the model wrote."""

import re

from msgspec.structs import replace

import meshkit as mk

# Codex allows space around a header, so this finds every path that it might.
_HEADER = re.compile(r"^[^\S\n]*+\*\*\* (Add File|Delete File|Update File|Move to): (.*)\n?", re.M)
_HUNK = re.compile(r"^@@.*\n", re.M)
_COMMAND = re.compile(r"apply_patch <<'(\w+)'\n(?P<patch>(?:(?!\1\n).*\n)++)\1\n?")


def in_command(command: str) -> str | None:
    """Return the patch of a command that does nothing but apply one. Codex runs no shell for it."""
    return found["patch"] if (found := _COMMAND.fullmatch(command)) else None


def from_item(change: mk.Json) -> mk.FileChange:
    """Describe one of an item's changes. Its `diff` is the whole text of a new or deleted file."""
    path, text, to = change["path"], change["diff"], change.get("to")
    if change["kind"] == "add":
        return mk.FileChange.between(path, None, text)
    if change["kind"] == "delete":
        return mk.FileChange.between(path, text, None)
    diff = text and f"--- {path}\n+++ {to or path}\n{text}"
    return mk.FileChange(path, "move" if to else "modify", to, diff)


def from_text(patch: str) -> list[mk.FileChange]:
    """Describe a patch that no item does. Its diffs have the passages, and not their places."""
    changes: list[mk.FileChange] = []
    pieces = _HEADER.split(patch)
    for verb, named, body in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        if (path := named.strip()).startswith("~"):
            return []
        if verb == "Add File":
            changes.append(mk.FileChange.between(path, None, _side(body, "+")))
        elif verb == "Delete File":
            changes.append(mk.FileChange(path, "delete"))
        elif verb == "Move to" and changes and changes[-1].kind == "modify":
            changes[-1] = replace(_updated(changes[-1].path, body), kind="move", to=path)
        else:
            changes.append(_updated(path, body))
    return changes


def _updated(path: str, body: str) -> mk.FileChange:
    passages = [(_side(hunk, " -"), _side(hunk, " +")) for hunk in _HUNK.split(body)]
    return mk.FileEdit(path, replacements=passages).outline()


def _side(hunk: str, signs: str) -> str:
    return "".join(f"{line[1:]}\n" for line in hunk.split("\n") if line.startswith(tuple(signs)))
