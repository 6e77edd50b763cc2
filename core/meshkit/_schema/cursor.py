"""The cursor grammar: `live:<epoch>:<position>` and `provider:<token>`."""

import re
from dataclasses import dataclass
from urllib.parse import quote, unquote

from meshkit._base.errors import InvalidCursor
from meshkit._schema.events import Event

MAX_POSITION = 2**53 - 1
_COMPONENT = r"(?:[^%:]|%[0-9A-Fa-f]{2})"
_LIVE = re.compile(rf"live:({_COMPONENT}++):0*([0-9]{{1,16}})")
_PROVIDER = re.compile(rf"provider:((?:{_COMPONENT}|:)*+)")


def _escape(component: str) -> str:
    return quote(component, safe="!*'()")


@dataclass(frozen=True, slots=True)
class LiveCursor:
    """A position in one epoch of the journal. Positions count from 1."""

    epoch: str
    position: int

    def __str__(self) -> str:
        return f"{live_prefix(self.epoch)}{self.position}"


@dataclass(frozen=True, slots=True)
class ProviderCursor:
    """A position in settled history. The empty token is the latest page."""

    token: str = ""

    def __str__(self) -> str:
        return f"provider:{_escape(self.token)}"


def live_prefix(epoch: str) -> str:
    return f"live:{_escape(epoch)}:"


def parse_cursor(text: str) -> LiveCursor | ProviderCursor:
    """Read a cursor, or raise `InvalidCursor`. `str()` writes one."""
    try:
        str.encode(text)  # A lone surrogate could never be written back.
        if (live := _LIVE.fullmatch(text)) and int(live[2]) <= MAX_POSITION:
            return LiveCursor(unquote(live[1], errors="strict"), int(live[2]))
        if provider := _PROVIDER.fullmatch(text):
            return ProviderCursor(unquote(provider[1], errors="strict"))
    except (UnicodeError, TypeError):
        pass
    raise InvalidCursor("the cursor is malformed; pass one back exactly as it was given")


def birth(event: Event) -> LiveCursor | None:
    """Where a live event first appeared. None for one from the provider's history."""
    cursor = event.provenance.contract_events[0].cursor
    found = None if cursor is None else parse_cursor(cursor)
    return found if isinstance(found, LiveCursor) else None
