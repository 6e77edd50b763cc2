"""What a runtime keeps when its process, or its host, is replaced."""

import pytest

from meshkit.client import SyncClient
from tests.host.hosting import in_thread, migrated, refusal
from tests.host.rules.audit.audited import Audited
from tests.support import wait_until


def run(runtime, text):
    """Send a prompt, and return its input once that is over."""
    sent = runtime.post("/input", {"input": text})["input"]
    assert runtime.get("/idle", wait=20)["idle"]
    return runtime.input(sent)


@pytest.mark.slow
def test_settings_and_remembered_approvals_outlast_eviction_but_a_stop_forgets_the_latter(home):
    with in_thread(migrated(home), max_runtimes=1) as api:
        team = Audited(api)
        ada = team.add("ada", agent={"approvals": "ask"})
        team.add("bob")
        message = team.post("@ada [[run true]]")
        yes = {"requestId": team.approval(ada), "allow": True, "scope": "session"}
        (runtime := team.runtime(ada)).post("/approval", yes)
        team.settle(message)
        runtime.post("/configure", {"model": "other"})
        team.say("@bob hello")
        assert runtime.view()["lifecycle"]["termination"]["error"]["code"] == "MADE_ROOM"
        assert team.say("@ada [[run true]] [[model]]") == ["other"]
        assert [call["authorization"] for call in team.calls(member=ada)] == [
            "role contributor; approved by operator",
            "role contributor; remembered approval",
        ]
        told = {one["operation"]: one for one in team.records() if one["actor"]["id"] == "operator"}
        assert told["runtime.configure"]["details"] == {"model": "other"}
        assert team.evidence(told["runtime.remember"]) == {"input": "true"}

        team.set_role(ada, "viewer")
        team.say("@ada [[run true]]")
        assert team.calls(member=ada)[-1]["outcome"] == "refused"
        team.set_role(ada, "contributor")
        runtime.post("/stop")
        runtime.post("/resume")
        team.post("@ada [[run true]]")
        assert team.approval(ada)
        assert runtime.view()["configured"] == {"model": "other"}


def test_a_budget_and_a_mode_outlast_the_host(home):
    with in_thread(migrated(home)) as api:
        agent = api.add_agent("ada", "demo", {"approvals": "all"})
        runtime = api.start(agent, budget={"toolCalls": 2})
        assert run(runtime, "[[run true]]")["outcome"] == "completed"
        runtime.post("/configure", {"mode": "plan"})
    with in_thread(home) as api:
        (runtime := runtime.on(api)).post("/resume")
        assert run(runtime, "[[run touch made]]")["outcome"] == "completed"
        assert not (api.workspace / "made").exists()
        runtime.post("/configure", {"mode": "default"})
        assert run(runtime, "[[run true]]")["failure"]["code"] == "over-budget"
        runtime.post("/stop")
        runtime.post("/resume")
        refused = runtime.request("POST", "/input", {"input": "hello"})
        assert refusal(refused) == (409, "CONFLICT")
        assert refused.json()["failure"]["code"] == "over-budget"


@pytest.mark.parametrize("tried", [True, False])
def test_a_setting_that_the_provider_refuses_does_not_keep_it_from_resuming(api, tried):
    runtime = api.start(api.add_agent("ada", "demo"))
    runtime.post("/input", {"input": "[[run true]]"})
    wait_until(lambda: runtime.get("/approvals")["approvals"])
    runtime.post("/configure", {"reasoningEffort": "wild"})
    runtime.post("/interrupt")
    if not tried:
        runtime.post("/stop")
        runtime.post("/resume")
    assert not runtime.request("POST", "/input", {"input": "hello"}).is_success
    runtime.post("/stop")
    runtime.post("/resume")
    assert run(runtime, "hello")["outcome"] == "completed"


def test_totals_are_live_and_a_failure_shows_until_the_next_turn(api):
    team = Audited(api)
    ada = team.add("ada", agent={"approvals": "ask", "model": "gpt-5"})
    message = team.post("@ada [[run true]] [[fail 429 60]]")
    approval = team.approval(ada)
    with SyncClient(api.url, token=api.token) as client:
        overview = client.runtimes.usage()
    [spent], [total] = overview.session_usage, overview.provider_usage
    assert (spent.model, spent.context.size, total.cost_estimated) == ("gpt-5", 200_000, True)
    assert spent.usage.total > 0
    team.answer(ada, approval)
    team.settle(message)
    [member] = api.ok("GET", f"{team.path}/status")["members"]
    [sent] = team.runtime(ada).get("/inputs")["inputs"]
    assert member["failure"] == sent["failure"]
    assert (sent["failure"]["code"], "retryAt" in sent["failure"]) == ("rate-limited", True)
    team.say("@ada hello")
    assert "failure" not in team.runtime(ada).view()


def test_compacting_first_leaves_a_members_briefing_for_its_first_prompt(api):
    team = Audited(api)
    ada = team.add("ada")
    api.ok("POST", f"{team.path}/members/{ada}/launch", {})
    team.runtime(ada).post("/compact")
    assert team.runtime(ada).get("/idle", wait=20)["idle"]
    assert team.sql("SELECT count(*) FROM launches WHERE briefed") == [(0,)]
    assert "runtime.compact" in [record["operation"] for record in team.records()]
