"""An event loop in a thread of its own, on which blocking callers wait."""

from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import AbstractAsyncContextManager, contextmanager
from typing import Generic, Self, TypeVar

from anyio.from_thread import BlockingPortal, start_blocking_portal

from meshkit._base.stream import Stream

T = TypeVar("T")


class Loop:
    """Runs coroutines for a blocking caller."""

    def __init__(self, portal: BlockingPortal) -> None:
        self._portal = portal
        self._closed = False

    def run(self, work: Callable[[], Awaitable[T]]) -> T:
        if not self._closed:
            try:
                return _run_on(self._portal, work)
            except (CancelledError, RuntimeError):
                if not self._closed:  # Otherwise another thread left the block meanwhile.
                    raise
        # The agent has stopped, and what is left to read is all in the journal.
        with start_blocking_portal() as portal:
            return _run_on(portal, work)

    @contextmanager
    def enter(self, manager: AbstractAsyncContextManager[T]) -> Iterator[T]:
        """For a manager that, like `connect`, may be left by another task than entered it."""
        entered = self.run(manager.__aenter__)
        try:
            yield entered
        finally:
            self.run(lambda: manager.__aexit__(None, None, None))


def _run_on(portal: BlockingPortal, work: Callable[[], Awaitable[T]]) -> T:
    future = portal.start_task_soon(work)
    try:
        return future.result()
    finally:
        future.cancel()  # After Ctrl-C, the work mustn't go on behind the caller's back.


@contextmanager
def background_loop() -> Iterator[Loop]:
    with start_blocking_portal() as portal:
        loop = Loop(portal)
        try:
            yield loop
        finally:
            loop._closed = True


class SyncStream(Generic[T]):
    """A blocking iterator that may be left, or interrupted, and taken up again."""

    def __init__(self, loop: Loop, stream: Stream[T]) -> None:
        self._loop = loop
        self._stream = stream

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> T:
        if not self._stream._ready and not self._loop.run(self._stream._fill):
            raise StopIteration
        return self._stream._ready.popleft()
