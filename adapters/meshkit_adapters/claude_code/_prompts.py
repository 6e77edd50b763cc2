"""Tells what a person typed from everything else that is stored in the user's role."""

from typing import NamedTuple

import meshkit as mk

from ._messages import INTERRUPTED, blocks, is_injected, texts, within

_COMMAND_OUTPUT = ("<local-command-std", "<bash-stdout>", "<bash-stderr>")
_CONTEXT = ("<ide_", "<system-reminder>", "<local-command-caveat>")


class Prompt(NamedTuple):
    """A stored record in the user's role. It is empty for any other record."""

    typed: str | None = None
    notification: str | None = None
    """What made the program start a turn by itself."""
    context: str | None = None
    command_output: str | None = None
    interrupted: bool = False


def read_prompt(record: mk.Json) -> Prompt:
    if record.get("subtype") == "local_command" and isinstance(line := record.get("content"), str):
        return Prompt(line if line.startswith("/") else _command(line))
    if record.get("type") != "user" or record.get("isCompactSummary"):
        return Prompt()
    content = blocks(record)
    if not content or any(block.get("type") == "tool_result" for block in content):
        return Prompt()
    pieces = texts(content)
    text = "\n".join(pieces)
    if is_injected(record) and (not record.get("isMeta") or "turnOrigin" in record):
        return Prompt(notification=text)
    if record.get("isMeta"):
        return Prompt()
    if command := _command(text):
        return Prompt(command)
    if record.get("promptSource") == "sdk":
        return Prompt(text)
    # Other records don't say who wrote them, so their wording has to.
    if text.startswith(INTERRUPTED):
        return Prompt(interrupted=True)
    if text.startswith(_COMMAND_OUTPUT):
        return Prompt(command_output=text)
    if text.startswith("<task-notification>"):
        return Prompt(notification=text)
    typed = [piece for piece in pieces if not piece.startswith(_CONTEXT)]
    context = "\n".join(piece for piece in pieces if piece.startswith(_CONTEXT))
    return Prompt("\n".join(typed) if typed or not context else None, context=context or None)


def _command(text: str) -> str | None:
    """A slash command as it was typed."""
    name = within("command-name", text) if text.startswith("<command-") else None
    return name and f"{name} {within('command-args', text) or ''}".rstrip()
