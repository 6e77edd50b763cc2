"""Races and oddities that the real program won't produce on demand."""

import pytest

import meshkit as mk
from tests.adapters.codex.fakes import (
    completed,
    connect,
    first,
    item,
    message,
    note,
    script,
    sent,
    started,
    tokens,
    whole_turn,
)

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize("announced", [True, False])
async def test_a_subagent_neither_ends_the_turn_nor_takes_its_controls(tmp_path, announced):
    spawn = item(
        "collabAgentToolCall", "spawn", stage="started", tool="spawnAgent", receiverThreadIds=[]
    )
    prompt = whole_turn(
        *([spawn] if announced else []),
        started("B", "child"),
        message("small", "child's", "child"),
        tokens(7, 7, "child"),
        completed("B", "child"),
        {"await": "turn/steer"},
        "reply",
        tokens(100, 100),
        message("big", "parent's"),
    )
    async with connect(tmp_path) as agent:
        turn = await agent.send(prompt)
        await first(agent.events(), lambda event: event.usage)
        await agent.steer("more")
        events = {event.id: event async for event in turn}
        assert (await agent.usage()).total == 107
    parent = "spawn" if announced else "child"
    assert [name for name, event in events.items() if event.kind == "turn-end"] == ["T:end"]
    assert (events["small"].parent_id, events["B:usage"].parent_id) == (parent, parent)
    assert (turn.text, turn.usage.total, events["B:usage"].usage.total) == ("parent's", 100, 7)
    assert [(s["threadId"], s["expectedTurnId"]) for s in sent(tmp_path, "turn/steer")] == [
        ("main", "T")
    ]


@pytest.mark.parametrize("place", range(4))
async def test_a_turn_starts_and_ends_once_wherever_the_reply_falls(tmp_path, place):
    steps = [started(), message("m", "hi"), completed()]
    steps.insert(place, "reply")
    async with connect(tmp_path) as agent:
        await (await agent.send(script(*steps))).wait()
        await (await agent.send(script("reply", started("U"), completed("U")))).wait()
    events = [event.id async for event in agent.events()]
    assert events == ["T:start", "m", "T:end", "U:start", "U:end"]


async def test_a_prompt_sent_mid_turn_waits_and_interrupt_names_the_running_turn(tmp_path):
    stop = [{"await": "turn/interrupt"}, "reply", completed(status="interrupted")]
    async with connect(tmp_path) as agent:
        running = await agent.send(script("reply", started(), *stop))
        queued = await agent.send(script("reply", started("U"), message("m", "hi"), completed("U")))
        await agent.interrupt()
        assert (await running.wait()).outcome == "aborted"
        assert (await queued.wait()).text == "hi"
    assert [params["turnId"] for params in sent(tmp_path, "turn/interrupt")] == ["T"]


@pytest.mark.parametrize("ends_first", [True, False])
async def test_a_steer_that_loses_the_race_is_refused_plainly(tmp_path, ends_first):
    race = [{"refuse": "no active turn to steer"}, completed()][:: -1 if ends_first else 1]
    async with connect(tmp_path) as agent:
        turn = await agent.send(script("reply", started(), {"await": "turn/steer"}, *race))
        with pytest.raises(mk.NoActiveTurn, match="send it as a prompt"):
            await agent.steer("late")
        assert (await turn.wait()).outcome == "completed"
    assert len(sent(tmp_path, "turn/start")) == 1


async def test_a_failed_resume_starts_no_conversation(tmp_path):
    with pytest.raises(mk.ProviderRejected, match="can't resume 'old': the disk is on fire"):
        async with connect(tmp_path, resume="old"):
            pass
    assert sent(tmp_path, "thread/start") == []


async def test_repeated_and_inherited_totals_are_not_counted(tmp_path):
    totals = [tokens(150, 50), started(), tokens(150, 50), tokens(180, 30), tokens(180, 30)]
    async with connect(tmp_path) as agent:
        turn = await (await agent.send(script("reply", *totals, completed()))).wait()
    assert turn.usage == mk.Usage(30, 30, 0)


async def test_noise_is_dropped_and_the_unknown_is_marked(tmp_path):
    prompt = whole_turn(
        note("thread/status/changed"),
        note("never/seen"),
        item("hologram", "h"),
        note("error", willRetry=True, error={"message": "Reconnecting 1/5"}),
    )
    async with connect(tmp_path) as agent:
        events = [(event.kind, event.text) async for event in await agent.send(prompt)]
    assert events[1:-1] == [
        ("unknown", "never/seen"),
        ("unknown", "hologram"),
        ("system", "Reconnecting 1/5"),
    ]


async def test_text_that_was_cut_off_holds_back_no_later_event(tmp_path):
    steps = [
        item("agentMessage", "cut", stage="started", text=""),
        note("item/agentMessage/delta", itemId="cut", delta="half"),
        item("userMessage", "steer", stage="started", content=[]),
    ]
    async with connect(tmp_path) as agent:
        turn = await agent.send(script("reply", started(), *steps))
        cut = await first(turn, lambda event: event.id == "cut")
    assert (cut.text, cut.streaming) == ("half", False)


async def test_an_answer_that_is_not_the_json_asked_for_fails_the_turn(tmp_path):
    async with connect(tmp_path, output_schema={"type": "object"}) as agent:
        turn = await (await agent.send(whole_turn(message("m", "no")))).wait()
    assert (turn.outcome, turn.text) == ("error", "no")
    assert turn.failure.code == "invalid-output"


async def test_an_interrupt_ends_a_command_on_the_second_page(tmp_path):
    def page(name, cursor):
        terminals = {"data": [{"itemId": name, "processId": f"of-{name}"}], "nextCursor": cursor}
        return [{"await": "thread/backgroundTerminals/list"}, {"result": terminals}]

    steps = [
        item("commandExecution", "ours", stage="started", command="sleep 9"),
        *({"await": "turn/interrupt"}, "reply", completed(status="interrupted")),
        *page("earlier", "more"),
        *page("ours", None),
        {"await": "thread/backgroundTerminals/terminate"},
        item("commandExecution", "ours", command="sleep 9", status="failed"),
        "reply",
    ]
    async with connect(tmp_path) as agent:
        turn = await agent.send(script("reply", started(), *steps))
        await agent.interrupt()
        await turn.wait()
    ended = sent(tmp_path, "thread/backgroundTerminals/terminate")
    assert [params["processId"] for params in ended] == ["of-ours"]


async def test_a_nearly_spent_quota_and_a_retry_are_typed_notices(tmp_path):
    limits = {"primary": {"usedPercent": 95, "resetsAt": 1_800_000_000}, "secondary": None}
    cause = {"message": "Reconnecting", "additionalDetails": "rate limit exceeded: try again in 2s"}
    prompt = whole_turn(
        *[{"method": "account/rateLimits/updated", "params": {"rateLimits": limits}}] * 2,
        note("error", willRetry=True, error=cause) | {"emittedAtMs": 1_700_000_000_000},
    )
    async with connect(tmp_path) as agent:
        notices = [e.diagnostic async for e in await agent.send(prompt) if e.kind == "system"]
    assert [(each.code, each.retry_at.timestamp()) for each in notices] == [
        ("quota-exhausted", 1_800_000_000),
        ("rate-limited", 1_700_000_002),
    ]
