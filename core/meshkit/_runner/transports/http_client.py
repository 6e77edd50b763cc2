"""Makes a driver's requests, and turns the responses and the server's events into records."""

import math
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Mapping
from contextlib import aclosing, suppress
from typing import Any

import anyio
import httpx
from httpx_sse import EventSource

from meshkit._adapting.transport import Deliver
from meshkit._base.errors import (
    AdapterBroken,
    InvalidOption,
    LaunchError,
    ProviderExited,
    ProviderSignedOut,
)
from meshkit._schema.framing import MAX_RECORD_BYTES, decode_frame, parse_record
from meshkit._schema.parts import Json

_CONNECT_SECONDS = 15
_RETRY_PAUSES = (0.05, 0.25, 1, 2, 4, 8)
_STEADY_SECONDS = 5
_REFUSED = (401, 403)
_PASSING = (408, 429, 500, 502, 503, 504)


class _Bounded(httpx.AsyncByteStream):
    """A response's bytes, of which no more than one record's worth may be `pending`."""

    def __init__(self, response: httpx.Response) -> None:
        if response.headers.get("content-encoding", "identity") != "identity":
            raise ProviderExited("the server compressed its answer, though it was asked not to")
        assert isinstance(response.stream, httpx.AsyncByteStream)
        self._stream, response.stream = response.stream, self
        self.pending = 0

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for data in self._stream:
            self.pending += len(data)
            if self.pending > MAX_RECORD_BYTES:
                raise ProviderExited(f"the server sent a record of over {MAX_RECORD_BYTES:,} bytes")
            yield data

    async def aclose(self) -> None:
        await self._stream.aclose()


