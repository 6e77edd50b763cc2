"""Nobody waits for ever, whatever the order in which things happen."""

import asyncio
import sys
import threading

import anyio
import pytest

import meshkit as mk
from meshkit._journal.epoch import Epoch
from meshkit._journal.sqlite import SqliteJournal
from meshkit._runner import lifetime
from meshkit._runner.options import prepare_launch
from meshkit.hosting import Listener, ProviderProcess
from tests.core.toy import END, TOY, ToyDriver, adapter_with, script

ASK = {"ask": "c1", "command": "rm x"}
PATIENCE = 20


class Announcing(ToyDriver):
    """Its turns start when the program says so."""

    def send(self, text):
        yield mk.Write({"prompt": text})

    def receive(self, frame):
        match frame:
            case {"begin": whose}:
                yield mk.ConversationOpened("conversation")
                yield mk.TurnStarted(unprompted=whose == "own")
            case {"taken": _}:
                yield mk.Reply("prompt")
            case _:
                yield from super().receive(frame)


class Acknowledging(Announcing):
    def send(self, text):
        yield mk.Request("prompt", {"prompt": text})


@pytest.fixture
def hurry(monkeypatch):
    """Wait less for a prompt to be taken, but as long as ever for the start."""
    watch = lifetime.until_a_prompt_is_ignored
    monkeypatch.setattr(lifetime, watch.__name__, lambda *watched: watch(*watched[:-1], 0.5))

    def shorten(agent):
        agent._process._timeout = 0.5

    return shorten


@pytest.mark.anyio
async def test_a_turn_that_never_starts_ends_as_an_error(tmp_path, hurry):
    async with mk.connect(adapter_with(Announcing), cwd=tmp_path) as agent:
        hurry(agent)
        turns = [await agent.send(script()), await agent.send(script())]
        with anyio.fail_after(PATIENCE):
            assert [(await turn.wait()).outcome for turn in turns] == ["error", "error"]
        assert "didn't start the turn" in turns[0].error


@pytest.mark.anyio
async def test_a_late_answer_to_a_timed_out_prompt_never_goes_to_the_next(tmp_path, hurry):
    async with mk.connect(adapter_with(Acknowledging), cwd=tmp_path) as agent:
        hurry(agent)
        with pytest.raises(mk.ProviderTimeout):
            await agent.send(script("read()", {"begin": "asked"}, {"say": "old", "id": "m"}, END))
        with pytest.raises(mk.ProviderTimeout):
            await agent.send(script())


@pytest.mark.anyio
async def test_a_prompt_overtaken_by_the_providers_own_turn_queues_behind_it(tmp_path):
    own = [{"begin": "own"}, "read()", END]
    answer = [{"taken": 1}, {"begin": "asked", "say": "mine", "id": "m"}, END]
    async with mk.connect(adapter_with(Acknowledging), cwd=tmp_path, timeout=PATIENCE) as agent:
        turn = await agent.send(script(*own, *answer))
        await agent.interrupt()
        assert (await turn.wait()).text == "mine"


@pytest.mark.anyio
async def test_the_frame_that_opens_a_turn_has_its_events_inside_it(tmp_path):
    async with mk.connect(adapter_with(Announcing), cwd=tmp_path) as agent:
        turn = await agent.send(script({"begin": "asked", "say": "first", "id": "m"}, END))
        assert (await turn.wait()).text == "first"


def in_a_thread(work):
    """A deadlock behind a shield can't be cancelled, so it is left in a thread."""
    results = []
    thread = threading.Thread(target=lambda: results.append(work()), daemon=True)
    thread.start()
    thread.join(PATIENCE)
    assert results
    return results[0]


@pytest.mark.parametrize("backend", ["asyncio", "trio"])
def test_an_approval_callback_may_stop_the_agent(tmp_path, backend):
    async def main():
        async def stop(_):
            await agent.stop()
            return True

        async with mk.connect(TOY, cwd=tmp_path, approvals=stop) as agent:
            turn = await agent.send(script(ASK, "read()", {"end": "aborted"}))
            return [event.approval async for event in turn if event.approval]

    assert in_a_thread(lambda: anyio.run(main, backend=backend)) == ["cancelled"]


