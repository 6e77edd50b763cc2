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
_MOST_BEGUN = 1000


class SecretAnswers:
    """The secret answers that one process was given."""

    def __init__(self) -> None:
        self._patterns: set[str] = set()
        self._pattern: re.Pattern[str] | None = None
        self._spellings: set[str] = set()
        self._begun: dict[tuple[str, ...], str] = {}
        """By its place in a record: the start of a secret with which the text there last ended."""

    def __bool__(self) -> bool:
        return self._pattern is not None

    def add(self, secret: str) -> None:
        # Providers hand answers to the model as JSON inside a string.
        spellings = {
            secret,
            *(json.dumps(secret, ensure_ascii=only)[1:-1] for only in (True, False)),
        }
        if len(secret) >= _SHORTEST:
            self._spellings |= spellings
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

    def split(self, text: str) -> tuple[str, str]:
        """Return streaming text, masked, and apart from it an end that may begin a secret."""
        if self._pattern is None:
            return text, ""
        text = self._pattern.sub(MASK, text)
        start = min((_start_of(each, text) for each in self._spellings), default=len(text))
        return text[:start], text[start:]

    def masked_event(self, event: Event) -> Event:
        """Return the event with each secret masked in what it says. Its ids and kinds stay."""
        tool, note = event.tool, event.diagnostic
        if tool:
            changes = tuple(replace(each, diff=self.masked(each.diff)) for each in tool.changes)
            tool = replace(
                tool, changes=changes, **self._fields(tool, "input", "output", "command")
            )
        note = note and replace(note, message=self.masked(note.message))
        items = event.checklist and tuple(
            replace(item, text=self.masked(item.text)) for item in event.checklist
        )
        asked = event.question and replace(event.question, text=self.masked(event.question.text))
        texts = self._fields(event, "text", "output")
        return replace(event, tool=tool, diagnostic=note, checklist=items, question=asked, **texts)

    def _fields(self, shape: object, *names: str) -> dict[str, Any]:
        return {name: self.masked(getattr(shape, name)) for name in names}

    def masked_record(self, record: bytes) -> bytes:
        """Return a record to keep. One that holds no secret keeps its exact text."""
        if (frame := parse_record(record)) is None:
            return str(self.masked(record.decode(errors="replace"))).encode()
        masked = self._masked_pieces(frame, ())
        return record if masked == frame else msgspec.json.encode(masked) + b"\n"

    def _masked_pieces(self, value: Any, place: tuple[str, ...]) -> Any:
        """Mask as `masked` does, reading each text as the sequel of the last one in its place.

        A record can't wait for the next, so a secret's start is masked once it is long enough.
        """
        if isinstance(value, dict):
            return {key: self._masked_pieces(each, (*place, key)) for key, each in value.items()}
        if isinstance(value, list):
            return [self._masked_pieces(each, place) for each in value]
        if not (isinstance(value, str) and value):
            return value
        earlier = self._begun.pop(place, "")
        shown, begun = self.split(earlier + value)
        if begun and len(self._begun) < _MOST_BEGUN:
            self._begun[place] = begun
        text = shown + (MASK if len(begun) >= _SHORTEST else begun)
        return self.masked(value if text == earlier + value else text.removeprefix(earlier))


def _start_of(secret: str, text: str) -> int:
    """Return where the longest end of the text that begins the secret starts."""
    start = text.find(secret[0], max(0, len(text) - len(secret)))
    while start >= 0 and not secret.startswith(text[start:]):
        start = text.find(secret[0], start + 1)
    return len(text) if start < 0 else start
