"""Streams of server-sent events, with the limit on subscribers and the rule for slow ones."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from functools import partial

import anyio
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from meshkit import CursorExpired, JournalError
from meshkit_host._base.errors import HostUnavailable, LimitReached, StoreError
from meshkit_host._base.logs import report
from meshkit_host._base.metrics import Metrics
from meshkit_host._base.settings import Settings
from meshkit_host._base.sse_format import Chunks

# A larger chunk goes in pieces, so that a reader who is taking it can be told from one who isn't.
_PIECE = 256 * 1024
_PASSING = (CursorExpired, JournalError, StoreError, HostUnavailable)
Write = Callable[[bytes], Awaitable[None]]


class Subscribers:
    def __init__(self, settings: Settings, metrics: Metrics) -> None:
        self.settings = settings
        self.metrics = metrics
        self.count = 0
        metrics.subscribers.set_function(lambda: self.count)


class EventStream(Response):
    """Sends each chunk as it comes, and takes the next only then: nothing queues for a reader.

    A reader that takes nothing for `stall_timeout` is dropped, if it is `behind`.
    """

    media_type = "text/event-stream"

    def __init__(
        self,
        subscribers: Subscribers,
        chunks: Chunks,
        *,
        behind: Callable[[], bool] = lambda: True,
        status_code: int = 200,
    ) -> None:
        self.status_code = status_code
        self.background = None
        self.init_headers({"cache-control": "no-store", "x-accel-buffering": "no"})
        self._subscribers = subscribers
        self._settings = subscribers.settings
        self._chunks = chunks
        self._behind = behind
        self._writing = asyncio.Lock()
        self._finished = False
        self._blocked_since: float | None = None
        self.until: Callable[[], Awaitable[None]] = anyio.sleep_forever
        """The stream is cut off when this returns."""
        self.beside: Callable[[Write], Awaitable[None]] | None = None
        """Runs for as long as the stream does, and writes whole events between its chunks."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self._subscribers.count >= (limit := self._settings.max_subscribers):
            raise LimitReached(f"the host has its limit of {limit} open streams; close one")
        self._subscribers.count += 1
        try:
            start = {"status": self.status_code, "headers": self.raw_headers}
            await send({"type": "http.response.start", **start})
            async with aclosing(self._chunks), anyio.create_task_group() as tasks:
                # In a task of its own, since waking this one passes through all the middleware.
                tasks.start_soon(self._relay, send, tasks.cancel_scope)
                tasks.start_soon(self._keep_alive, send)
                tasks.start_soon(self._end_on_stall, tasks.cancel_scope)
                tasks.start_soon(self._end_when_due, tasks.cancel_scope)
                tasks.start_soon(self._run_beside, send, tasks.cancel_scope)
                await self._end_on_disconnect(receive, tasks.cancel_scope)
        finally:
            self._subscribers.count -= 1

    async def _relay(self, send: Send, stream: anyio.CancelScope) -> None:
        try:
            async for chunk in self._chunks:
                await self._write(send, chunk)
        except _PASSING as exc:
            # It is left unfinished, so that the client reconnects and doesn't take it for the end.
            self._note_drop(type(exc).__name__)
        else:
            await self._write(send, b"", last=True)
        stream.cancel()

    async def _run_beside(self, send: Send, stream: anyio.CancelScope) -> None:
        try:
            if self.beside:
                await self.beside(partial(self._write, send))
        except* _PASSING as failed:
            self._note_drop(type(failed.exceptions[0]).__name__)
            stream.cancel()

    async def _write(self, send: Send, chunk: bytes, *, last: bool = False) -> None:
        async with self._writing:
            if self._finished:  # A keepalive that was due just then outruns its cancellation.
                return
            self._finished = last
            for start in range(0, len(chunk) or 1, _PIECE):
                self._blocked_since = time.monotonic()
                piece = chunk[start : start + _PIECE]
                await send({"type": "http.response.body", "body": piece, "more_body": not last})
            self._blocked_since = None

    async def _keep_alive(self, send: Send) -> None:
        while True:
            await anyio.sleep(self._settings.keepalive_interval)
            await self._write(send, b": keepalive\n\n")

    async def _end_on_disconnect(self, receive: Receive, stream: anyio.CancelScope) -> None:
        while (await receive())["type"] != "http.disconnect":
            pass
        stream.cancel()

    async def _end_when_due(self, stream: anyio.CancelScope) -> None:
        await self.until()
        self._note_drop("access ended")
        stream.cancel()

    async def _end_on_stall(self, stream: anyio.CancelScope) -> None:
        patience = self._settings.stall_timeout
        while not stream.cancel_called:
            await anyio.sleep(patience / 4)
            since = self._blocked_since
            if since is not None and time.monotonic() - since > patience and self._behind():
                self._note_drop("stalled")
                stream.cancel()

    def _note_drop(self, cause: str) -> None:
        self._subscribers.metrics.dropped_subscribers.inc()
        report("subscriber dropped", cause=cause)
