"""Keeping a secret answer out of the journal, though the provider repeats it."""

import json
import re
from typing import Any

import msgspec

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
        spellings = {secret, *(json.dumps(secret, ensure_ascii=only)[1:-1] for only in (True, False))}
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

    def masked_record(self, record: bytes) -> bytes:
        """Return a record to keep. One that holds no secret keeps its exact text."""
        if (frame := parse_record(record)) is None:
            return str(self.masked(record.decode("latin-1"))).encode("latin-1")
        masked = self.masked(frame)
        return record if masked == frame else msgspec.json.encode(masked) + b"\n"
