"""Background tasks of the host. None of them may die unseen."""

import asyncio
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from typing import Any

import anyio

from meshkit import JournalError, MeshkitError
from meshkit_host._base.errors import StoreError
from meshkit_host._base.logs import log

_GIVE_WAY_SECONDS = 0.002
"""A frame takes several turns of the event loop, so one turn between two steps would be too few."""
_running: set[asyncio.Task[None]] = set()


def start_task(
    work: Callable[[], Coroutine[Any, Any, None]],
    *,
    on_failure: Callable[[MeshkitError], None] | None = None,
) -> None:
    """Run `work` in a task of its own. An error that escapes goes to `on_failure`, or the log."""

    async def run() -> None:
        try:
            await work()
        except Exception as exc:
            if on_failure is None:
                log.exception("a background task failed")
            else:
                on_failure(as_meshkit_error(exc))

    task = asyncio.get_running_loop().create_task(run())
    _running.add(task)
    task.add_done_callback(_running.discard)


async def run_within(
    work: Callable[[], Coroutine[Any, Any, None]], scope: anyio.CancelScope, ended: anyio.Event
) -> None:
    """Run work that another task may cancel, and then wait for."""
    try:
        with scope:
            await work()
    finally:
        ended.set()


async def give_way() -> None:
    """Let all that is waiting go first, between two steps of long work."""
    await anyio.sleep(_GIVE_WAY_SECONDS)


@contextmanager
def tried_again(what: str) -> Iterator[None]:
    """Guard one round of work that its loop repeats, so that no error ends the loop."""
    try:
        yield
    except (StoreError, JournalError):
        pass  # The database is away or full, which its users are told.
    except Exception:
        log.exception("%s failed, and will be tried again", what)


def as_meshkit_error(exc: Exception) -> MeshkitError:
    """Return the error to show for `exc`. An unexpected one may quote secrets, so is logged."""
    if isinstance(exc, MeshkitError):
        return exc
    log.error("the host failed", exc_info=exc)
    return MeshkitError("the host failed; look in its log")


class Wakeup:
    """Wakes whoever is waiting now, any number of times."""

    def __init__(self) -> None:
        self._event = asyncio.Event()

    async def wait(self) -> None:
        await self._event.wait()

    def notify(self) -> None:
        self._event.set()
        self._event.clear()
