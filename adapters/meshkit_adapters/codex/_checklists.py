"""The model's to-do list, which it keeps with the tool `update_plan`."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import meshkit as mk
from meshkit_adapters.codex._names import snake

_CALL = re.compile(r"update_plan\b[^{};]{0,40}\(\s*(?=\{)")
_TOKEN = re.compile(r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|[{}]""")
_LONGEST_LITERAL = 16 * 1024
_MOST_IN_A_SCRIPT = 8


def checklist(plan: list[mk.Json], turn: str, number: int, parent: str | None) -> mk.Checklist:
    """Return the list as it stood after the turn's update with this number."""
    statuses: list[Any] = [snake(step["status"]) for step in plan]
    items = [
        mk.ChecklistItem(step["step"], status) for step, status in zip(plan, statuses, strict=True)
    ]
    return mk.Checklist(items, f"{turn}:checklist:{number}", parent)


def plans_in(call: mk.ToolCall) -> Iterator[list[mk.Json]]:
    """Yield the lists that a stored call set. Codex stores nothing else of them.

    In a script, only a list that is written out in the call can be read.
    """
    given = [call.input] if call.name == "update_plan" else []
    if call.name == "exec" and isinstance(call.input, str):
        starts = [found.end() for found in _CALL.finditer(call.input)][:_MOST_IN_A_SCRIPT]
        given = [_literal(call.input[start : start + _LONGEST_LITERAL]) for start in starts]
    for arguments in given:
        match arguments:
            case {"plan": list(plan)} if all(map(_is_step, plan)):
                yield plan


def _is_step(step: object) -> bool:
    match step:
        case {"step": str(), "status": "pending" | "in_progress" | "completed"}:
            return True
    return False


def _literal(source: str) -> object:
    """Return the JavaScript object with which the source begins, if it holds only plain values."""
    import json5

    depth = 0
    for token in _TOKEN.finditer(source):
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        if depth == 0:
            with suppress(ValueError, RecursionError):
                return json5.loads(source[: token.end()])
            break
    return None
