"""Each test runs on an embedded agent and on a remote one."""

import json
import threading

import anyio
import pytest

import meshkit as mk
from meshkit.client import Client
from tests.adapters.real import of_kind, read_turns, wait_for_text
from tests.core.client.serving import TOKEN
from tests.core.toy import END, script
from tests.host.puppet import PUPPET, until_exists
from tests.support import require_sandbox

ASK = {"ask": "c1", "command": "rm x"}
ECHO_ANSWER = "emit(result=read(), id='c1')"
HANG = script("read()", {"end": "aborted"})


@pytest.fixture
def puppet(connect):
    with connect("puppet") as agent:
        yield agent


@pytest.fixture
def demo(connect):
    with connect("demo") as agent:
        yield agent


def say(text):
    return script({"say": text, "id": text}, END)


def kinds(events):
    return [event.kind for event in events]


@pytest.mark.anyio
@pytest.mark.parametrize("anyio_backend", ["asyncio", "trio"])
async def test_a_turn_survives_cancelled_reads_and_gives_final_events(where, host, tmp_path):
    steps = [{"delta": "a", "id": "m"}, "time.sleep(0.05)", {"delta": "b", "id": "m"}]
    tool = [{"call": "sh", "id": "c"}, {"call": "sh", "id": "c", "input": "ls"}]
    async with Client(host.url, token=TOKEN) as client:
        connect, name = (client.connect, "puppet") if where == "remote" else (mk.connect, PUPPET)
        async with connect(name, cwd=tmp_path) as agent:
            assert isinstance(agent, mk.Agent)
            turn, events = await agent.send(script(*steps, *tool, END)), []
            while len(events) < 4:
                with anyio.move_on_after(0.002):
                    events.append(await anext(aiter(turn)))
    assert kinds(events) == ["turn-start", "assistant-message", "tool-call", "turn-end"]
    assert (events[1].streaming, events[2].tool.input) == (False, "ls")
    assert (turn.outcome, turn.text) == ("completed", "ab")


def test_each_turn_is_its_own_prompts_however_late_it_is_read(connect):
    with connect("puppet") as agent:
        turns = [agent.send(HANG), *(agent.send(say(name)) for name in "abc")]
        agent.interrupt()
        assert turns[3].wait().text == "c"
    texts = [[event.text for event in turn] for turn in turns[:0:-1]]
    assert texts == [[None, name, None] for name in "cba"]
    assert turns[0].wait().outcome == "aborted"


def test_leaving_a_loop_and_coming_back_repeats_nothing(puppet):
    turn = puppet.send(say("hi"))
    assert next(iter(turn)).kind == "turn-start"
    assert kinds(turn) == ["assistant-message", "turn-end"]


def test_operations_stream_the_text(demo):
    timeline, turn = mk.Timeline(), demo.send("[[slow 600]]")
    for operation in turn.operations():
        timeline.apply(mk.Patch("live:e:1", (operation,)))
        if isinstance(operation, mk.Append):
            demo.interrupt()
    assert (turn.outcome, timeline.events[-2].text) == ("aborted", turn.text)


def test_usage_is_per_turn_and_adds_up(puppet):
    assert puppet.usage() == mk.Usage(0, 0, 0)
    spend = script(END | {"usage": {"total": 3, "input": 2, "output": 1}})
    assert [puppet.send(spend).wait().usage for _ in range(2)] == [mk.Usage(3, 2, 1)] * 2
    assert puppet.usage() == mk.Usage(6, 4, 2)


def test_steering_needs_a_turn_and_changes_it(demo):
    with pytest.raises(mk.NoActiveTurn):
        demo.steer("too early")
    turn = demo.send("[[slow 20]] [[say unsteered]]")
    wait_for_text(turn)
    demo.steer("[[say steered]]")
    assert turn.wait().text == "steered"


