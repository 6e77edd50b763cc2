"""Lets a plain function wait without holding up the event loop.

Rules, a runtime's listener, the journal and a plugin's records are plain calls, and all wait for a
database. So each task of the host runs in a fiber, a greenlet of its own, as under SQLAlchemy's
asyncio. A wait there pauses that task alone. Outside a fiber, as in a command, it simply blocks.

Two things stay as they would be if the wait did block:

- No cancellation lands in a pause. It comes at the task's next `await`.
- The tasks of one `lane` never see each other between two awaits. The core relies on that, so each
  runtime has a lane, which also keeps its reports in order.
"""

import asyncio
import time
import types
from collections import deque
from collections.abc import Awaitable, Callable, Coroutine, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any, NamedTuple, TypeVar
from weakref import WeakValueDictionary

import anyio
from greenlet import getcurrent, greenlet

T = TypeVar("T")
_threads = ThreadPoolExecutor(32, thread_name_prefix="meshkit store")
_starts_fibers = ContextVar("starts_fibers", default=False)


class Pause(asyncio.Future[T]):
    """What a fiber waits for. Nothing cuts that wait short, so something must settle it."""

    def cancel(self, msg: object = None) -> bool:
        return False  # The task is then cancelled as it wakes, which `_drive` puts off.

    def wait(self) -> T:
        fiber = getcurrent()
        assert isinstance(fiber, _Fiber)
        fiber.parent.switch(self)
        return self.result()


