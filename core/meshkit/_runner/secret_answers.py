"""Keeping a secret answer out of the journal, though the provider repeats it."""

import json
import re
from typing import Any

import msgspec
from msgspec.structs import replace

from meshkit._schema.events import Event
from meshkit._schema.framing import parse_record

MASK = "(secret)"
_SHORTEST = 4  # A shorter one is part of too much else, so it is masked only where it stands alone.


class SecretAnswers:
    """The secret answers that one process was given."""

    def __init__(self) -> None:
        self._patterns: set[str] = set()
        self._pattern: re.Pattern[str] | None = None

    def __bool__(self) -> bool:
        return self._pattern is not None

    def add(self, secret: str) -> None:
        # Providers hand answers to the model as JSON inside a string.
        spellings = {
            secret,
            *(json.dumps(secret, ensure_ascii=only)[1:-1] for only in (True, False)),
        }
        for text in map(re.escape, spellings):
            self._patterns.add(text if len(secret) >= _SHORTEST else rf'^{text}$|(?<="){text}(?=")')
        self._pattern = re.compile("|".join(sorted(self._patterns, key=len, reverse=True)))

    def masked(self, value: Any) -> Any:
        """Return a text, or JSON's values, with each secret masked."""
        if isinstance(value, str):
            return self._pattern.sub(MASK, value) if self._pattern else value
        if isinstance(value, dict):
            return {key: self.masked(each) for key, each in value.items()}
        return list(map(self.masked, value)) if isinstance(value, list | tuple) else value

    def masked_event(self, event: Event) -> Event:
        """Return the event with each secret masked in what it says. Its ids and kinds stay."""
        tool, note = event.tool, event.diagnostic
        if tool:
            changes = tuple(replace(each, diff=self.masked(each.diff)) for each in tool.changes)
            tool = replace(
                tool, changes=changes, **self._fields(tool, "input", "output", "command")
            )
        note = note and replace(note, message=self.masked(note.message))
        return replace(event, tool=tool, diagnostic=note, **self._fields(event, "text", "output"))

    def _fields(self, shape: object, *names: str) -> dict[str, Any]:
        return {name: self.masked(getattr(shape, name)) for name in names}

    def masked_record(self, record: bytes) -> bytes:
        """Return a record to keep. One that holds no secret keeps its exact text."""
        if (frame := parse_record(record)) is None:
            return str(self.masked(record.decode(errors="replace"))).encode()
        masked = self.masked(frame)
        return record if masked == frame else msgspec.json.encode(masked) + b"\n"