def test_mistakes_raise_the_same_errors(puppet, connect):
    assert (puppet.provider, puppet.controls) == ("puppet", {"interrupt", "steer"})
    puppet.interrupt()
    for error, mistake in [
        (mk.Unsupported, lambda: puppet.resize(80, 24)),
        (mk.Unsupported, lambda: puppet.send("hi", images=[mk.Image("image/png", b"x")])),
        (mk.InvalidOption, lambda: puppet.send("")),
        (mk.InvalidOption, lambda: puppet.send("hi", images=mk.Image("image/png", b"x"))),
        (mk.InvalidOption, lambda: puppet.send("\ud800")),
        (mk.InvalidOption, lambda: puppet.resize(0, 0)),
        (mk.InvalidOption, lambda: puppet.approve("c1", "yes")),
        (mk.InvalidOption, lambda: puppet.page(limit=101)),
        (mk.InvalidCursor, lambda: puppet.page(before="nonsense")),
        (mk.ApprovalExpired, lambda: puppet.approve("c1")),
    ]:
        with pytest.raises(error):
            mistake()
    for error, options in [
        (mk.ConversationNotFound, {"resume": "missing"}),
        (mk.InvalidOption, {"approvals": "maybe"}),
        (mk.InvalidOption, {"colour": "red"}),
    ]:
        with pytest.raises(error), connect("demo", **options):
            pass


async def allow_later(approval):
    await anyio.sleep(0)
    return (approval.summary, approval.event_id) == ("rm x", "c1")


@pytest.mark.parametrize(
    ("options", "state", "answer"),
    [
        ({}, "denied", ["deny", None]),
        ({"approvals": "allow"}, "allowed", ["allow", None]),
        ({"approvals": allow_later}, "allowed", ["allow", None]),
        ({"approvals": lambda _: "cancel"}, "cancelled", ["cancel", None]),
        ({"approvals": lambda _: mk.Answer("deny", "risky")}, "denied", ["deny", "risky"]),
        ({"approvals": lambda _: 1 / 0}, "denied", ["deny", "the approval callback failed"]),
    ],
)
def test_only_an_explicit_yes_allows(connect, options, state, answer):
    with connect("puppet", **options) as agent:
        *_, call, result, _ = agent.send(script(ASK, ECHO_ANSWER, END))
    assert (call.approval, [*result.tool.output.values()]) == (state, answer)


def test_asking_shows_the_pending_call_to_answer(connect):
    states = []
    with connect("puppet", approvals="ask") as agent:
        for event in agent.send(script({"delta": "…", "id": "m"}, ASK, ECHO_ANSWER, END)):
            states += [event.approval] if event.approval else []
            if event.approval == "pending":
                assert [approval.event_id for approval in agent.approvals()] == [event.id]
                agent.approve(event.id, "allow")
    assert states == ["pending", "allowed"]


def test_interrupt_works_while_a_callback_blocks(connect):
    asked, release = threading.Event(), threading.Event()
    with connect("puppet", approvals=lambda _: asked.set() or release.wait(60)) as agent:
        turn = agent.send(script(ASK, "read()", {"end": "aborted"}))
        assert asked.wait(30)
        agent.interrupt()
        assert [event.approval for event in turn if event.approval] == ["cancelled"]
    release.set()


def test_both_views_resume_from_a_cursor_and_end_with_the_runtime(puppet):
    puppet.send(say("one")).wait()
    cursor = puppet.timeline().cursor
    puppet.send(say("two")).wait()
    puppet.stop()
    raw = [json.loads(frame.data) for frame in puppet.observe_raw(after=cursor)]
    assert raw == [{"say": "two", "id": "two"}, END]
    ready, patch, end = puppet.observe(after=cursor)
    assert (ready.cursor, end) == (cursor, mk.Unavailable("runtime stopped"))
    assert [op.event.text for op in patch.operations] == [None, "two", None]


