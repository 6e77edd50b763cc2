"""A request and a reply, apart from any vendor's shape."""

import re
import time
from collections.abc import Iterator, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]

_spent: ContextVar[set[str]] = ContextVar("spent")


@dataclass(frozen=True, kw_only=True)
class ModelInput:
    """What one request gave the model, in the same words for every API."""

    model: str = ""
    system: str = ""
    """The system prompt, with any other system or developer messages."""
    prompt: str = ""
    """The newest text that the user wrote."""
    earlier: str = ""
    """All the text that came before the prompt, the system prompt included."""
    results: tuple[str, ...] = ()
    """The text of each tool result since the prompt."""
    images: tuple[bytes, ...] = ()
    tools: Mapping[str, Json] = field(default_factory=dict)
    """The schema of each offered tool's arguments, by its name."""
    schema: Json | None = None
    """The schema that the API itself was asked to hold the answer to."""
    effort: str | None = None
    """The reasoning effort, or else the number of tokens allowed for thinking."""
    searched: bool = False
    """Whether the newest result is that of a search for a deferred tool. `results` omits those."""


@dataclass(frozen=True)
class Call:
    """A call of one of the program's tools."""

    name: str
    arguments: Json
    search: bool = False
    """Whether it only loads a deferred tool, and so is no step of the script."""


@dataclass(frozen=True)
class Speech:
    """Text to stream. `manner` is the directive's verb."""

    text: str
    manner: str = "say"

    def pieces(self) -> Iterator[str]:
        pieces = re.findall(r"\S+\s*|\s+", self.text)
        if self.manner == "break" and first_time(f"break {self.text}"):
            yield from pieces[: (len(pieces) + 1) // 2]
            raise ConnectionDropped
        for piece in pieces:
            yield piece
            if self.manner == "slow":
                time.sleep(0.1)


@dataclass(frozen=True)
class Reply:
    """What the model says, and the call with which it ends, if any."""

    speech: list[Speech]
    call: Call | None = None


class ConnectionDropped(Exception):
    """Drop the connection, before the answer or in the middle of it."""


class RequestRefused(Exception):
    """Answer with an HTTP error."""

    def __init__(self, status: int, message: str, wait: int | None = None) -> None:
        self.status = status
        self.message = message
        self.wait = wait


class Failure(Exception):
    """Fail as the vendor does for this cause, which lasts `wait` seconds."""

    def __init__(self, cause: str, wait: int | None) -> None:
        self.cause = cause
        self.wait = wait


def remember_in(spent: set[str]) -> None:
    """Give this thread the memory of the model that it serves, for `first_time`."""
    _spent.set(spent)


def first_time(key: str) -> bool:
    spent = _spent.get()
    new = key not in spent
    spent.add(key)
    return new
