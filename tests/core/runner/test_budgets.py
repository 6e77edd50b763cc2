"""Budgets and prices, for a stranger's driver. The real providers have theirs in adapters/."""

import itertools

import pytest

import meshkit as mk
from meshkit._runner.prices import priced
from tests.core.runner.strangers import connect

SONNET = "claude-sonnet-4-5"


def calls_for_ever(ran, batch=1):
    def script(_):
        for step in itertools.count():
            calls = [f"{step}.{place}" for place in range(batch)]
            yield from (mk.ToolCall(call, "sh") for call in calls)
            allowed = []
            for call in calls:
                if (yield mk.AskApproval(call, call, routine=True)) == "allow":
                    allowed.append(call)
            for call in calls:
                yield mk.Sleep(0.001)
                ran.extend([call] * (call in allowed))
                yield mk.ToolResult(call)

    return script


@pytest.mark.parametrize("batch", [1, 2, 5])
def test_tool_calls_are_exact_and_counting_them_asks_no_policy(tmp_path, batch):
    ran, budget = [], mk.Budget(tool_calls=3)
    with connect(tmp_path, calls_for_ever(ran, batch), budget=budget, approvals=pytest.fail) as one:
        turn = one.send("go").wait()
        with pytest.raises(mk.OverBudget, match="3 tool calls"):
            one.send("again")
    assert (len(ran), turn.outcome, turn.failure.code) == (3, "error", "over-budget")


def test_a_loop_of_denied_calls_is_stopped_too(tmp_path):
    ran, options = [], {"gate": True, "approvals": lambda _: False}
    with connect(tmp_path, calls_for_ever(ran), budget=mk.Budget(tool_calls=3), **options) as agent:
        assert (agent.send("go").wait().failure.code, ran) == ("over-budget", [])


def test_a_call_that_the_provider_refuses_itself_counts_in_its_own_turn(tmp_path):
    options = {"cwd": tmp_path, "sandbox": "off", "mode": "plan"}
    with mk.connect_sync("demo", budget=mk.Budget(tool_calls=1), **options) as agent:
        assert agent.send("[[write a x]] [[write b x]]").wait().failure.code == "over-budget"


def test_seconds_stop_a_silent_turn_and_the_prompts_behind_it(tmp_path):
    prompts = []

    def script(text):
        prompts.append(text)
        yield mk.AskQuestions([mk.AgentQuestion("Ready?")])

    with connect(tmp_path, script, budget=mk.Budget(seconds=1), questions="ask") as agent:
        turns = [agent.send("first"), agent.send("second")]
        assert [turn.wait().failure.code for turn in turns] == ["over-budget"] * 2
    assert prompts == ["first"]


def spends(requests, model=SONNET):
    def script(_):
        for count in range(1, requests + 1):
            yield mk.Spending(mk.Usage(1000 * count, 1000 * count, 0), model)
            yield mk.Sleep(0.05)

    return script


@pytest.mark.parametrize("budget", [mk.Budget(tokens=2500), mk.Budget(cost_usd=0.008)])
def test_tokens_and_cost_are_bounded_over_all_turns_together(tmp_path, budget):
    with connect(tmp_path, spends(2), budget=budget) as agent:
        first, second = agent.send("go").wait(), agent.send("go").wait()
        assert (first.outcome, second.failure.code) == ("completed", "over-budget")
        assert agent.usage() == mk.Usage(
            3000, 3000, 0, cost_usd=pytest.approx(0.009), cost_estimated=True
        )


def test_a_cost_limit_needs_a_price(tmp_path):
    budget = mk.Budget(cost_usd=1)
    refused = pytest.raises(mk.InvalidOption, match="'home-made' has no known price")
    with refused, connect(tmp_path, spends(1), budget=budget, model="home-made"):
        pass
    with connect(tmp_path, spends(1, "home-made"), budget=budget) as agent:
        assert "no known price" in agent.send("go").wait().error


@pytest.mark.parametrize("provider", ["cline", "terminal"])
@pytest.mark.parametrize("budget", [mk.Budget(tokens=1), mk.Budget(cost_usd=1)])
def test_a_limit_on_usage_is_refused_where_none_is_reported(provider, budget):
    refused = pytest.raises(mk.Unsupported, match="reports no usage")
    with refused, mk.connect_sync(provider, command=["true"], budget=budget):
        pass


@pytest.mark.parametrize(
    ("resume", "excused"), [(None, ["/help", "/cost"]), ("earlier", ["/help", "go"])]
)
def test_a_turn_that_may_have_no_usage_stops_nothing(tmp_path, resume, excused):
    with connect(tmp_path, spends(0), budget=mk.Budget(tokens=10), resume=resume) as agent:
        outcomes = [agent.send(prompt).wait().outcome for prompt in (*excused, "go")]
    assert outcomes == ["completed", "completed", "error"]


def test_a_switch_to_a_model_with_no_price_is_refused_and_undone(tmp_path):
    def script(text):
        if text == "wait":
            yield mk.Spending(mk.Usage(1, 1, 0), SONNET)
            yield mk.AskQuestions([mk.AgentQuestion("Ready?")])

    options = {"budget": mk.Budget(cost_usd=1), "model": SONNET, "questions": "ask"}
    with connect(tmp_path, script, **options) as agent:
        with pytest.raises(mk.InvalidOption, match="'home-made' has no known price"):
            agent.configure(model="home-made")
        agent.send("wait")
        agent.configure(model="home-made")
        refused = agent.send("go")
        agent.answer(agent.questions()[0].id, None)
        assert "no known price" in refused.wait().error
        assert agent.send("go").wait().text == repr({"model": SONNET})


def test_a_cost_is_estimated_only_where_none_is_given_and_a_price_is_known():
    usage = mk.Usage(4_000_000, 3_000_000, 1_000_000, 1_000_000, 1_000_000)
    assert priced(usage, f"anthropic/{SONNET}").cost_usd == pytest.approx(3 + 0.3 + 3.75 + 15)
    assert priced(usage, "home-made") == usage
    assert priced(given := mk.Usage(2, 1, 1, cost_usd=5.0), SONNET) == given


@pytest.mark.parametrize("bounds", [{"tokens": 1.5}, {"seconds": -1}, {"cost_usd": float("nan")}])
def test_a_bound_that_means_nothing_is_refused(bounds):
    with pytest.raises(mk.InvalidOption, match="a budget's"):
        mk.Budget(**bounds)
