"""Approvals, questions, failures, budgets and controls: each test runs embedded and remote."""

from datetime import UTC, datetime

import anyio
import pytest

import meshkit as mk
from meshkit.client import Client, Conflict
from meshkit.client._runtime import RuntimeRoutes
from tests.core.client.serving import TOKEN


def statuses(turn):
    return [event.tool.status for event in turn if event.kind == "tool-result"]


def question_in(turn):
    return next(event.question for event in turn if event.question)


def notices(turn):
    return [event.text for event in turn if event.id.endswith(":answer")]


def test_a_policy_sees_what_each_call_does(connect, tmp_path):
    asked = []
    (file := tmp_path / "a.txt").write_text("old\n")
    with connect("demo", approvals=lambda ask: asked.append(ask) or False) as agent:
        agent.send("[[run echo hi]] [[edit a.txt old new]] [[write ../out.txt x]]").wait()
    assert [(ask.kind, ask.command, ask.paths, ask.writes, ask.inside_roots) for ask in asked] == [
        ("execute", "echo hi", (), True, False),
        ("edit", None, (str(file),), True, True),
        ("edit", None, (str(tmp_path.parent / "out.txt"),), True, False),
    ]
    assert asked[1].changes[0].diff.endswith("-old\n+new\n")


@pytest.mark.parametrize(("policy", "written"), [("reads", "declined"), ("edits", "completed")])
def test_a_named_policy_allows_only_its_kind(connect, policy, written):
    with connect("demo", approvals=policy) as agent:
        turn = agent.send("[[write a.txt x]] [[write ../out.txt x]] [[run true]]")
        assert statuses(turn) == [written, "declined", "declined"]


def test_one_answer_that_the_host_refuses_leaves_no_later_call_waiting(
    client, tmp_path, monkeypatch, caplog
):
    real = RuntimeRoutes.approve

    async def refuse_once(routes, approval, answer):
        monkeypatch.setattr(RuntimeRoutes, "approve", real)
        with anyio.CancelScope(shield=True):  # The gate denies the call, and then says why.
            await real(routes, approval, mk.Answer("deny"))
        raise Conflict("the task is no longer yours")

    monkeypatch.setattr(RuntimeRoutes, "approve", refuse_once)
    with client.connect("demo", approvals="allow", cwd=tmp_path) as agent:
        assert statuses(agent.send("[[run true]] [[run true]]")) == ["declined", "completed"]
    assert "the task is no longer yours" in caplog.text


def test_a_remembered_yes_covers_only_the_same_call(connect):
    asked = []

    def policy(ask):
        asked.append(ask.command)
        return mk.Answer("allow", remember=True)

    with connect("demo", approvals=policy) as agent:
        assert statuses(agent.send("[[run true]] [[run true]] [[run :]]")) == ["completed"] * 3
    assert asked == ["true", ":"]


def test_a_caller_who_is_asked_can_have_its_yes_remembered(connect):
    with connect("demo", approvals="ask") as agent:
        turn = agent.send("[[run true]] [[run true]]")
        call = next(event for event in turn if event.approval == "pending")
        agent.approve(call.id, mk.Answer("allow", remember=True))
        assert statuses(turn) == ["completed"] * 2


def test_a_function_answers_questions(connect):
    replies = iter(["blue", "green", None])
    with connect("demo", questions=lambda question: next(replies)) as agent:
        assert notices(agent.send("[[ask Colour? | red | blue]]" * 3)) == [
            "Answered: blue",
            "Not answered, as the function's answer didn't fit: "
            "the answer must be one of: red, blue: Colour?",
            "Declined to answer",
        ]


def test_with_nobody_to_ask_the_agent_is_told_at_once(connect):
    with connect("demo") as agent:
        told = notices(agent.send("[[ask Colour? | red | blue]]"))
    assert told == ["Not answered, as nobody is there to answer: Colour?"]


