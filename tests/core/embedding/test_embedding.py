import asyncio
import json
import threading

import anyio
import psutil
import pytest

import meshkit as mk
from tests.core.toy import END, TOY, ToyDriver, adapter_with, script

ASK = {"ask": "c1", "command": "rm x"}
ECHO_ANSWER = "emit(result=read(), id='c1')"
HANG = script("read()", {"end": "aborted"})


@pytest.fixture
def agent(tmp_path):
    with mk.connect_sync(TOY, cwd=tmp_path) as agent:
        yield agent


def kinds(events):
    return [event.kind for event in events]


@pytest.mark.anyio
@pytest.mark.parametrize("anyio_backend", ["asyncio", "trio"])
async def test_a_turn_gives_each_event_once_in_final_form(tmp_path):
    steps = [{"delta": "a", "id": "m"}, "time.sleep(0.01)", {"delta": "b", "id": "m"}]
    tool = [{"call": "sh", "id": "c"}, {"call": "sh", "id": "c", "input": "ls"}]
    async with mk.connect(TOY, cwd=tmp_path) as agent:
        turn = await agent.send(script(*steps, *tool, {"result": "ok", "id": "c"}, END))
        start, message, call, result, end = [event async for event in turn]
    assert (start.kind, message.text, message.streaming) == ("turn-start", "ab", False)
    assert (call.tool.input, result.tool.name, result.tool.call_id) == ("ls", "sh", "c")
    assert (end.reason, turn.outcome, turn.text) == ("completed", "completed", "ab")


def test_turns_may_be_read_late_in_any_order_and_after_the_end(tmp_path):
    with mk.connect_sync(TOY, cwd=tmp_path) as agent:
        turns = [agent.send(script({"say": name, "id": name}, END)) for name in "abc"]
        assert turns[2].wait().text == "c"
    assert [[event.text for event in turn] for turn in turns[::-1]] == [
        [None, name, None] for name in "cba"
    ]


def test_leaving_a_loop_and_coming_back_repeats_nothing(agent):
    turn = agent.send(script({"say": "hi", "id": "m"}, END))
    assert next(iter(turn)).kind == "turn-start"
    assert kinds(turn) == ["assistant-message", "turn-end"]


def test_usage_is_per_turn_and_adds_up(agent):
    spend = script(END | {"usage": {"total": 3, "input": 2, "output": 1}})
    assert [agent.send(spend).wait().usage for _ in range(2)] == [mk.Usage(3, 2, 1)] * 2
    assert agent.usage() == mk.Usage(6, 4, 2)


def test_after_an_interrupt_the_next_prompt_gets_its_own_answer(agent):
    first = agent.send(script("read()", "time.sleep(0.2)", {"end": "aborted"}))
    interrupting = threading.Thread(target=agent.interrupt)
    interrupting.start()
    second = agent.send(script({"say": "B", "id": "b"}, END))
    interrupting.join()
    assert (first.wait().outcome, second.wait().text) == ("aborted", "B")


def test_controls_and_options_that_the_provider_lacks_are_refused_by_name(agent, tmp_path):
    assert agent.controls == {"interrupt"}
    agent.interrupt()
    with pytest.raises(mk.Unsupported, match="steer"):
        agent.steer("more")
    with pytest.raises(mk.Unsupported, match="images"):
        agent.send("hi", images=[mk.Image("image/png", b"x")])
    for option in (
        {"model": "m"},
        {"resume": "r"},
        {"output_schema": {}},
        {"reasoning_effort": "x"},
    ):
        with pytest.raises(mk.Unsupported, match=min(option)), mk.connect_sync(TOY, **option):
            pass


async def allow_later(approval):
    await anyio.sleep(0)
    return approval.summary == "rm x"


@pytest.mark.parametrize(
    ("options", "state", "reason"),
    [
        ({}, "denied", None),
        ({"approvals": "allow"}, "allowed", None),
        ({"approvals": allow_later}, "allowed", None),
        ({"approvals": lambda _: mk.Answer("deny", "too risky")}, "denied", "too risky"),
        ({"approvals": lambda _: "yes"}, "denied", "the approval callback failed"),
        ({"approvals": lambda _: 1 / 0}, "denied", "the approval callback failed"),
        ({"approvals": "ask", "approval_timeout": 0.01}, "denied", "nobody answered in time"),
    ],
)
def test_only_an_explicit_yes_allows(tmp_path, options, state, reason):
    with mk.connect_sync(TOY, cwd=tmp_path, **options) as agent:
        *_, call, result, _ = agent.send(script(ASK, ECHO_ANSWER, END))
    assert call.approval == state
    assert result.tool.output == {"answer": state.replace("ied", "y")[:5], "reason": reason}


