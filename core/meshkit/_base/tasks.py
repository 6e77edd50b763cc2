"""Tasks that belong to no task group, and a way to wake them."""

import asyncio
import contextvars
import importlib
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any

import anyio

_running: set[asyncio.Task[None]] = set()


def running_asyncio_loop() -> asyncio.AbstractEventLoop | None:
    """None on trio."""
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None


def detach(work: Callable[[], Coroutine[Any, Any, None]]) -> None:
    """Run `work`, which must not raise, until it ends or its event loop does.

    A task group around the caller's code would wrap its exceptions in groups, and could only be
    left by the task that entered it.
    """
    if (loop := running_asyncio_loop()) is None:
        trio = importlib.import_module("trio")
        trio.lowlevel.spawn_system_task(work, context=contextvars.copy_context())
    else:
        task = loop.create_task(work())
        _running.add(task)
        task.add_done_callback(_running.discard)


class Signal:
    """Wakes whoever is waiting, any number of times."""

    def __init__(self) -> None:
        self._event: anyio.Event | None = None
        self._futures: dict[asyncio.Future[None], None] = {}

    async def wait(self) -> None:
        if (loop := running_asyncio_loop()) is None:
            self._event = self._event or anyio.Event()
            return await self._event.wait()
        # Every frame wakes its readers this way, and an event costs several times as much.
        self._futures[woken := loop.create_future()] = None
        try:
            await woken
        finally:
            del self._futures[woken]

    def notify(self) -> None:
        for woken in self._futures:
            if not woken.done():
                woken.set_result(None)
        if self._event is not None:
            self._event.set()
            self._event = None


class NamedTasks:
    """Detached tasks, each of which can be cancelled by its name. None of them may raise."""

    def __init__(self) -> None:
        self._scopes: dict[str, anyio.CancelScope | None] = {}

    def __contains__(self, name: str) -> bool:
        return name in self._scopes

    def start(self, name: str, work: Callable[[], Awaitable[None]]) -> None:
        async def run() -> None:
            if name in self._scopes:
                with anyio.CancelScope() as self._scopes[name]:
                    await work()

        # This may run in a callback of the event loop, where anyio can't make a scope.
        self._scopes[name] = None
        detach(run)

    def cancel(self, name: str) -> None:
        if scope := self._scopes.pop(name, None):
            scope.cancel()

    def cancel_all(self) -> None:
        for name in list(self._scopes):
            self.cancel(name)


def first_cause(exc: BaseException) -> BaseException:
    """Return the first exception inside any task groups' wrappers."""
    while isinstance(exc, BaseExceptionGroup):
        exc = exc.exceptions[0]
    return exc
