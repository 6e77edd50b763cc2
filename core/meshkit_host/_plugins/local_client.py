"""The client, joined straight to the application. httpx's own ASGI transport can't stream."""

from collections.abc import AsyncIterator

import anyio
import httpx
from starlette.types import ASGIApp, Message, Scope

from meshkit.client import Client
from meshkit_host._base.permissions import Caller
from meshkit_host._base.tasks import start_task
from meshkit_host._http.credentials import LOCAL_CALLER

_PATIENCE = 1.0


def local_client(app: ASGIApp, caller: Caller) -> Client:
    """Return a client whose requests the application takes as the caller's, with no token."""
    return Client.over(_Transport(app, caller), patience=_PATIENCE)


class _Transport(httpx.AsyncBaseTransport):
    def __init__(self, app: ASGIApp, caller: Caller) -> None:
        self._app = app
        self._caller = caller

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        scope = {
            "type": "http",
            "asgi": {"version": "3.0", "spec_version": "2.3"},
            "http_version": "1.1",
            "method": request.method,
            "scheme": "http",
            "path": request.url.path,
            "query_string": request.url.query,
            "headers": [(name.lower(), value) for name, value in request.headers.raw],
            LOCAL_CALLER: self._caller,
        }
        exchange = _Exchange(await request.aread())
        # In its own task, as under a server: a caller that gives up doesn't cut the work short.
        start_task(lambda: exchange.serve(self._app, scope))
        try:
            start = await exchange.next_message()
        except BaseException:
            await exchange.aclose()
            raise
        return httpx.Response(start["status"], headers=start["headers"], stream=exchange)


class _Exchange(httpx.AsyncByteStream):
    def __init__(self, body: bytes) -> None:
        self._unread = [{"type": "http.request", "body": body}]
        self._outbox, self._inbox = anyio.create_memory_object_stream[Message]()
        self._left = anyio.Event()

    async def serve(self, app: ASGIApp, scope: Scope) -> None:
        with self._outbox:
            await app(scope, self._receive, self._send)

    async def next_message(self) -> Message:
        try:
            return await self._inbox.receive()
        except anyio.EndOfStream:
            raise httpx.ReadError("the host left the reply unfinished") from None

    async def __aiter__(self) -> AsyncIterator[bytes]:
        while True:
            message = await self.next_message()
            yield message.get("body", b"")
            if not message.get("more_body"):
                return

    async def aclose(self) -> None:
        self._inbox.close()
        self._left.set()

    async def _receive(self) -> Message:
        if self._unread:
            return self._unread.pop()
        await self._left.wait()
        return {"type": "http.disconnect"}

    async def _send(self, message: Message) -> None:
        try:
            await self._outbox.send(message)
        except anyio.BrokenResourceError:
            return
