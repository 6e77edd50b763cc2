"""Passing a request to the host that has its process, and taking such requests from the others.

The first host identifies the caller and vouches for it. No caller's credential goes on.
"""

import functools
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator
from contextlib import aclosing, contextmanager, suppress
from urllib.parse import quote

import anyio
import httpx
import msgspec
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from meshkit_host._base.comparing import same_secret
from meshkit_host._base.errors import Elsewhere, HostUnavailable, OutcomeUnknown
from meshkit_host._base.permissions import Caller
from meshkit_host._base.settings import Settings
from meshkit_host._base.sse_format import Chunks
from meshkit_host._http.credentials import LOCAL_CALLER
from meshkit_host._http.middleware import REQUEST_ID
from meshkit_host._http.sse import EventStream, Subscribers
from meshkit_host._running.cluster import Cluster
from meshkit_host._store.tables.cluster import HostRow

_VOUCHER = "x-meshkit-forwarded"
_MISDIRECTED = 421
_PAUSE = 0.1
_OF_THE_CONNECTION = {b"connection", b"content-length", b"keep-alive", b"transfer-encoding"}
_NOT_SENT_ON = _OF_THE_CONNECTION | {
    *(b"host", b"origin", b"expect", b"upgrade", b"te", b"accept-encoding", _VOUCHER.encode()),
    *(b"authorization", b"proxy-authorization", b"cookie", b"x-csrf-token"),
}
_NOT_SENT_BACK = _OF_THE_CONNECTION | {b"date", b"x-monad-request-id", b"x-content-type-options"}


class _Voucher(msgspec.Struct):
    proof: str
    caller: Caller
    request_id: str


class _Gone(httpx.TransportError):
    """The other host's lease is over, or this one is closing."""


class Forwarder:
    def __init__(self, settings: Settings, cluster: Cluster, subscribers: Subscribers) -> None:
        self._cluster = cluster
        self._subscribers = subscribers
        self._patience = settings.lease + 3
        self._waits: dict[anyio.CancelScope, HostRow] = {}
        self._closed = False

    @functools.cached_property
    def _pool(self) -> httpx.AsyncHTTPTransport:
        # An idle connection is dropped well before the other host would drop it under a request.
        limits = httpx.Limits(max_connections=None, keepalive_expiry=2)
        return httpx.AsyncHTTPTransport(limits=limits, verify=False)  # There is no TLS to set up.

    async def answer(
        self, request: Request, handle: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        """Handle a request here, or forward it to the host that has its process.

        A request for a dead host waits until that is known, and is then handled afresh.
        """
        give_up_at = None
        while True:
            try:
                return await handle(request)
            except Elsewhere as elsewhere:
                give_up_at = give_up_at or anyio.current_time() + self._patience
                if self._closed or anyio.current_time() > give_up_at:
                    raise
                peer = self._cluster.peers.get(elsewhere.host_id)
            if peer and (response := await self._forward(request, peer)):
                return response
            await anyio.sleep(_PAUSE)

    def drop_departed(self) -> None:
        """Cut off what is being forwarded to hosts that have gone.

        A frozen host keeps its connections open, so its lease is all that shows it has gone.
        """
        for scope, peer in self._waits.items():
            current = self._cluster.peers.get(peer.id)
            if self._closed or current is None or current.secret != peer.secret:
                scope.cancel()

    async def close(self) -> None:
        self._closed = True
        self.drop_departed()
        if "_pool" in vars(self):
            await self._pool.aclose()

    async def _forward(self, request: Request, peer: HostRow) -> Response | None:
        """Send a request to a peer, and return its response, or None if it had no effect there."""
        outgoing = _outgoing(request, peer, self._cluster.proof(peer.secret), await request.body())
        try:
            with self._waiting_for(peer):
                reply = await self._send(outgoing)
                if reply.headers.get("content-type", "").startswith(EventStream.media_type):
                    return _Relayed(self._subscribers, self._events(reply, peer), reply)
                async with aclosing(reply):
                    response = Response(await reply.aread(), reply.status_code)
        except httpx.TransportError as exc:
            never_sent = isinstance(exc, httpx.ConnectError | httpx.ConnectTimeout)
            if never_sent or request.method == "GET":
                return None
            raise OutcomeUnknown(
                "the host that runs this went away before it replied, so the request may or may "
                "not have been carried out; look before you repeat it"
            ) from exc
        response.raw_headers += _without(_NOT_SENT_BACK, reply.headers.raw)
        return None if reply.status_code == _MISDIRECTED else response

    async def _send(self, request: httpx.Request) -> httpx.Response:
        try:
            return await self._pool.handle_async_request(request)
        except AttributeError as exc:  # On uvloop, httpx fails so on a connection that was reset.
            raise httpx.NetworkError("the connection was reset") from exc

    async def _events(self, reply: httpx.Response, peer: HostRow) -> Chunks:
        """Yield a peer's stream in whole events, since keepalives are put between chunks."""
        pieces: AsyncIterator[bytes] = reply.aiter_raw()
        held = bytearray()
        try:
            while True:
                with self._waiting_for(peer):
                    if (piece := await anext(pieces, None)) is None:
                        return
                searched = max(0, len(held) - 1)
                held += piece
                if (end := held.rfind(b"\n\n", searched)) >= 0:
                    yield bytes(held[: end + 2])
                    del held[: end + 2]
        except httpx.TransportError as exc:
            raise HostUnavailable("the host that runs this went away") from exc

    @contextmanager
    def _waiting_for(self, peer: HostRow) -> Iterator[None]:
        with anyio.CancelScope() as scope:
            if not self._closed:
                self._waits[scope] = peer
                try:
                    yield
                    return
                finally:
                    del self._waits[scope]
        raise _Gone("it is gone")


class _Relayed(EventStream):
    def __init__(self, subscribers: Subscribers, chunks: Chunks, reply: httpx.Response) -> None:
        super().__init__(subscribers, chunks)
        self._reply = reply

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            with anyio.CancelScope(shield=True):
                await self._reply.aclose()


def for_peers(app: ASGIApp, cluster: Cluster) -> ASGIApp:
    """Wrap the app to take only what other hosts send to this one under its present lease."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        voucher = None
        with suppress(ValueError, RecursionError):
            voucher = msgspec.json.decode(
                Headers(scope=scope).get(_VOUCHER, "").encode("latin-1"), type=_Voucher
            )
        secret = cluster.secret
        if voucher and secret and same_secret(voucher.proof, cluster.proof(secret)):
            vouched = {LOCAL_CALLER: voucher.caller, REQUEST_ID: voucher.request_id}
            await app({**scope, **vouched}, receive, send)
        else:
            await Response(status_code=_MISDIRECTED)(scope, receive, send)

    return serve


def _outgoing(request: Request, peer: HostRow, proof: str, body: bytes) -> httpx.Request:
    scope, state = request.scope, request.state
    path = quote(scope["path"].removeprefix(scope.get("root_path", "")))
    query = quote(scope["query_string"], safe="%&=+")
    voucher = msgspec.json.encode(_Voucher(proof, state.caller, state.request_id))
    return httpx.Request(
        request.method,
        f"{peer.url}{path}?{query}",
        headers=[*_without(_NOT_SENT_ON, scope["headers"]), (_VOUCHER.encode(), voucher)],
        content=body,
        extensions={"timeout": {"connect": 3}},
    )


def _without(
    names: set[bytes], headers: Iterable[tuple[bytes, bytes]]
) -> list[tuple[bytes, bytes]]:
    return [(name.lower(), value) for name, value in headers if name.lower() not in names]