class HttpClient:
    """One runtime's connection to a server. Errors name its host, as a URL may hold a key."""

    def __init__(
        self,
        url: str,
        events: str | None,
        headers: Mapping[str, str],
        silence: float | None,
        *,
        local: bool = False,
        socket: str | None = None,
    ) -> None:
        try:
            base = httpx.URL(url)
        except httpx.InvalidURL:
            base = httpx.URL()
        if base.scheme not in ("http", "https") or not base.host or base.query:
            raise InvalidOption("the agent's URL must be http(s)://HOST[:PORT][/PATH]")
        self._host = base.netloc.decode()
        self._events, self._silence = events and _relative(events), silence
        limits = httpx.Limits(max_connections=None, keepalive_expiry=1)
        self._http = httpx.AsyncClient(
            base_url=base,
            # A compressed body could unpack to far more than the limit.
            headers={**headers, "accept-encoding": "identity"},
            timeout=httpx.Timeout(None, connect=_CONNECT_SECONDS),
            limits=limits,
            transport=httpx.AsyncHTTPTransport(False, limits=limits, uds=socket)
            if socket
            else None,
            trust_env=not local,  # No proxy may see a local server's secret.
            verify=not local,  # It has no TLS, and loading the certificates is slow.
        )
        self._stream: httpx.Response | None = None
        self._last_id = ""
        self._posted, self._requests = anyio.create_memory_object_stream[Json](math.inf)

    async def require_lock(self, variable: str) -> None:
        """Raise unless the server refuses a caller who lacks the secret in `variable`."""
        request = self._stream_request()
        del request.headers["authorization"]
        response = await self._first_contact(request)
        await response.aclose()
        if response.status_code not in _REFUSED:
            raise LaunchError(
                f"the agent's server answered HTTP {response.status_code} with no secret given, so "
                f"any user of this machine could drive it; it must demand the one in {variable}"
            )

    async def open(self) -> None:
        """Open the stream of events, so that no request's events come before it."""
        if self._events is None:
            return
        self._stream = response = await self._first_contact(self._stream_request())
        if not _is_stream(response):
            status = response.status_code
            problem = f"{self._host} answered HTTP {status}, and not with a stream of events"
            if status in _REFUSED:
                raise ProviderSignedOut(f"{problem}; check the agent's key")
            raise LaunchError(f"{problem}; check the agent's URL")

    def post(self, data: bytes) -> None:
        """Queue a request. Each is made in a task of its own, as one may last a whole turn."""
        frame = decode_frame(data)
        if frame.keys() != {"id", "method", "path", "body"}:
            raise AdapterBroken("over HTTP, a driver must write with HttpDriver.request")
        self._posted.send_nowait(frame)

    async def read(
        self, deliver: Deliver, has_exited: Callable[[], Awaitable[bool]] | None = None
    ) -> None:
        """Deliver until cancelled. `has_exited` tells a server's exit from a dropped stream."""
        async with anyio.create_task_group() as tasks:
            if self._stream:
                tasks.start_soon(self._follow, deliver, has_exited)
            async for request in self._requests:
                tasks.start_soon(self._ask, request, deliver)

    async def close(self) -> None:
        self._posted.close()
        self._requests.close()
        await self._http.aclose()

    def _stream_request(self) -> httpx.Request:
        headers = {b"accept": b"text/event-stream", b"cache-control": b"no-store"}
        if self._last_id:
            headers[b"last-event-id"] = self._last_id.encode()
        timeout = httpx.Timeout(self._silence, connect=_CONNECT_SECONDS)
        return self._http.build_request("GET", self._events or "", headers=headers, timeout=timeout)

    async def _first_contact(self, request: httpx.Request) -> httpx.Response:
        try:
            return await self._http.send(request, stream=True)
        except httpx.HTTPError as exc:
            raise LaunchError(f"{self._unreachable(exc)}; check that its server runs") from None

    def _unreachable(self, exc: httpx.HTTPError) -> str:
        # Other errors may quote a header.
        cause = exc if isinstance(exc, httpx.NetworkError) and str(exc) else type(exc).__name__
        return f"the connection to {self._host} failed ({cause})"

    async def _follow(
        self, deliver: Deliver, has_exited: Callable[[], Awaitable[bool]] | None
    ) -> None:
        """Deliver the events, and after a drop carry on from the last one, if that has an id."""
        pauses = iter(_RETRY_PAUSES)
        while True:
            began, last_id = anyio.current_time(), self._last_id
            if self._stream:
                with suppress(httpx.HTTPError):
                    async with aclosing(self._stream), aclosing(_events(self._stream)) as events:
                        async for event_id, record in events:
                            self._last_id = event_id or self._last_id
                            if record:
                                deliver(record)
                if self._last_id != last_id or anyio.current_time() - began > _STEADY_SECONDS:
                    pauses = iter(_RETRY_PAUSES)
            if has_exited and await has_exited():
                return
            if not self._last_id:
                raise self._lost("its events have no ids to resume from")
            if (pause := next(pauses, None)) is None:
                raise self._lost(f"{len(_RETRY_PAUSES)} tries to resume it failed")
            await anyio.sleep(pause)
            self._stream = await self._reopened()

    async def _reopened(self) -> httpx.Response | None:
        with suppress(httpx.HTTPError), anyio.move_on_after(_CONNECT_SECONDS):
            response = await self._http.send(self._stream_request(), stream=True)
            if _is_stream(response):
                return response
            await response.aclose()
            if response.status_code not in _PASSING:
                raise self._lost(f"resuming it was answered with HTTP {response.status_code}")
        return None

    def _lost(self, why: str) -> ProviderExited:
        return ProviderExited(
            f"the stream of events from {self._host} dropped, and {why}; "
            "resume the conversation to carry on"
        )

    async def _ask(self, request: Json, deliver: Deliver) -> None:
        status, body = None, None
        method, path = request["method"], _relative(request["path"])
        try:
            async with self._http.stream(method, path, json=request["body"]) as response:
                if _is_stream(response):
                    async with aclosing(_events(response)) as events:
                        async for _, record in events:
                            if record:
                                deliver(record)
                else:
                    _Bounded(response)
                    await response.aread()
                    body = _parsed(response.text)
                status = response.status_code
        except httpx.HTTPError as exc:
            body = self._unreachable(exc)  # Never tried again: the server may have acted on it.
        deliver({"meshkit": "response", "id": request["id"], "status": status, "body": body})


async def _events(response: httpx.Response) -> AsyncGenerator[tuple[str, Json | None], None]:
    """Yield each event's id, and its record if it has data."""
    bounded = _Bounded(response)
    response.encoding = "utf-8-sig"
    async with aclosing(EventSource(response).aiter_sse()) as events:
        async for event in events:
            bounded.pending = 0
            record = {"meshkit": "event", "event": event.event, "data": _parsed(event.data)}
            yield event.id, record if event.data else None


def _is_stream(response: httpx.Response) -> bool:
    kind = response.headers.get("content-type", "")
    return response.status_code == 200 and kind.startswith("text/event-stream")


def _relative(path: str) -> str:
    """A whole URL would take the headers, and so the key, to another host."""
    if not path.startswith("/") or path.startswith("//"):
        raise AdapterBroken("a request's path must begin with one slash")
    return path


def _parsed(text: str) -> Any:
    # By way of a frame, for the same leniency as a program's records get.
    frame = parse_record(f'{{"value":{text}}}'.encode())
    return frame["value"] if frame and len(frame) == 1 else text or None
