"""What the vendor APIs have in common."""

import json
import uuid
from collections.abc import Iterable, Iterator
from typing import Any, Protocol

from meshkit.testing._model.script import Refusal, Step

Json = dict[str, Any]
Answer = Iterator[bytes] | Json

INPUT_TOKENS = 100
OUTPUT_TOKENS = 10
SIDE_TEXT = "Scripted session"


class Dialect(Protocol):
    """A module that speaks one vendor API."""

    def handles(self, path: str) -> bool:
        """Whether this path, given without its query, belongs to the API."""

    def answer(self, path: str, body: Json) -> Answer:
        """Server-sent events or one JSON body. Raises `Refusal` before any stream starts."""

    def error(self, refusal: Refusal) -> Json:
        """The body of an HTTP error, in the vendor's own shape."""


def sse(data: object, event: str | None = None) -> bytes:
    name = f"event: {event}\n" if event else ""
    return f"{name}data: {json.dumps(data)}\n\n".encode()


def new_id(prefix: str) -> str:
    return f"{prefix}{uuid.uuid4().hex[:24]}"


def closest_tool(step: Step, fitting: Iterable[str]) -> str:
    name = min(fitting, key=len, default=None)
    if name is None:
        raise Refusal(400, f"no offered tool fits [[{step.verb} {step.text}]]")
    return name


def openai_error(refusal: Refusal) -> Json:
    kind = "server_error" if refusal.status >= 500 else "invalid_request_error"
    return {"error": {"message": refusal.message, "type": kind, "param": None, "code": None}}
