"""What the vendor APIs have in common."""

import base64
import json
import re
import uuid
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Protocol

from meshkit.testing._model.exchange import Call, Failure, Json, ModelInput, Reply, RequestRefused

Answer = Iterator[bytes] | Json

INPUT_TOKENS = 100
OUTPUT_TOKENS = 10
SIDE_TEXT = "Scripted session"
_WEIGHT = re.compile(r"\[\[weigh ([0-9]{1,9})\]\]")
_SEARCH_MARK = "search"


@dataclass(frozen=True)
class HttpError:
    status: int
    body: Json
    headers: dict[str, str] = field(default_factory=dict)


class Dialect(Protocol):
    """A module that speaks one vendor API."""

    def handles(self, path: str) -> bool:
        """Whether this path, given without its query, belongs to the API."""

    def aside(self, path: str, body: Json) -> Answer | None:
        """The fixed answer to a request that is no part of the conversation, as for a title."""

    def read(self, path: str, body: Json) -> ModelInput:
        """What the request gives the model."""

    def answer(self, path: str, body: Json, reply: Reply) -> Answer:
        """Server-sent events or one JSON body. Raises `RequestRefused` before any stream starts."""

    def error(self, refusal: RequestRefused) -> Json:
        """The body of an HTTP error, in the vendor's own shape."""

    def failure(self, failure: Failure, model: str) -> HttpError | Iterator[bytes]:
        """What the vendor sends for this cause."""


def sse(data: object, event: str | None = None) -> bytes:
    name = f"event: {event}\n" if event else ""
    return f"{name}data: {json.dumps(data)}\n\n".encode()


def weighed(usage: Json, names: Iterable[str], messages: object) -> Json:
    """Add to these counts the tokens of each `[[weigh N]]` in the messages."""
    extra = sum(map(int, _WEIGHT.findall(str(messages))))
    return usage | {name: usage[name] + extra for name in names}


def new_id(prefix: str) -> str:
    return f"{prefix}{uuid.uuid4().hex[:24]}"


def call_id(prefix: str, call: Call) -> str:
    return new_id(prefix + _SEARCH_MARK * call.search)


def sort_results(results: Iterable[tuple[str, str]]) -> tuple[tuple[str, ...], bool]:
    """From pairs of call id and text, return `ModelInput`'s `results` and `searched`."""
    marked = [(f"_{_SEARCH_MARK}" in key, text) for key, text in results]
    return tuple(text for search, text in marked if not search), bool(marked and marked[-1][0])


def picture(data: str) -> bytes:
    """Decode base64, which may be the end of a `data:` URL. Any other URL stays as it is."""
    return data.encode() if "://" in data else base64.b64decode(data.rpartition(",")[2])


def require_offered(reply: Reply, tools: Iterable[str]) -> None:
    if reply.call and reply.call.name not in tools:
        raise RequestRefused(400, f"no offered tool fits [[call {reply.call.name}]]")


def openai_error(refusal: RequestRefused) -> Json:
    kind = "server_error" if refusal.status >= 500 else "invalid_request_error"
    return {"error": {"message": refusal.message, "type": kind, "param": None, "code": None}}
