"""Requests to a host: validated both ways, and repeated only where that is safe."""

import functools
import random
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable, Hashable, Mapping
from contextlib import asynccontextmanager
from types import UnionType
from typing import Any, TypeVar, cast, get_args
from urllib.parse import quote

import anyio
import httpx
import msgspec
from pydantic import BaseModel, TypeAdapter, ValidationError

from meshkit._base.errors import InvalidOption
from meshkit._base.ids import new_id
from meshkit._base.tasks import Signal, detach
from meshkit.client._address import Address
from meshkit.client._errors import HostError, HostUnreachable, describe, error_of, invalid_reply

T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)
Query = Mapping[str, str | float | bool | tuple[str, ...] | None]

PATIENCE = 60.0
TIMEOUT = 120.0
LONGEST_PAUSE = 2.0
_CONNECT_TIMEOUT = 10.0
_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout)
# An idle connection is dropped well before the server would drop it under a request.
_LIMITS = httpx.Limits(max_connections=None, keepalive_expiry=2)


def segment(name: str) -> str:
    """A caller's text as one part of a path."""
    if not name.strip(".") or "/" in name:
        raise InvalidOption(f"{name!r} can't be the name or id of anything on a host")
    return quote(name, safe="", errors="replace")


def build(shape: type[M], **fields: object) -> M:
    """Make a model of `meshkit.wire` from the fields that aren't None.

    It raises `InvalidOption`, which unlike pydantic's error quotes no value that may be a secret.
    """
    try:
        return shape.model_validate({k: v for k, v in fields.items() if v is not None})
    except ValidationError as exc:
        raise InvalidOption(describe(exc)) from None


@functools.cache
def _decoder(shape: Any) -> Callable[[bytes | str], Any]:
    if issubclass((get_args(shape) or (shape,))[0], msgspec.Struct):
        return msgspec.json.Decoder(shape).decode
    return TypeAdapter(shape).validate_json


def decoder(shape: type[T] | UnionType) -> Callable[[bytes | str], T]:
    """Validates JSON as a record or a frame, or a union of either. It raises `ValueError`."""
    return _decoder(cast(Hashable, shape))


class Busy(Exception):
    """The host, or a gateway before it, asks for the request again later."""


class Backoff:
    """Pauses that double, with jitter so that clients don't return all at once."""

    def __init__(self) -> None:
        self._next = 0.02

    async def pause(self) -> None:
        await anyio.sleep(self._next * random.uniform(0.5, 1))
        self._next = min(2 * self._next, LONGEST_PAUSE)


