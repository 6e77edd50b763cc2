"""Starting a task that belongs to no task group."""

import asyncio
import contextvars
import importlib
from collections.abc import Callable, Coroutine
from typing import Any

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
