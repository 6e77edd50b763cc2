"""Each turn counts its own tokens, however the agent tells of them."""

import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

import meshkit as mk
from meshkit_adapters.acp._usage import Meter
from tests.adapters.acp.fakes import connect, run


def counts(sent, received):
    return {"inputTokens": sent, "outputTokens": received, "totalTokens": sent + received}


def answer(sent):
    return {"result": {"stopReason": "end_turn", "usage": counts(sent, sent // 10)}}


def step(sent):
    return {"sessionUpdate": "token_usage", "usage": counts(sent, sent // 10)}


def total(sent):
    update = {"sessionUpdate": "usage_update", "used": 1, "size": 9}
    return update | {"cumulativeUsage": counts(sent, sent // 10)}


@pytest.mark.parametrize(
    "turns",
    [
        [[answer(100)], [answer(120)], [answer(140)]],
        [[answer(100)], [answer(220)], [answer(360)]],
        [[step(100), total(100), answer(100)], [step(60), step(60)], [step(140), total(360)]],
        [[total(100), answer(100)], [total(160), total(220)], [total(360), answer(360)]],
    ],
    ids=["the turn's", "the session's", "steps", "running totals"],
)
def test_each_way_gives_the_same_usage(turns, tmp_path):
    with connect(tmp_path) as agent:
        assert [run(agent, *turn)[-1].usage.input for turn in turns] == [100, 120, 140]


@given(st.lists(st.tuples(st.integers(1, 3), st.integers(0, 40)), max_size=4), st.booleans())
def test_a_growing_conversation_is_read_rightly_in_either_scope(turns, is_total):
    """A turn is a number of requests, and how much the context has grown."""
    turns = [(1, 0), *turns]
    sizes = itertools.accumulate((growth for _, growth in turns[1:]), initial=10_000)
    spent = [requests * size for (requests, _), size in zip(turns, sizes, strict=True)]
    meter, told = Meter(None, resumed=False), itertools.accumulate(spent) if is_total else spent
    pairs = zip(told, turns, strict=True)
    found = [meter.answered(counts(sent, sent // 100), n).input for sent, (n, _) in pairs]
    assert found == spent


def test_a_resumed_total_does_not_count_the_earlier_runs():
    meter = Meter(None, resumed=True)
    meter.context = 110
    assert meter.answered(counts(800, 80), 1) is None
    assert meter.answered(counts(900, 90), 1).total == 110


@pytest.mark.parametrize("budget", [mk.Budget(tokens=1000), mk.Budget(cost_usd=1)])
def test_a_budget_that_has_nothing_to_count_stops_the_agent(budget, tmp_path):
    with connect(tmp_path, budget=budget) as agent:
        assert run(agent)[-1].diagnostic.code == "over-budget"
        with pytest.raises(mk.OverBudget, match="reports no usage"):
            run(agent)


@pytest.mark.parametrize(
    ("budget", "steps"), [(mk.Budget(tokens=1000), [answer(100)]), (mk.Budget(tool_calls=1), [])]
)
def test_a_budget_that_can_be_kept_stops_nothing(budget, steps, tmp_path):
    with connect(tmp_path, budget=budget) as agent:
        assert [event for event in run(agent, *steps) + run(agent) if event.diagnostic] == []