def test_a_question_waits_for_an_answer_that_fits_or_for_an_interrupt(connect):
    with connect("demo", questions="ask") as agent:
        turn = agent.send("[[ask Colour? | red | blue]] [[ask Why?]]")
        question = question_in(turn)
        assert agent.questions() == [question]
        for misfit in ("green", ["red", "blue"], "", 7):
            with pytest.raises(mk.InvalidOption):
                agent.answer(question.id, misfit)
        agent.answer(question.id, ["red"])
        with pytest.raises(mk.QuestionExpired):
            agent.answer(question.id, "red")
        assert question_in(turn).free_text
        agent.interrupt()
        assert (turn.wait().outcome, agent.questions()) == ("aborted", [])


def test_a_failure_has_its_code_and_its_time(connect):
    with connect("demo") as agent:
        turn = agent.send("[[fail 429 3600]]").wait()
    with pytest.raises(mk.TurnFailed) as raised:
        turn.raise_for_outcome()
    assert turn.failure.code == raised.value.code == "rate-limited"
    assert 3000 < (turn.failure.retry_at - datetime.now(UTC)).total_seconds() <= 3600


def test_usage_and_context_grow_during_a_turn(connect):
    with connect("demo", approvals="ask") as agent:
        agent.configure(model="gpt-5")
        turn = agent.send("[[run true]]")
        call = next(event for event in turn if event.approval == "pending")
        during = agent.usage()
        agent.approve(call.id)
        assert turn.wait().model == "gpt-5"
        assert 0 < during.total < agent.usage().total
        assert agent.usage().cost_estimated
        assert agent.context().size == 200_000 > agent.context().used > 0


def test_a_budget_ends_the_turn_and_those_queued_and_refuses_the_next(connect):
    with connect("demo", approvals="ask", budget=mk.Budget(tool_calls=1)) as agent:
        first = agent.send("[[loop [[run true]]]]")
        call = next(event for event in first if event.approval == "pending")
        queued = agent.send("hello")
        agent.approve(call.id)
        assert [turn.wait().failure.code for turn in (first, queued)] == ["over-budget"] * 2
        with pytest.raises(mk.OverBudget):
            agent.send("hello")


def test_settings_change_and_the_conversation_is_compacted(connect):
    with connect("demo", approvals="allow") as agent:
        assert "demo-priced" in [model.id for model in agent.models()]
        assert "compact" in [command.name for command in agent.commands()]
        agent.configure(model="other", reasoning_effort="high", mode="plan")
        assert [agent.send(f"[[{it}]]").wait().text for it in ("model", "effort")] == [
            "other",
            "high",
        ]
        assert statuses(agent.send("[[run true]]")) == ["declined"]
        with pytest.raises(mk.InvalidOption):
            agent.configure(mode="wild")
        full = agent.context().used
        assert "context-compaction" in [event.kind for event in agent.compact()]
        assert agent.context().used < full


def test_controls_that_a_provider_lacks_are_refused_by_name(connect):
    with connect("puppet") as agent:
        for control in ("models", "commands", "configure", "compact"):
            with pytest.raises(mk.Unsupported, match=control):
                getattr(agent, control)()


@pytest.mark.anyio
@pytest.mark.parametrize("anyio_backend", ["asyncio", "trio"])
async def test_an_async_program_has_all_of_it(where, host, tmp_path):
    async def choose(question):
        return question.options[-1].label

    async with Client(host.url, token=TOKEN) as client:
        connect = client.connect if where == "remote" else mk.connect
        async with connect("demo", cwd=tmp_path, approvals="edits", questions=choose) as agent:
            await agent.configure(model=(await agent.models())[0].id)
            turn = await agent.send("[[ask Colour? | red | blue]] [[write a.txt x]] [[todo x A]]")
            assert notices([event async for event in turn]) == ["Answered: blue"]
            assert turn.checklist == (mk.ChecklistItem("A", "completed"),)
            assert (await agent.compact()).outcome == "completed"
    assert (tmp_path / "a.txt").exists()