class Http:
    def __init__(
        self,
        locate: Callable[[], Address],
        *,
        patience: float,
        timeout: float,
        transport: httpx.AsyncBaseTransport | None = None,
    ) -> None:
        self.closed = False
        self._locate = locate
        self.address = locate()
        self._patience = patience
        self._timeout = timeout
        self.control_tokens: dict[str, str] = {}
        """By runtime, for those that this client controls or did."""
        self._reached = False
        self._tasks: set[anyio.CancelScope] = set()
        self._task_ended = Signal()
        self._pool = httpx.AsyncClient(
            limits=_LIMITS,
            trust_env=not self.address.is_local,
            transport=transport,
            verify=_trust_for(self.address),
        )

    async def aclose(self) -> None:
        self.closed = True
        with anyio.CancelScope(shield=True):
            for scope in self._tasks:
                scope.cancel()
            while self._tasks:
                await self._task_ended.wait()
            await self._pool.aclose()

    def start(self, work: Callable[[], Awaitable[None]]) -> anyio.CancelScope:
        """Run a coroutine, which must not raise, until it is cancelled or the client is closed."""
        self.require_open()
        scope = anyio.CancelScope()
        self._tasks.add(scope)

        async def run() -> None:
            try:
                with scope:
                    await work()
            finally:
                self._tasks.discard(scope)
                self._task_ended.notify()

        detach(run)
        return scope

    def require_open(self) -> None:
        if self.closed:
            raise HostError("this client is closed; use it inside its `with` block")

    async def request(
        self,
        method: str,
        path: str,
        reply: type[T] | UnionType,
        *,
        query: Query | None = None,
        body: BaseModel | None = None,
        headers: Mapping[str, str] | None = None,
        keyed: bool = False,
        repeatable: bool = False,
    ) -> T:
        """A GET or PUT is repeatable, and so is a route that is `keyed` by `Idempotency-Key`."""
        repeatable = repeatable or keyed or method in ("GET", "PUT")
        sent = dict(headers or {}) | ({"idempotency-key": new_id("idem")} if keyed else {})
        content = None if body is None else _encode(body)
        backoff, away_since = Backoff(), None
        while True:
            try:
                async with self.open(method, path, query, sent, content) as response:
                    await response.aread()
                break
            except (httpx.RequestError, Busy) as exc:
                if not (repeatable or isinstance(exc, _NEVER_SENT)):
                    raise self._uncertain(exc) from exc
                away_since = away_since or anyio.current_time()
                self.check_patience(away_since, exc)
            await backoff.pause()
        try:
            return decoder(reply)(response.content)
        except ValueError as exc:
            raise invalid_reply(response, describe(exc)) from None

    @asynccontextmanager
    async def open(
        self,
        method: str,
        path: str,
        query: Query | None,
        headers: Mapping[str, str],
        content: bytes | None = None,
        *,
        silence: float | None = None,
    ) -> AsyncIterator[httpx.Response]:
        """One attempt, up to a successful status."""
        self.require_open()
        sent = {"authorization": f"Bearer {self.address.token}", **headers}
        async with self._pool.stream(
            method,
            f"{self.address.url}/v1{path}",
            params={name: value for name, value in (query or {}).items() if value is not None},
            headers=sent | ({"content-type": "application/json"} if content else {}),
            content=content,
            timeout=httpx.Timeout(silence or self._timeout, connect=_CONNECT_TIMEOUT),
        ) as response:
            self._reached = True
            if not response.is_success:
                await response.aread()
                error = error_of(response)
                raise Busy(error) if _is_busy(response, error) else error
            yield response

    def check_patience(self, away_since: float, cause: Exception) -> None:
        """Give up, or else look for the host again: it may have restarted on another port."""
        url = self.address.url
        if isinstance(cause, _NEVER_SENT) and not self._reached:
            raise HostUnreachable(
                f"no host answers at {url} ({describe(cause)}); start one with `meshkit serve`"
            ) from cause
        if anyio.current_time() - away_since >= self._patience:
            if isinstance(cause, Busy):
                raise cause.args[0]
            raise HostUnreachable(
                f"the host at {url} stayed away for {self._patience:g} s ({describe(cause)}); "
                "check that it runs, then try again"
            ) from cause
        try:
            self.address = self._locate()
        except HostError:
            return

    def _uncertain(self, cause: Exception) -> Exception:
        if isinstance(cause, Busy):
            error: Exception = cause.args[0]
            return error
        return HostUnreachable(
            f"the connection to {self.address.url} broke before the reply ({describe(cause)}); "
            "the host may have carried out the request, so check before repeating it"
        )


def _trust_for(address: Address) -> ssl.SSLContext | bool:
    """Loading the certificates takes longer than a request, and a local host has none to check."""
    is_plain = address.is_local and address.url.startswith("http://")
    return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if is_plain else True


def _encode(body: BaseModel) -> bytes:
    try:
        return body.model_dump_json(exclude_unset=True).encode()
    except ValueError:
        raise InvalidOption("text for a host must be valid Unicode") from None


def _is_busy(response: httpx.Response, error: Exception) -> bool:
    if not isinstance(error, HostError):
        return False
    from_a_gateway = error.code is None and response.status_code in (502, 504)
    return from_a_gateway or response.status_code == 503 or error.code == "IDEMPOTENCY_IN_PROGRESS"
