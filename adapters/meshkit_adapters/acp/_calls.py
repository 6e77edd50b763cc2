"""A tool call under way, and what ACP's fields say that it does."""

import base64
import contextlib
import shlex
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

import meshkit as mk

from .._patches import changes_in
from . import _wire

_KINDS = {kind: kind for kind in get_args(mk.ToolKind)}
_PATCH_KINDS: dict[frozenset[str], mk.ToolKind] = {
    frozenset({"move"}): "move",
    frozenset({"delete"}): "delete",
}


@dataclass
class Call:
    id: str
    fields: mk.Json = field(default_factory=dict)
    """ACP's fields so far, with `diffs`: the latest of those that its `content` has had."""
    shown: mk.ToolCall | None = None
    declined: bool = False
    allowed_by: Literal["agent", "gate"] | None = None
    """Whose question about it a person has allowed."""
    doubted: bool = False
    """The agent's own rules ask about it, and the gate is to put that question."""
    parent: str | None = None
    aside: bool = False
    """Somebody other than the main conversation made it, so it may outlast the turn."""

    def update(self, fields: mk.Json) -> None:
        if has_ended(fields) and self.shown:
            self.fields.pop("content", None)  # That was a preview, not the result.
        self.fields |= {name: value for name, value in fields.items() if value not in (None, {})}
        if diffs := _wire.content_of(fields, "diff"):
            self.fields["diffs"] = diffs


def has_ended(fields: mk.Json) -> bool:
    return fields.get("status") in ("completed", "failed")


def describe(shown: mk.ToolCall, fields: mk.Json) -> None:
    """Fill in a call's kind, command, paths and changes."""
    shown.kind = _KINDS.get(str(fields.get("kind")), "other")
    shown.paths, shown.changes = locations(fields), changes(fields)
    if patch := _patch_in(fields):
        shown.changes = changes_in(patch)
        shown.kind = _PATCH_KINDS.get(frozenset(each.kind for each in shown.changes), "edit")
    elif moves := _moves_in(fields):
        _add_moves(shown, moves)
    elif _listed_changes(fields) and {change.kind for change in shown.changes} == {"delete"}:
        shown.kind = "delete"
    elif shown.kind in ("read", "edit") and not (shown.paths or shown.changes):
        _describe_by_input(shown, fields.get("rawInput"))
    elif shown.kind == "execute":
        shown.command, shown.paths = _command(fields.get("rawInput")), ()
    elif shown.kind == "move" and len(set(shown.paths)) < 2:
        shown.paths = shown.changes = ()  # One of its ends is unknown.


def _patch_in(fields: mk.Json) -> str | None:
    match fields:
        case {"title": str(title), "rawInput": {"input": str(patch)}}:
            return patch if title.startswith("apply_patch:") else None
    return None


def _listed_changes(fields: mk.Json) -> dict[str, mk.Json]:
    """ACP's diffs can't tell of a move or a deletion, but an agent's own list of changes may."""
    match fields:
        case {"kind": "edit", "rawInput": {"changes": dict(listed)}}:
            return {path: change for path, change in listed.items() if isinstance(change, dict)}
    return {}


def _moves_in(fields: mk.Json) -> dict[str, str]:
    targets = ((path, each.get("move_path")) for path, each in _listed_changes(fields).items())
    return {path: to for path, to in targets if isinstance(to, str)}


def _add_moves(shown: mk.ToolCall, moves: dict[str, str]) -> None:
    ends = [*moves, *moves.values()]
    if {*(shown.paths or ())} <= {*ends}:
        shown.kind = "move"
    shown.paths = list(dict.fromkeys([*ends, *(shown.paths or ())]))
    moved = (mk.FileChange.between(path, "", "", to) for path, to in moves.items())
    shown.changes = [*moved, *(change for change in shown.changes or () if change.diff)]


def _describe_by_input(shown: mk.ToolCall, arguments: Any) -> None:
    match arguments:
        case {"files": list(files)} if all(isinstance(file, dict) for file in files):
            shown.paths = [file.get("path") for file in files]
        case {"path": str(path)} | {"file_path": str(path)} | {"filePath": str(path)}:
            shown.paths = [path]


def locations(fields: mk.Json) -> list[str]:
    return [place.get("path") for place in fields.get("locations") or ()]


def changes(fields: mk.Json) -> list[mk.FileChange]:
    listed = _listed_changes(fields)

    def new_text(path: str, text: str) -> str | None:
        deleted = "delete" in (fields.get("kind"), listed.get(path, {}).get("type"))
        return None if deleted else text

    return [
        mk.FileChange.between(diff["path"], _old_text(diff, fields), new_text(diff["path"], text))
        for diff in fields.get("diffs", ())
        if isinstance(text := diff.get("newText"), str) and isinstance(diff.get("path"), str)
    ]


def _old_text(diff: mk.Json, fields: mk.Json) -> str | None:
    """Return None for a new file, to which some agents give an empty old text."""
    preview = fields.get("preview")
    is_new = diff.get("_meta") == {"kind": "add"} or (preview and preview.kind == "add")
    match fields.get("rawInput"):
        case {"file_text": _}:
            is_new = True
        case {"diff": str(patch)} if "\ncreate file mode" in patch.partition("@@")[0]:
            is_new = True
    old: str | None = diff.get("oldText")
    return None if is_new and not old else old


def text(fields: mk.Json) -> str | None:
    """Return the text of a call's content, or None if it has none."""
    blocks = (item["content"] for item in _wire.content_of(fields, "content"))
    texts = [_wire.block_text(block) for block in blocks if block.get("type") != "image"]
    return "\n".join(texts) if texts else None


def raw_text(output: Any) -> str | None:
    """Return the text in a `rawOutput` of one of the shapes that agents are known to use."""
    match output:
        case {"content": str(text)} | {"result": str(text)}:
            return text
        case [{"result": str()}, *_]:
            return "\n".join(filter(None, map(raw_text, output)))
        case str() if output.startswith('{"query":'):  # Such a list in a replay, a line for each.
            return raw_text([mk.parse_record(line.encode()) for line in output.split("\n")])
    return None


def images(blocks: Iterable[mk.Json]) -> list[mk.Image]:
    """Return the pictures among blocks that have a `mimeType` and `data`."""
    found = []
    for block in blocks:
        match block:
            case {"mimeType": str(kind), "data": str(data)} if kind.startswith("image/"):
                with contextlib.suppress(ValueError):
                    found.append(mk.Image(kind, base64.b64decode(data)))
    return found


def _command(arguments: Any) -> str | None:
    match arguments:
        case {"command": str(command)} | {"cmd": str(command)}:
            return command
        case {"commands": list(commands)} if all(isinstance(each, str) for each in commands):
            return "\n".join(commands)
        case {
            "command": ["sh" | "bash" | "zsh" | "/bin/sh" | "/bin/bash", "-c" | "-lc", str(text)]
        }:
            return text
        case {"command": list(words)}:
            return shlex.join(map(str, words))
    return None
