"""Tracing actions, uncertain results and a failing audit, on the real programs."""

import json
import sqlite3
from contextlib import closing

import psutil
import pytest

from tests.host.hosting import in_process, in_thread, refusal, require_sqlite
from tests.host.rules.audit.audited import READS, Audited, use
from tests.support import wait_until

pytestmark = pytest.mark.timeout(400)
real_providers = pytest.mark.parametrize("provider", ["pi", "claude-code"])


def last_sent(model):
    return json.dumps(model.requests[-1]["body"]["messages"][-3:])


def ending(team, member):
    return wait_until(lambda: team.runtime(member).view()["lifecycle"].get("termination"))


@real_providers
def test_each_action_is_traced_to_its_runtime_task_authority_and_outcome_even_if_interrupted(
    team, provider, scripted_model
):
    ada = team.enrol("ada", provider, scripted_model)
    team.tell(ada, "[[run echo $((6 * 7))-made]] [[run ls nothing-here]]")
    assert "42-made" in last_sent(scripted_model) + json.dumps(scripted_model.requests[-2]["body"])
    team.begin_a_long_command(ada)
    team.runtime(ada).post("/interrupt")
    team.uncertain()

    calls, runtime = team.calls(), team.runtime(ada).view()
    assert [call["outcome"] for call in calls] == ["completed", "failed", "uncertain"]
    tasks = [todo["id"] for todo in team.api.ok("GET", f"{team.path}/plan")["plan"]["todos"]]
    for call in calls:
        assert call["actor"] == {"kind": "member", "id": ada, "name": "ada", "agentName": "ada"}
        assert (call["projectId"], call["scope"]) == (team.project, team.id)
        assert call["meshSessionId"] == runtime["id"]
        assert call["conversation"] == runtime["providerSessionRef"]
        assert call["authorization"] == "role contributor; approvals: all"
        assert (call["gating"], call["limits"]["files"]) == ("gated", "enforced")
        assert str(team.cwd) in call["limits"]["writable"]
        assert call["startedAt"] <= call["endedAt"]
        assert team.evidence(call)["input"]["command"] == call["target"]
        assert call["taskId"] in tasks
    assert "42-made" in json.dumps(team.evidence(calls[0])["output"])
    launch = team.api.ok("GET", f"{team.path}/audit/evidence/{calls[0]['limits']['evidenceId']}")
    assert str(team.api.home) in launch["content"]["limits"]["hidden"]
    assert team.verify()["intact"]


@real_providers
def test_an_unknown_effect_blocks_work_until_a_check_that_only_reads_resolves_it(
    team, provider, scripted_model
):
    ada, bob = team.enrol("ada", provider, scripted_model), team.add("bob")
    team.set_role(ada, "reviewer")
    team.tell(bob, "[[say Here]]")
    team.begin_a_long_command(ada)
    team.runtime(ada).post("/stop")
    action = team.uncertain()
    finding = use("action_resolve", actionId=action["id"], effect="applied", evidence="One line")

    team.tell(ada, "[[run echo once >> half]]")
    assert f"the action {action['id']} got no result" in last_sent(scripted_model)
    team.tell(ada, finding)
    assert "you have checked nothing" in last_sent(scripted_model)
    team.tell(ada, READS[provider].format(team.cwd / "half") + finding + "[[run touch onward]]")

    assert (team.cwd / "half").read_text() == "once\n"
    assert (team.cwd / "onward").exists()
    refused, check, resolved, _ = team.calls()
    assert (refused["outcome"], resolved["outcome"]) == ("refused", "resolved")
    assert (resolved["effect"], resolved["settledBy"]["id"]) == ("applied", ada)
    assert team.evidence(resolved)["checks"] == [check["actionId"]]


@real_providers
def test_an_audit_failure_stops_the_affected_runtime_before_it_acts_and_no_other(
    team, provider, scripted_model
):
    other = Audited(team.api, team.project)
    ada, bob = team.enrol("ada", provider, scripted_model), other.add("bob")
    team.tell(ada, "[[run touch before]]")
    other.tell(bob, "[[run touch before]]")
    asked, running = len(scripted_model.requests), other.runtime(bob).view()["pid"]
    team.break_the_chain()

    team.post(f"@{ada} [[run touch after]]")
    assert "can't write the audit" in ending(team, ada)["error"]["message"]
    assert len(scripted_model.requests) > asked
    assert [(team.cwd / name).exists() for name in ("before", "after")] == [True, False]
    assert refusal(team.runtime(ada).request("POST", "/resume", {})) == (503, "STORAGE_FAILED")

    other.tell(bob, "[[run touch after]]")
    assert (other.cwd / "after").exists()
    assert other.runtime(bob).view()["pid"] == running
    assert other.say(f"@{other.add('cy')} [[say Launched]]")[-1] == "Launched"


@pytest.mark.slow
def test_a_command_is_refused_when_the_disk_takes_no_record_of_it(tmp_path):
    require_sqlite("it limits the size of the host's own files")
    with in_process(tmp_path / "home") as api:
        team, idle = Audited(api), Audited(api)
        ada, bob = team.add("ada", agent={"approvals": "ask"}), idle.add("bob")
        idle.tell(bob, "[[say Here]]")
        running = idle.runtime(bob).view()["pid"]
        team.post("[[run touch unrecorded]]")
        approval = team.approval(ada)
        host = psutil.Process(api.process.pid)
        unlimited = host.rlimit(psutil.RLIMIT_FSIZE)
        # An open read keeps the records' log growing, and the padding takes it past the limit.
        with closing(sqlite3.connect(api.home / "records.db")) as reader:
            reader.execute("BEGIN").execute("SELECT * FROM sessions").fetchall()
            team.sql("CREATE TABLE padding AS SELECT zeroblob(3000000)")
            host.rlimit(psutil.RLIMIT_FSIZE, (2_000_000, unlimited[1]))
            assert refusal(team.answer(ada, approval)) == (503, "STORAGE_FAILED")
            assert ending(team, ada)["error"]["code"] == "STORAGE_FAILED"
            host.rlimit(psutil.RLIMIT_FSIZE, unlimited)
        wait_until(lambda: team.calls()[0]["outcome"] == "cancelled")
        assert not (team.cwd / "unrecorded").exists()
        idle.tell(bob, "[[run touch recorded]]")
        assert (idle.cwd / "recorded").exists()
        assert idle.runtime(bob).view()["pid"] == running
        assert team.verify()["intact"]


@real_providers
def test_a_crash_in_mid_command_leaves_it_uncertain_until_a_person_takes_it_on(
    tmp_path, provider, scripted_model
):
    with in_process(tmp_path / "home") as api:
        team = Audited(api)
        ada = team.enrol("ada", provider, scripted_model)
        team.tell(ada, "[[say Here]]")
        team.begin_a_long_command(ada)
    with in_thread(tmp_path / "home") as api:
        team = team.on(api)
        action = team.uncertain()
        assert action["record"]["target"] == "echo once >> half; sleep 100"
        escalation = use("action_escalate", actionId=action["id"], reason="I can't tell")
        team.tell(ada, escalation + "[[run touch onward]]")
        assert "got no result" in last_sent(scripted_model)
        assert team.uncertain()["record"]["outcome"] == "escalated"
        assert not (team.cwd / "onward").exists()

        assert team.act_on(action, "escalate", reason="Harmless").is_success
        team.tell(ada, "[[run touch onward]]")
        assert (team.cwd / "onward").exists()
        assert (team.cwd / "half").read_text() == "once\n"
        assert (team.uncertain()["blocking"], team.verify()["intact"]) == (False, True)
