"""Decoding a JSON body within its bounds.

Decoded JSON takes up to 25 times the room of its text, and pydantic a kilobyte more for each wrong
item. So the values are counted before they are decoded, and measured before they are validated.
"""

import copy
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import anyio.lowlevel
import msgspec
from anyio.to_thread import run_sync
from fastapi.openapi.utils import get_openapi
from fastapi.routing import APIRoute
from pydantic.alias_generators import to_camel
from pydantic_core import from_json
from starlette.exceptions import HTTPException
from starlette.requests import Request

from meshkit_host._base.settings import MIB
from meshkit_host._http.bounds import (
    KEYWORDS,
    MAX_DEPTH,
    MAX_KEY,
    MAX_VALUES,
    USUAL,
    PastBound,
    Schema,
    name_in,
)

T = TypeVar("T")
_Path = tuple[str | int, ...]
_Schemas = tuple[list[Schema], dict[str, Schema]]
_KNOWN: WeakKeyDictionary[object, _Schemas] = WeakKeyDictionary()
_PIECE = 64 * 1024
_KINDS: dict[type, str] = {str: "string", list: "array", dict: "object"}
_TOO_DEEP = f"may be nested at most {MAX_DEPTH} levels deep"
_TOO_MANY = f"may have at most {MAX_VALUES:,} values in all"
_GAP_SECONDS = 0.01
_turns = anyio.lowlevel.RunVar[anyio.Lock]("large bodies")


class JsonRequest(Request):
    """A request whose body is decoded within its bounds, and holds up no other however large."""

    async def body(self) -> bytes:
        if not hasattr(self, "_body"):
            pieces = [piece async for piece in self.stream()]
            self._body = await _in_turn(sum(map(len, pieces)), lambda: b"".join(pieces))
        return self._body

    async def json(self) -> Any:
        return await decode_body(self, await self.body())


async def decode_body(request: Request, body: bytes) -> Any:
    """Return a request's body as JSON, or refuse it if it is none, or is past a bound."""
    measure = _Measure(request.scope["route"])
    if start := await _crowded_start(body):
        with suppress(ValueError):  # The start is enough to name a list that is too long.
            measure.check(from_json(start, allow_partial=True))
        raise PastBound("body", _TOO_MANY)
    try:
        # Unlike the standard library, this refuses NaN and half a surrogate pair.
        value = await _in_turn(len(body), lambda: msgspec.json.decode(body))
    except RecursionError:
        raise PastBound("body", _TOO_DEEP) from None
    except ValueError as exc:
        raise HTTPException(400, f"the body is not valid JSON: {exc}") from None
    measure.check(value)
    return value


async def _in_turn(size: int, work: Callable[[], T]) -> T:
    """Work on one large body at a time. The decoder holds the GIL, so leave gaps for the loop."""
    if size <= MIB:
        return work()
    _turns.set(turns := _turns.get(None) or anyio.Lock())
    async with turns:
        await anyio.sleep(_GAP_SECONDS)
        done = await run_sync(work)
        await anyio.sleep(_GAP_SECONDS)
    return done


async def _crowded_start(body: bytes) -> bytes | None:
    """Return the body as far as it surely has too many values, if it does."""
    most = 2 * MAX_VALUES  # An empty list or object has two signs: its own, and the one before it.
    if len(body) <= most:
        return None
    signs, in_text, escape = 0, False, b""
    for at in range(0, len(body), _PIECE):
        piece = escape + body[at : at + _PIECE]
        if b"\\" in piece:
            piece = piece.replace(b"\\\\", b"").replace(b'\\"', b"")
        escape = b"\\" if piece.endswith(b"\\") else b""
        parts = piece.split(b'"')
        signs += sum(map(b"".join(parts[in_text::2]).count, b",[{"))
        if signs > most:
            return body[: at + _PIECE]
        in_text ^= len(parts) % 2 == 0
        await anyio.lowlevel.checkpoint()
    return None


class _Measure:
    """Holds one body to the usual bounds, or to those that its route states instead."""

    def __init__(self, route: APIRoute) -> None:
        self._route = route
        self._values = 0

    def check(self, value: Any, path: _Path = ()) -> None:
        self._values += 1
        if self._values > MAX_VALUES:
            raise PastBound("body", _TOO_MANY)
        if (kind := _KINDS.get(type(value))) is None:
            return
        if len(value) > USUAL[kind] and len(value) > (most := self._bound(path, kind)):
            unit = "characters" if kind == "string" else "items"
            raise PastBound(_named(path), f"may have at most {most:,} {unit}")
        if kind == "string":
            return
        if len(path) >= MAX_DEPTH:
            raise PastBound(_named(path[:3]), _TOO_DEEP)
        if kind == "object" and max(map(len, value), default=0) > MAX_KEY:
            raise PastBound(_named(path), f"a key may have at most {MAX_KEY:,} characters")
        for step, item in value.items() if kind == "object" else enumerate(value):
            self.check(item, (*path, step))

    def _bound(self, path: _Path, kind: str) -> int:
        bodies, named = _schemas_of(self._route)
        found = list(_choices(bodies, named))
        for step in path:
            found = list(_choices([part for one in found for part in _parts(one, step)], named))
        bounds = (one.get(KEYWORDS[kind], USUAL[kind]) for one in found if one.get("type") == kind)
        return max(bounds, default=USUAL[kind])


def _schemas_of(route: APIRoute) -> _Schemas:
    """Return the schemas of a route's body, and those that they name. Only a large one asks."""
    if route.endpoint not in _KNOWN:
        (shown := copy.copy(route)).include_in_schema = True
        document = get_openapi(title="-", version="-", routes=[shown])
        operations = (one for path in document["paths"].values() for one in path.values())
        contents = (one.get("requestBody", {}).get("content", {}) for one in operations)
        bodies = [media.get("schema") for content in contents for media in content.values()]
        _KNOWN[route.endpoint] = bodies, document.get("components", {}).get("schemas", {})
    return _KNOWN[route.endpoint]


def _named(path: _Path) -> str:
    return ".".join(map(str, ("body", *path)))


def _choices(schemas: list[Any], named: dict[str, Schema]) -> Iterator[Schema]:
    """Yield the schemas with their references followed, and their unions taken apart."""
    for schema in schemas:
        if not isinstance(schema, dict):
            continue
        if "$ref" in schema:
            yield from _choices([named.get(name_in(schema["$ref"]))], named)
        elif union := schema.get("anyOf") or schema.get("oneOf"):
            yield from _choices(union, named)
        else:
            yield schema


def _parts(schema: Schema, step: str | int) -> list[Any]:
    if isinstance(step, int):
        return schema.get("prefixItems", [])[step : step + 1] or [schema.get("items")]
    fields = schema.get("properties", {})
    if field := fields.get(step) or fields.get(to_camel(step)):
        return [field]
    return [schema.get("additionalProperties"), *schema.get("patternProperties", {}).values()]