def test_asking_shows_the_pending_call_even_behind_unfinished_text(tmp_path):
    states = []
    with mk.connect_sync(TOY, cwd=tmp_path, approvals="ask") as agent:
        for event in agent.send(script({"delta": "…", "id": "m"}, ASK, ECHO_ANSWER, END)):
            states += [event.approval] if event.approval else []
            if event.approval == "pending":
                assert [approval.event_id for approval in agent.approvals()] == [event.id]
                agent.approve(event.id, "allow")
        with pytest.raises(mk.ApprovalExpired):
            agent.approve("c1", "allow")
    assert states == ["pending", "allowed"]


def test_events_flow_and_interrupt_works_while_a_callback_blocks(tmp_path):
    release = threading.Event()
    prompt = script(ASK, {"delta": "still here", "id": "m"}, "read()", {"end": "aborted"})
    with mk.connect_sync(TOY, cwd=tmp_path, approvals=lambda _: release.wait(60)) as agent:
        turn = agent.send(prompt)
        assert any(op.event.text == "still here" for op in turn.operations())
        agent.interrupt()
        assert [event.approval for event in turn if event.approval] == ["cancelled"]
    release.set()


def test_both_views_resume_from_a_cursor(agent):
    frames = [{"say": "one", "id": "1"}, END, {"say": "two", "id": "2"}, END]
    agent.send(script(*frames[:2])).wait()
    cursor = agent.timeline().cursor
    agent.send(script(*frames[2:])).wait()
    agent.stop()
    assert [json.loads(frame.data) for frame in agent.observe_raw(after=cursor)] == frames[2:]
    _, patch, _ = agent.observe(after=cursor)
    assert [op.event.text for op in patch.operations] == [None, "two", None]


def test_what_happens_between_turns_is_among_the_agents_events(agent):
    agent.send(script(END, {"say": "later", "id": "m"})).wait()
    events = agent.events()
    assert kinds(next(events) for _ in range(3)) == ["turn-start", "turn-end", "assistant-message"]


def test_stopping_ends_the_running_and_the_queued_turn(agent):
    turns = [agent.send(HANG), agent.send(HANG)]
    agent.stop()
    assert [turn.wait().outcome for turn in turns] == ["aborted", "aborted"]
    with pytest.raises(mk.NotRunning):
        agent.send(HANG)


def test_the_callers_own_exception_is_not_wrapped(tmp_path):
    async def fail():
        async with mk.connect(TOY, cwd=tmp_path):
            raise KeyError

    with pytest.raises(KeyError):
        anyio.run(fail)
    with pytest.raises(KeyError), mk.connect_sync(TOY, cwd=tmp_path):
        raise KeyError


def test_many_agents_left_early_and_closed_from_other_tasks_leave_nothing(tmp_path):
    async def open_and_leave():
        connecting = mk.connect(TOY, cwd=tmp_path)
        agent = await connecting.__aenter__()
        async for _ in await agent.send(HANG):
            break
        return connecting

    async def main():
        opened = await asyncio.gather(*(open_and_leave() for _ in range(10)))
        await asyncio.gather(*(each.__aexit__(None, None, None) for each in opened))
        await asyncio.sleep(0)
        return asyncio.all_tasks()

    before = set(psutil.Process().children(recursive=True))
    assert len(asyncio.run(main())) == 1
    assert set(psutil.Process().children(recursive=True)) <= before


@pytest.mark.anyio
@pytest.mark.parametrize("delay", [0, 0.002, 0.01, 0.03, 0.1])
async def test_cancelling_at_any_moment_leaves_no_process(tmp_path, delay):
    before = set(psutil.Process().children(recursive=True))
    with anyio.move_on_after(delay):
        async with mk.connect(TOY, cwd=tmp_path) as agent:
            await (await agent.send(HANG)).wait()
    assert set(psutil.Process().children(recursive=True)) <= before


def test_approvals_work_on_a_loop_that_anyio_did_not_start(tmp_path):
    async def main():
        async with mk.connect(TOY, cwd=tmp_path, approvals="allow") as agent:
            turn = await agent.send(script(ASK, ECHO_ANSWER, END))
            return [event.approval async for event in turn if event.approval]

    assert asyncio.run(main()) == ["allowed"]


def test_turns_stay_apart_when_the_provider_reuses_an_id(tmp_path):
    interrupted = []

    class Repetitive(ToyDriver):
        def send(self, text):
            yield mk.Write({"prompt": text})
            yield mk.TurnStarted("same")

        def interrupt(self, turn):
            interrupted.append(turn)
            return super().interrupt(turn)

    with mk.connect_sync(adapter_with(Repetitive), cwd=tmp_path) as agent:
        turns = [agent.send(script(END)).wait() for _ in range(2)]
        turns.append(agent.send(HANG))
        agent.interrupt()
    names = [turn.wait().id for turn in turns]
    assert (names[0], len(set(names)), interrupted) == ("same", 3, ["same"])
    events = list(agent.events())
    assert [e.id for e in events] == [f"{name}:{end}" for name in names for end in ("start", "end")]
    assert [e.reason for e in events[1::2]] == ["completed", "completed", "aborted"]
