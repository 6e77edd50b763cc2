"""One connection to the proxy: a CONNECT tunnel, or one plain HTTP request."""

import contextlib
from collections.abc import Callable
from http import HTTPStatus
from urllib.parse import urlsplit

import anyio
import h11
from anyio.abc import ByteStream

from meshkit._base.host_names import Destination, host_of_url, parse_host
from meshkit._system.network.routes import Refused, Routes, Upstream

_BROKEN = (OSError, anyio.BrokenResourceError, anyio.ClosedResourceError, h11.ProtocolError)
_HEAD_BYTES = 64 * 1024
_HEAD_SECONDS = 30
_LINGER_SECONDS = 1
_HOP_BY_HOP = {
    *(b"connection", b"keep-alive", b"proxy-authorization", b"proxy-connection"),
    *(b"host", b"te", b"upgrade"),
}
_CLOSE = (b"Connection", b"close")


class _Peer:
    def __init__(self, stream: ByteStream, role: type[h11.CLIENT] | type[h11.SERVER]) -> None:
        self.stream = stream
        self.http = h11.Connection(role, max_incomplete_event_size=_HEAD_BYTES)

    async def receive(self) -> object:
        while (event := self.http.next_event()) is h11.NEED_DATA:
            # h11 checks the limit only between reads, so a read must be much smaller than it.
            self.http.receive_data(await _read(self.stream, _HEAD_BYTES // 4))
        return event

    async def send(self, *events: h11.Event) -> None:
        if data := b"".join(self.http.send(event) or b"" for event in events):
            await self.stream.send(data)


async def answer(stream: ByteStream, routes: Routes, report: Callable[[str], None]) -> None:
    client = _Peer(stream, h11.SERVER)
    try:
        with anyio.fail_after(_HEAD_SECONDS):
            request = await client.receive()
        if not isinstance(request, h11.Request):
            return
        target = _target(request)
    except h11.RemoteProtocolError as exc:
        await _decline(client, exc.error_status_hint, "the request is malformed or too long")
        return
    except ValueError:
        await _decline(client, 400, "send CONNECT host:port, or a request for an http:// URL")
        return
    tunnel = request.method == b"CONNECT"
    try:
        outward, upstream = await routes.connect(target, "https" if tunnel else "http")
    except Refused as refusal:
        report(str(refusal))
        await _decline(client, 403, str(refusal))
        return
    except _BROKEN:
        await _decline(client, 502, f"{target.name} can't be reached")
        return
    async with outward:
        server = _Peer(outward, h11.CLIENT)
        if tunnel:
            await _tunnel(client, server, target, upstream)
        else:
            await _forward(client, server, request, upstream)


async def splice(
    near: ByteStream, far: ByteStream, early: tuple[bytes, bytes] = (b"", b"")
) -> None:
    """Copy both ways until both have ended. `early` is what was already read from each."""

    async def copy(source: ByteStream, sink: ByteStream, first: bytes) -> None:
        try:
            if first:
                await sink.send(first)
            while data := await _read(source):
                await sink.send(data)
            await sink.send_eof()
        except (*_BROKEN, NotImplementedError):  # TLS can't close one direction alone.
            tasks.cancel_scope.cancel()

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(copy, near, far, early[0])
        tasks.start_soon(copy, far, near, early[1])


def _target(request: h11.Request) -> Destination:
    text = request.target.decode()
    if request.method != b"CONNECT" and not text.lower().startswith("http://"):
        raise ValueError("not a request for a proxy")
    target = parse_host(text) if request.method == b"CONNECT" else host_of_url(text)
    if target.port is None or "*" in target.name:
        raise ValueError("not one host and port")
    return target


async def _tunnel(
    client: _Peer, server: _Peer, target: Destination, upstream: Upstream | None
) -> None:
    if upstream:
        headers = [(b"Host", str(target).encode()), *upstream.headers]
        request = h11.Request(method="CONNECT", target=str(target), headers=headers)
        await server.send(request, h11.EndOfMessage())
        with anyio.fail_after(_HEAD_SECONDS):
            reply = await server.receive()
        if server.http.their_state is not h11.SWITCHED_PROTOCOL:
            status = getattr(reply, "status_code", "nothing")
            await _decline(client, 502, f"the upstream proxy answered {status}")
            return
    await client.send(h11.Response(status_code=200, reason=b"OK", headers=[]))
    early = (client.http.trailing_data[0], server.http.trailing_data[0])
    await splice(client.stream, server.stream, early)


async def _forward(
    client: _Peer, server: _Peer, request: h11.Request, upstream: Upstream | None
) -> None:
    # Both come from the URL that was checked, so a Host header can't pick another site.
    url = urlsplit(request.target.decode())
    authority = str(parse_host(url.netloc.rpartition("@")[2]))
    path = (url.path or "/") + (f"?{url.query}" if url.query else "")
    headers = [(b"Host", authority.encode()), *_passed_on(request), _CLOSE]
    if upstream:
        path, headers = f"http://{authority}{path}", headers + upstream.headers
    await server.send(h11.Request(method=request.method, target=path, headers=headers))

    async def upload() -> None:
        with contextlib.suppress(*_BROKEN):
            while isinstance(event := await client.receive(), h11.Data | h11.EndOfMessage):
                # A server may answer and hang up before it has read everything.
                with contextlib.suppress(*_BROKEN):
                    await server.send(event)
                if isinstance(event, h11.EndOfMessage):
                    break
            await _drain(client.stream)
        tasks.cancel_scope.cancel()  # The client has gone, and the server should learn of it.

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(upload)
        with contextlib.suppress(*_BROKEN):
            await _download(client, server)
        tasks.cancel_scope.cancel()


async def _download(client: _Peer, server: _Peer) -> None:
    while True:
        match event := await server.receive():
            case h11.InformationalResponse():
                await client.send(event)
            case h11.Response(status_code=status, reason=reason):
                headers = [*_passed_on(event), _CLOSE]
                await client.send(h11.Response(status_code=status, reason=reason, headers=headers))
            case h11.Data():
                await client.send(event)
            case _:
                return await client.send(h11.EndOfMessage())


def _passed_on(message: h11.Request | h11.Response) -> list[tuple[bytes, bytes]]:
    dropped = set(_HOP_BY_HOP)
    if any(name == b"transfer-encoding" for name, _ in message.headers):
        dropped.add(b"content-length")  # With both, the next reader might frame it differently.
    return [item for item in message.headers.raw_items() if item[0].lower() not in dropped]


async def _decline(client: _Peer, status: int, why: str) -> None:
    body = f"meshkit: {why}\n".encode()
    headers = [(b"Content-Type", b"text/plain"), (b"Content-Length", b"%d" % len(body)), _CLOSE]
    reason = HTTPStatus(status).phrase
    await client.send(h11.Response(status_code=status, reason=reason, headers=headers))
    with contextlib.suppress(h11.LocalProtocolError):  # The answer to HEAD has no body.
        await client.send(h11.Data(body), h11.EndOfMessage())
    # Closing with a request half read would reset the connection, and lose the answer.
    await client.stream.send_eof()
    with anyio.move_on_after(_LINGER_SECONDS):
        await _drain(client.stream)


async def _drain(stream: ByteStream) -> None:
    while await _read(stream):
        pass


async def _read(stream: ByteStream, size: int = 65536) -> bytes:
    try:
        return await stream.receive(size)
    except anyio.EndOfStream:
        return b""