class Line:
    """Lets so many fibers in at a time, in the order in which they came."""

    def __init__(self, room: int = 1) -> None:
        self._room = room
        self._waiting: deque[Pause[None]] = deque()

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Pause until there is room, for a transaction: the block may not await or change lane."""
        if not isinstance(fiber := getcurrent(), _Fiber):
            yield
            return
        self.enter()
        fiber.turns += 1
        try:
            yield
        finally:
            fiber.turns -= 1
            self.leave()

    def enter(self) -> None:
        if self._room:
            self._room -= 1
        else:
            self._waiting.append(admitted := Pause[None]())
            admitted.wait()

    def leave(self) -> None:
        if self._waiting:
            self._waiting.popleft().set_result(None)
        else:
            self._room += 1

    def turn_away(self, error: Exception) -> None:
        """Raise the error in all who are waiting."""
        while self._waiting and in_fiber():
            self._waiting.popleft().set_exception(error)


_lane: ContextVar[Line | None] = ContextVar("lane", default=None)
_lanes: WeakValueDictionary[tuple[object, str], Line] = WeakValueDictionary()


@contextmanager
def lane(name: str) -> Iterator[None]:
    """Run the block, and the tasks that it starts, in a lane. Entering and leaving may pause.

    While one task of a lane is paused, no other of that lane runs. A task is in one lane at a time.
    """
    outer = _lane.get()
    join_lane(name)
    try:
        yield
    finally:
        _move_to(outer)


def join_lane(name: str | None) -> None:
    """Run the rest of this task in a lane, or in none."""
    loop = asyncio.get_running_loop()
    _move_to(None if name is None else _lanes.setdefault((loop, name), Line()))


def _move_to(new: Line | None) -> None:
    if isinstance(fiber := getcurrent(), _Fiber):
        if fiber.turns and new is not fiber.lane:
            raise RuntimeError("enter a lane before a transaction, and never inside one")
        _lane.set(new)
        fiber.hold(new)


def in_fiber() -> bool:
    return isinstance(getcurrent(), _Fiber)


def end_of_step() -> asyncio.Future[None]:
    """Return a future that is done once this fiber next awaits, or ends."""
    fiber = getcurrent()
    assert isinstance(fiber, _Fiber)
    fiber.step = fiber.step or asyncio.get_running_loop().create_future()
    return fiber.step


def pause(seconds: float) -> None:
    if not in_fiber():
        time.sleep(seconds)
        return
    over = Pause[None]()
    over.get_loop().call_later(seconds, over.set_result, None)
    over.wait()


def off_the_loop(call: Callable[[], T]) -> T:
    """Make a call that blocks, in a thread if this is a fiber."""
    if not in_fiber():
        return call()
    over = Pause[None]()
    wake = partial(over.get_loop().call_soon_threadsafe, over.set_result, None)
    (outcome := _threads.submit(call)).add_done_callback(lambda _: wake())
    over.wait()
    return outcome.result()


async def as_fiber(work: Awaitable[T]) -> T:
    """Await the work in a fiber. Every task that it starts, at any remove, gets one too."""
    if in_fiber():
        return await work
    loop = asyncio.get_running_loop()
    if not isinstance(factory := loop.get_task_factory(), _TaskFactory):
        loop.set_task_factory(_TaskFactory(factory))
    before = _starts_fibers.get()
    _starts_fibers.set(True)
    try:
        result: T = await _drive(work.__await__())
        return result
    finally:
        _starts_fibers.set(before)


class _TaskFactory(NamedTuple):
    """Leaves alone the tasks of an application that the host is mounted in."""

    earlier: Any

    def __call__(self, loop: asyncio.AbstractEventLoop, work: Any, /, **options: Any) -> Any:
        run = _in_new_fiber(work) if _starts_fibers.get() else work
        if self.earlier:
            task = self.earlier(loop, run, **options)
        else:
            task = asyncio.Task(run, loop=loop, **options)
        if run is not work:
            task.add_done_callback(lambda _: work.close())  # It may be cancelled before it begins.
        return task


async def _in_new_fiber(work: Coroutine[Any, Any, Any]) -> Any:
    return await _drive(work.__await__())


class _Fiber(greenlet):  # type: ignore[misc]
    """Runs a coroutine from each await to the next, and holds its lane meanwhile."""

    def __init__(self, work: Generator[Any, None, Any]) -> None:
        super().__init__()
        self.gr_context = getcurrent().gr_context
        self.lane: Line | None = None
        self.turns = 0
        self.step: asyncio.Future[None] | None = None
        self._work = work

    def run(self, error: BaseException | None) -> Any:
        while True:
            self.hold(_lane.get())
            try:
                awaited = self._work.send(None) if error is None else self._work.throw(error)
                while self.turns:
                    awaited = self._work.throw(RuntimeError("don't await inside a transaction"))
            except StopIteration as stop:
                return stop.value
            finally:
                self.hold(None)
                if self.step:
                    self.step.set_result(None)
                    self.step = None
            assert self.parent is not None
            error = self.parent.switch(awaited)

    def hold(self, new: Line | None) -> None:
        if new is not self.lane:
            if self.lane:
                self.lane.leave()
            self.lane = None
            if new:
                new.enter()
            self.lane = new


@types.coroutine
def _drive(work: Generator[Any, None, Any]) -> Generator[Any, None, Any]:
    """Stand between a task and its coroutine: pass each await on, and sit out each pause."""
    fiber, error = _Fiber(work), None
    while True:
        cancellation = None
        try:
            fiber.parent = getcurrent()
            awaited, error = fiber.switch(error), None
            while type(awaited) is Pause:
                cancellation = (yield from _sit_out(awaited)) or cancellation
                fiber.parent = getcurrent()
                awaited = fiber.switch()
        finally:
            if cancellation and (task := asyncio.current_task()):
                task.uncancel()
                task.cancel(*cancellation.args[:1])
        if fiber.dead:
            return awaited
        try:
            yield awaited
        except GeneratorExit:
            work.close()
            raise
        except BaseException as exc:
            error = exc


def _sit_out(paused: Pause[Any]) -> Generator[Any, None, asyncio.CancelledError | None]:
    """Wait until the pause is over, and return any cancellation that no shield holds off."""
    with anyio.CancelScope(shield=True):
        try:
            yield from paused
        except asyncio.CancelledError as exc:
            return exc
        except Exception:
            pass  # It is the fiber's to raise.
    return None
