"""Work stops at a budget, waits with its messages, and goes on when the budget allows."""

import pytest

from meshkit_host._rules.budgets import standing
from tests.host.hosting import in_thread, migrated
from tests.host.running.budgeting import (
    REQUEST,
    SPEND,
    inbox,
    limit,
    spend_at_once,
    status,
    until_held,
)
from tests.host.teams import Team
from tests.support import wait_until

PRICED = {"model": "demo-priced"}


@pytest.fixture
def team(api):
    return Team(api)


def answers(team, message):
    return [one["text"] for one in team.settle(message)["replies"] if one["role"] == "assistant"]


def operations(team, path):
    records = team.api.ok("GET", f"{path}/audit", limit=1000)["records"]
    return [one["operation"] for one in records if one["operation"].startswith("budget.")]


@pytest.mark.parametrize("scope", ["project", "session", "member"])
def test_a_turn_stops_at_the_limit_and_goes_on_when_it_is_raised(team, scope):
    ada = team.add("ada")
    limit(team, scope, ada, maxTokens=2 * REQUEST)
    message = team.post("[[run true]] [[run true]] [[run true]] [[say finished]]")
    [held] = until_held(team)
    name = {"project": "shop", "session": "work", "member": "ada"}[scope]
    assert held["errorSummary"] == f"the {scope} {name} has spent its budget of 220 tokens"
    [member] = status(team)["members"]
    assert (member["health"], member["problem"]) == ("over budget", held["errorSummary"])
    assert (member["usage"]["total"], member["pending"]) == (2 * REQUEST, 1)
    assert member["failure"]["code"] == "over-budget"
    [notice] = team.fan_out(message)["replies"]
    assert held["errorSummary"] in notice["text"]
    [item] = team.api.ok("GET", "/v1/inbox")["items"]
    assert (item["budget"]["state"], item["budget"]["tokensLeft"]) == ("spent", 0)

    limit(team, scope, ada, maxTokens=100 * REQUEST)
    assert answers(team, message) == ["finished"]
    assert [(one["state"], one.get("errorSummary")) for one in team.deliveries()] == [
        ("consumed", None)
    ]
    assert ["A budget stopped your work" in one for one in team.prompts(ada)] == [False, True]
    assert status(team)["tasks"] == []
    assert team.api.ok("GET", "/v1/inbox")["items"] == []
    audited = team.path if scope == "session" else f"/v1/projects/{team.project}"
    assert operations(team, audited) == ["budget.set", "budget.reach", "budget.set"]


def test_the_inbox_warns_from_four_fifths_and_an_answer_that_reaches_the_limit_is_posted(team):
    team.add("ada")
    limit(team, "session", maxTokens=5 * REQUEST)
    states = []
    for _ in range(5):
        assert team.say("[[say hello]]") == ["hello"]
        states += [[item["budget"]["state"] for item in inbox(team.api)]]
    assert states == [[], [], [], ["warning"], ["spent"]]
    assert operations(team, team.path) == ["budget.set", "budget.warn", "budget.reach"]
    team.api.ok("PATCH", team.path, {"archived": True})
    assert inbox(team.api) == []


def test_messages_wait_over_a_restart_and_launch_nobody(home):
    with in_thread(migrated(home)) as api:
        team = Team(api)
        team.add("ada"), team.add("bob")
        limit(team, "project", maxTokens=0)
        message = team.post("[[say hello]]")
        until_held(team, 2)
        assert team.runtimes() == []
        assert len(team.fan_out(message)["replies"]) == 1
    with in_thread(home) as api:
        team = team.on(api)
        assert limit(team, "project", maxTokens=None) == []
        assert answers(team, message) == ["hello", "hello"]


def test_a_members_budget_holds_in_all_its_sessions_and_for_nobody_else(team):
    ada, _ = team.add("ada"), team.add("bob")
    other = Team(team.api, team.project)
    other.bind(ada)
    assert other.say("[[say hello]]") == ["hello"]
    assert team.api.delete(other.path).is_success
    [budget] = limit(team, "member", ada, maxTokens=REQUEST)
    assert budget["state"] == "spent"
    assert team.say("@bob [[say hello]]") == ["hello"]
    team.post("@ada [[say hello]]")
    assert until_held(team)[0]["memberInstanceId"] == ada


