"""Calling a function of the caller's, plain or async, so that its faults stay its own."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable
from typing import TypeVar, TypeVarTuple

import anyio
import anyio.to_thread

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")


class CallbackFailed(Exception):
    """The function raised the error that is this one's `__cause__`."""


async def call_back(
    function: Callable[[*Arguments], T | Awaitable[T]], *arguments: *Arguments
) -> T:
    """Return the function's result. A plain one runs in a thread, which a cancellation abandons."""
    try:
        if inspect.iscoroutinefunction(function):
            result: T | Awaitable[T] = function(*arguments)
        else:
            # It may wait for a person, so it takes none of the threads that other work shares.
            result = await anyio.to_thread.run_sync(
                function, *arguments, abandon_on_cancel=True, limiter=anyio.CapacityLimiter(1)
            )
        return await result if inspect.isawaitable(result) else result
    except (Exception, SystemExit, asyncio.CancelledError) as exc:
        if isinstance(exc, asyncio.CancelledError) and _being_cancelled():
            raise
        raise CallbackFailed from exc


def _being_cancelled() -> bool:
    """False if the function only awaited something that was cancelled."""
    task = asyncio.current_task()
    return task is None or task.cancelling() > 0