async def await_something_cancelled(_):
    future = asyncio.get_running_loop().create_future()
    future.cancel()
    await future


@pytest.mark.parametrize("callback", [lambda _: sys.exit(), await_something_cancelled])
def test_a_callback_that_leaves_by_any_route_denies(tmp_path, callback):
    def main():
        with mk.connect_sync(TOY, cwd=tmp_path, approvals=callback) as agent:
            return [e.approval for e in agent.send(script(ASK, "read()", END)) if e.approval]

    assert in_a_thread(main) == ["denied"]


def test_a_stop_that_is_cancelled_still_stops(tmp_path):
    async def main():
        async with mk.connect(TOY, cwd=tmp_path) as agent:
            turn = await agent.send(script("time.sleep(600)"))
            stopping = asyncio.create_task(agent.stop())
            await asyncio.sleep(0)
            stopping.cancel()
            return (await turn.wait()).outcome

    assert in_a_thread(lambda: asyncio.run(main())) == "aborted"


def test_an_approval_whose_input_is_not_json_is_still_asked(tmp_path):
    class Careless(ToyDriver):
        def receive(self, frame):
            if "ask" in frame:
                yield mk.AskApproval("c1", "rm x", input=object())
                yield mk.TurnEnded()

    def main():
        with mk.connect_sync(adapter_with(Careless), cwd=tmp_path) as agent:
            return [event.tool.input for event in agent.send(script(ASK)) if event.tool]

    assert in_a_thread(main) == ["rm x"]


def test_a_blocking_turn_can_be_read_after_the_block_inside_an_event_loop(tmp_path):
    async def notebook_cell():
        with mk.connect_sync(TOY, cwd=tmp_path) as agent:
            turn = agent.send(script("read()", {"end": "aborted"}))
        return turn.wait().outcome

    assert asyncio.run(notebook_cell()) == "aborted"


def test_a_reader_in_another_thread_outlasts_a_block_left_by_ctrl_c(tmp_path):
    with pytest.raises(KeyboardInterrupt), mk.connect_sync(TOY, cwd=tmp_path) as agent:
        waiting, results = threading.Event(), []

        async def read_slowly():
            if not waiting.is_set():
                waiting.set()
                await anyio.sleep_forever()
            return "read"

        reader = threading.Thread(target=lambda: results.append(agent._loop.run(read_slowly)))
        reader.start()
        waiting.wait(PATIENCE)
        raise KeyboardInterrupt
    reader.join(PATIENCE)
    assert results == ["read"]


@pytest.mark.parametrize(
    "option", [{"timeout": "60"}, {"timeout": 0}, {"approval_timeout": "1"}, {"approvals": "yes"}]
)
def test_a_bad_option_is_refused_and_leaves_no_journal(tmp_path, monkeypatch, option):
    monkeypatch.setenv("MONAD_HOME", str(tmp_path / "home"))
    with pytest.raises(mk.InvalidOption, match=min(option)), mk.connect_sync(TOY, **option):
        pass
    assert not list(tmp_path.rglob("*.db"))


@pytest.mark.anyio
async def test_two_tasks_may_share_one_turn(tmp_path):
    seen = []

    async def read():
        seen.extend([event.kind async for event in turn])

    async with mk.connect(TOY, cwd=tmp_path) as agent, anyio.create_task_group() as tasks:
        turn = await agent.send(script("read()", {"say": "hi", "id": "m"}, END))
        tasks.start_soon(read)
        tasks.start_soon(read)
        await agent.interrupt()
    assert sorted(seen) == ["assistant-message", "turn-end", "turn-start"]


@pytest.mark.anyio
async def test_a_runtime_stopped_before_its_start_ends_once(tmp_path):
    heard = []
    launch, epoch = prepare_launch(TOY, cwd=tmp_path), Epoch(SqliteJournal(), "epoch")
    listener = Listener()
    listener.ended = lambda: heard.append("ended")
    runtime = ProviderProcess(TOY, launch, epoch, listener=listener)
    await runtime.stop()
    with pytest.raises(mk.NotRunning):
        await runtime.start()
    await anyio.wait_all_tasks_blocked()
    assert len(heard) == 1
