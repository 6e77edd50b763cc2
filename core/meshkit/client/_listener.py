"""One SSE stream, kept going from its last cursor across any number of connections."""

from collections.abc import Awaitable, Callable
from contextlib import aclosing
from types import UnionType
from typing import Generic, TypeVar

import anyio
import httpx
from httpx_sse import EventSource, SSEError

from meshkit._base.tasks import Signal
from meshkit.client._errors import describe, invalid_reply
from meshkit.client._http import Backoff, Busy, Http, Query, decoder

T = TypeVar("T")
IsOver = Callable[[], Awaitable[bool]]

SILENCE = 50.0
LINGER = 10.0
_READ_AHEAD = 1024 * 1024
_STEADY = 5.0


class Listener(Generic[T]):
    """A task reads ahead, so that cancelling `read` neither loses a frame nor costs the connection.

    Nobody has to close it: left unread for a while it hangs up, and the next `read` resumes.
    `is_over` is asked when the host ends the stream, which a host that is restarting does too.
    """

    def __init__(
        self,
        http: Http,
        path: str,
        shape: type[T] | UnionType,
        *,
        query: Query | None = None,
        after: str | None = None,
        is_over: IsOver | None = None,
    ) -> None:
        self._http = http
        self._path = path
        self._query = query or {}
        self._decode: Callable[[str], T] = decoder(shape)
        self._after = self._cursor = after
        self._is_over = is_over
        self._frames: list[T] = []
        self._size = 0
        self._ended = False
        self._error: Exception | None = None
        self._task: anyio.CancelScope | None = None
        self._changed = Signal()
        self._left_at: float | None = None
        self._away_since: float | None = None

    async def read(self) -> list[T] | None:
        """The frames that have arrived, or None at the end. After an error, it may try again."""
        self._left_at = None
        try:
            while not (self._frames or self._ended):
                if error := self._error:
                    self._error = None
                    raise error
                self._task = self._task or self._http.start(self._run)
                await self._changed.wait()
        finally:
            self._left_at = anyio.current_time()
        frames, self._frames, self._size = self._frames, [], 0
        self._changed.notify()
        return frames or None

    def close(self) -> None:
        self._ended = True
        if self._task:
            self._task.cancel()

    def _accept(self, frame: T) -> None:
        self._frames.append(frame)

    async def _run(self) -> None:
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._hang_up_when_left, tasks.cancel_scope)
                try:
                    await self._reconnect_until_over()
                    self._ended = True
                except Exception as exc:
                    self._error = exc
                tasks.cancel_scope.cancel()
        finally:
            self._task = None
            self._changed.notify()

    async def _hang_up_when_left(self, scope: anyio.CancelScope) -> None:
        while self._left_at is None or anyio.current_time() < self._left_at + LINGER:
            await anyio.sleep(LINGER / 2)
        scope.cancel()

    async def _reconnect_until_over(self) -> None:
        backoff, was_over = Backoff(), False
        self._away_since = None
        while True:
            cursor, began = self._cursor, anyio.current_time()
            try:
                await self._listen()
                over = self._is_over is not None and await self._is_over()
                # More may have come between the stream's end and the answer, so look once more.
                if over and was_over and cursor == self._cursor:
                    return
                was_over = over
            except (httpx.RequestError, Busy) as exc:
                self._away_since = self._away_since or anyio.current_time()
                self._http.check_patience(self._away_since, exc)
            if cursor != self._cursor or anyio.current_time() > began + _STEADY:
                backoff = Backoff()
            await backoff.pause()

    async def _listen(self) -> None:
        # The caller's cursor may be any text, which a query can carry and a header can't.
        query = {**self._query, "after": self._after}
        headers = {"accept": "text/event-stream"}
        if self._cursor and self._cursor != self._after:
            headers["last-event-id"] = self._cursor
        async with self._http.open("GET", self._path, query, headers, silence=SILENCE) as response:
            self._away_since = None
            try:
                async with aclosing(EventSource(response).aiter_sse()) as records:
                    async for record in records:
                        if record.data:
                            self._accept(self._decode(record.data))
                            self._cursor = record.id or self._cursor
                            self._size += len(record.data)
                            self._changed.notify()
                        while self._frames and self._size > _READ_AHEAD:
                            await self._changed.wait()
            except (SSEError, ValueError) as exc:
                raise invalid_reply(response, describe(exc)) from None