def test_a_days_budget_starts_again_at_midnight(team, monkeypatch):
    monkeypatch.setattr(standing, "now", lambda: "2030-01-31T23:59:59.999Z")
    team.add("ada", agent=PRICED)
    limit(team, "project", maxCostUsd=10)
    limit(team, "project", maxCostUsd=0.01, per="day")
    assert team.say("[[say one]]") == ["one"]
    message = team.post("[[say two]]")
    assert until_held(team)[0]["errorSummary"].endswith("its budget of $0.01 a day")
    assert status(team)["members"][0]["retryAt"] == "2030-02-01T00:00:00.000Z"
    monkeypatch.setattr(standing, "now", lambda: "2030-02-01T00:00:00.000Z")
    assert answers(team, message) == ["two"]
    assert {one["per"]: one["costUsd"] for one in status(team)["budgets"]} == {
        "all": 0.02,
        "day": 0.01,
    }


def test_a_cost_limit_stops_a_model_with_no_price_before_it_spends(team):
    ada = team.add("ada")
    limit(team, "session", maxCostUsd=5)
    message = team.post("[[say hello]]")
    [held] = until_held(team)
    assert held["errorSummary"].endswith("$5, but the model 'demo' has no known price")
    [member] = status(team)["members"]
    assert (member["health"], member["usage"]["total"]) == ("over budget", 0)
    assert [item["budget"]["unpriced"] for item in inbox(team.api)] == [["ada"]]
    team.runtime(ada).post("/configure", PRICED)
    assert answers(team, message) == ["hello"]
    assert inbox(team.api) == []


def test_a_command_that_has_begun_runs_to_its_end(team):
    gate, done = team.api.workspace / "go", team.api.workspace / "done"
    team.add("ada")
    team.post(
        f"[[run touch {gate}.seen; until [ -e {gate} ]; do sleep 0.05; done; touch {done}]] {SPEND}"
    )
    wait_until(gate.with_suffix(".seen").exists)
    limit(team, "session", maxTokens=1)
    wait_until(lambda: team.api.inside(lambda host: host.runtimes.here()[0].braked))
    gate.touch()
    until_held(team)
    assert done.exists()
    assert [item["kind"] for item in team.api.ok("GET", "/v1/inbox")["items"]] == ["budget"]


def test_lowering_a_limit_stops_a_turn_that_calls_no_tool(team):
    team.add("ada")
    team.post("[[slow 100000]]")
    wait_until(lambda: status(team)["members"][0]["health"] == "working")
    limit(team, "session", maxTokens=0)
    until_held(team)


def test_work_in_the_background_is_stopped_too(team):
    ada = team.add("ada")
    assert team.say("[[background [[loop [[run sleep 0.05]]]]]] [[say begun]]") == ["begun"]
    limit(team, "session", maxTokens=1)
    ending = wait_until(lambda: team.runtime(ada).view()["lifecycle"].get("termination"))
    assert "has spent its budget" in ending["error"]["message"]


def test_a_runtime_that_is_no_members_is_held_to_its_sessions_budget(api):
    runtime = api.start(api.add_agent("ada", "demo", {"approvals": "all"}))
    budget = f"/v1/sessions/{runtime.session}/budget"
    api.ok("PATCH", budget, {"maxTokens": 3 * REQUEST})
    sent = runtime.post("/input", {"input": SPEND})["input"]
    assert wait_until(lambda: runtime.input(sent).get("failure"))["code"] == "over-budget"
    refused = runtime.request("POST", "/input", {"input": "more"})
    assert (refused.status_code, refused.json()["failure"]["code"]) == (409, "over-budget")
    api.ok("PATCH", budget, {"maxTokens": None})
    sent = runtime.post("/input", {"input": "more"})["input"]
    assert wait_until(lambda: runtime.input(sent).get("outcome")) == "completed"


def test_a_member_that_waits_for_its_budget_makes_room_on_a_full_host(home):
    with in_thread(migrated(home), max_runtimes=1) as api:
        team = Team(api)
        ada, _ = team.add("ada"), team.add("bob")
        limit(team, "member", ada, maxTokens=REQUEST)
        message = team.post("@ada [[run true]] [[say finished]]")
        until_held(team)
        assert team.say("@bob [[say hello]]") == ["hello"]
        limit(team, "member", ada, maxTokens=None)
        assert {one["state"] for one in team.settle(message)["deliveries"]} == {"consumed"}


@pytest.mark.slow
def test_twenty_members_pass_a_budget_by_at_most_one_request_each(team):
    assert 0 <= spend_at_once(team, members=20, requests=30) <= 20 * REQUEST