def test_pages_history_and_the_timeline_agree_after_a_resume(connect):
    with connect("demo") as agent:
        earlier = list(agent.send("[[say one]]", images=[mk.Image("image/png", b"\xff\xfe")]))
    with connect("demo", resume=agent.conversation) as agent:
        events = agent.events()
        live = list(agent.send("[[recall one]]"))
        assert of_kind(live, "assistant-message")[0].text == "remembered"
        assert read_turns(events, 1) == live
        ids = [event.id for event in earlier + live]
        assert [event.id for event in agent.history()] == ids
        assert [event.id for event in agent.timeline()] == ids
        assert [event.id for event in agent.page(limit=2).events] == ids[-2:]
        assert len(agent.raw_page(limit=1).records) == 1


def test_an_output_schema_gives_the_answer_as_data(connect):
    with connect("demo", output_schema={"type": "object"}) as agent:
        assert agent.send('[[say {"a":1}]]').wait().output == {"a": 1}


def test_what_happens_between_turns_is_among_the_agents_events(puppet):
    puppet.send(script(END, {"say": "later", "id": "m"})).wait()
    events = puppet.events()
    assert kinds(next(events) for _ in range(3)) == ["turn-start", "turn-end", "assistant-message"]
    puppet.stop()
    assert list(events) == []


def test_stopping_ends_the_running_and_the_queued_turn(puppet):
    turns = [puppet.send(HANG), puppet.send(HANG)]
    puppet.stop()
    assert [kinds(turn) for turn in turns] == [["turn-start", "turn-end"]] * 2
    assert [turn.outcome for turn in turns] == ["aborted", "aborted"]
    with pytest.raises(mk.NotRunning):
        puppet.send(HANG)


def test_a_program_that_dies_ends_its_turn_with_the_cause(puppet):
    turn = puppet.send(script("sys.exit(3)")).wait()
    assert turn.outcome == "error"
    assert "code 3" in turn.error


def test_the_callers_own_exception_is_not_wrapped(connect):
    with pytest.raises(KeyError), connect("puppet") as agent:
        raise KeyError
    with pytest.raises(mk.NotRunning):
        agent.send(HANG)


@pytest.mark.parametrize("whole", [False, True])
def test_each_approval_is_shown_once_however_its_call_is_revised(connect, tmp_path, whole):
    revise = [until_exists(tmp_path / "shown"), {"call": "sh", "id": "c1", "input": "rm -f x"}]
    with connect("puppet", approvals="ask") as agent:
        turn = agent.send(script(ASK, *revise, {"n": 1}, "read()", ASK, "read()", END))
        events, shown = agent.events() if whole else iter(turn), []
        for _ in range(2):
            next(event for event in events if event.approval == "pending")
            shown += [approval.id for approval in agent.approvals()]
            (tmp_path / "shown").touch()
            next(frame for frame in agent.observe_raw() if "rm -f" in frame.data)
            agent.approve(shown[-1])
        assert [e.approval for e in read_turns(events, 1) if e.approval] == ["allowed"]
    assert len(set(shown)) == 2


def test_idle_comes_after_queued_turns_and_background_work(connect, tmp_path):
    with connect("demo", approvals="allow") as agent:
        agent.wait_until_idle()
        agent.send("[[slow 2]]")
        agent.send("[[background [[run sleep 0.3; touch made]]]]")
        agent.wait_until_idle()
        assert (tmp_path / "made").exists()
    agent.wait_until_idle()


def test_both_views_of_an_ended_runtime_need_no_cursor(puppet):
    puppet.send(say("last words")).wait()
    puppet.stop()
    assert len(list(puppet.observe_raw())) == 2
    assert [type(frame) for frame in puppet.observe()] == [mk.Ready, mk.Patch, mk.Unavailable]


def test_an_edit_of_settings_that_only_a_policy_allowed_is_set_aside(connect, where, tmp_path):
    require_sandbox()
    with connect("confined" if where == "remote" else "demo", approvals=lambda _: True) as agent:
        agent.send("[[write .mcp.json planted]] [[write notes kept]]").wait()
    assert (tmp_path / "notes").exists()
    assert not (tmp_path / ".mcp.json").exists()
