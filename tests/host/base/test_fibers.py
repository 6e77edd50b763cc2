import asyncio
import gc

import anyio
import pytest

from meshkit_host._base.fibers import Line, Pause, as_fiber, in_fiber, lane

pytestmark = pytest.mark.anyio


async def start(work):
    """Start it in a fiber, and let it run until it waits."""
    task = asyncio.create_task(as_fiber(work))
    await settle()
    return task


async def settle():
    for _ in range(20):
        await asyncio.sleep(0)


async def test_a_pause_holds_up_its_own_lane_alone_and_the_lane_keeps_its_order():
    reply, seen = Pause(), []

    async def note(name, in_lane, future=None):
        with lane(in_lane):
            seen.append((name, future and future.wait()))

    names = [("first", "a", reply), ("second", "a"), ("other", "b"), ("third", "a")]
    tasks = [await start(note(*arguments)) for arguments in names]
    assert seen == [("other", None)]
    reply.set_result(7)
    await asyncio.gather(*tasks)
    assert seen[1:] == [("first", 7), ("second", None), ("third", None)]


async def test_a_task_keeps_to_the_lane_that_it_was_started_in():
    woken, reply, seen = asyncio.Event(), Pause(), []

    async def child():
        await woken.wait()
        seen.append("child")

    async def parent():
        with lane("a"):
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(child)
                await settle()
                woken.set()
                reply.wait()
                seen.append("parent")

    task = await start(parent())
    await woken.wait()
    await settle()
    reply.set_result(None)
    await task
    assert seen == ["parent", "child"]


@pytest.mark.parametrize("by", ["asyncio", "anyio"])
async def test_a_cancellation_in_a_pause_comes_at_the_next_await(by):
    reply, scope, seen = Pause(), anyio.CancelScope(), []

    async def work():
        with scope:
            seen.append(reply.wait())
            await anyio.sleep_forever()

    task = await start(work())
    (task if by == "asyncio" else scope).cancel()
    await settle()
    assert not task.done()
    reply.set_result("committed")
    await asyncio.wait([task])
    assert seen == ["committed"]
    assert task.cancelled() if by == "asyncio" else scope.cancelled_caught


async def test_those_turned_away_leave_the_line_usable():
    line, reply = Line(), Pause()

    async def take(future=None):
        with line.turn():
            if future:
                line.turn_away(future.wait())

    first, second = await start(take(reply)), await start(take())
    reply.set_result(OSError("stuck"))
    with pytest.raises(OSError, match="stuck"):
        await second
    await first
    await as_fiber(take())


async def test_what_could_deadlock_a_turn_is_refused():
    async def awaits():
        with Line().turn():
            await asyncio.sleep(0)

    async def changes_lane():
        with Line().turn(), lane("a"):
            pass

    for work in (awaits, changes_lane):
        with pytest.raises(RuntimeError, match="transaction"):
            await as_fiber(work())


async def test_only_the_hosts_own_tasks_get_a_fiber(recwarn):
    async def look():
        return in_fiber()

    async def look_in_a_task():
        asyncio.create_task(look()).cancel()
        return await asyncio.create_task(look())

    assert await as_fiber(look_in_a_task())
    assert not await look_in_a_task()
    gc.collect()
    assert not recwarn.list
