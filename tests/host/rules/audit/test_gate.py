"""What a member's tool calls leave in the audit."""

import json
import sys

import pytest

from tests.core.system.test_network import server  # noqa: F401
from tests.host.hosting import refusal
from tests.host.rules.audit.audited import use
from tests.support import wait_until


def outcomes(records):
    return [record["outcome"] for record in records]


def test_changes_are_recorded_with_who_made_them(api, team):
    ada = team.add("ada")
    api.ok("POST", f"{team.path}/plan/todos", {"text": "Mend it", "requestId": "idem_0123456789ab"})
    team.tell(ada, use("project_plan_add", text="Test it"))
    team.runtime(ada).post("/stop")
    api.ok("DELETE", f"{team.path}/members/{ada}")
    expected = [
        ("session.create", "operator"),
        ("member.join", "operator"),
        ("task.add", "operator"),
        ("runtime.launch", "host"),
        ("task.add", ada),
        ("meshkit.call", ada),
        ("runtime.stop", "operator"),
        ("runtime.end", "host"),
        ("member.leave", "operator"),
    ]
    done = [(record["operation"], record["actor"]["id"]) for record in team.records()]
    assert [step for step in done if step in expected] == expected
    assert team.calls() == []
    project = api.ok("GET", f"/v1/projects/{team.project}/audit")["records"]
    assert [record["operation"] for record in project] == ["project.create", "member.create"]
    assert "agent.add" in [r["operation"] for r in api.ok("GET", "/v1/mesh/audit")["records"]]


def test_a_person_is_asked_about_writes_alone_and_named_in_the_record(team):
    ada = team.add("ada", agent={"approvals": "ask"})
    message = team.post("[[read missing]] [[run touch yes]] [[run touch no]]")
    assert team.answer(ada, team.approval(ada)).is_success
    assert team.answer(ada, team.approval(ada), allow=False).is_success
    team.settle(message)
    read, allowed, denied = team.calls()
    assert outcomes([read, allowed, denied]) == ["failed", "completed", "denied"]
    assert read["authorization"].endswith("no approval needed")
    assert allowed["authorization"] == "role contributor; approved by operator"
    assert (denied["authorization"], "startedAt" in denied) == ("denied by operator", False)
    steps = team.records(action=allowed["actionId"], steps=True)
    assert outcomes(steps) == ["waiting", "started", "completed"]
    assert [(team.cwd / name).exists() for name in ("yes", "no")] == [True, False]


def test_an_approval_does_not_outrank_a_permission_lost_while_it_waited(api, team):
    ada = team.add("ada", agent={"approvals": "ask"})
    message = team.post("[[run touch late]]")
    approval = team.approval(ada)
    api.ok("PUT", f"{team.path}/members/{ada}/access", {"without": ["files.write"]})
    assert refusal(team.answer(ada, approval)) == (409, "CONFLICT")
    team.settle(message)
    assert outcomes(team.calls()) == ["refused"]
    assert not (team.cwd / "late").exists()


def test_a_call_that_still_waited_when_its_runtime_stopped_is_not_uncertain(team):
    ada = team.add("ada", agent={"approvals": "ask"})
    team.post("[[run touch never]]")
    team.approval(ada)
    team.runtime(ada).post("/stop")
    assert (outcomes(team.calls()), team.summary()["uncertain"]) == (["cancelled"], [])


def test_no_credential_reaches_a_record_or_its_evidence(api, team):
    given, server_key, shaped = "plain-looking-value", "for-the-vault-only", "ghp_" + "a1B2" * 9
    servers = {"vault": {"command": "true", "env": {"OPENS": server_key}}}
    api.add_agent("ada", "demo", {"approvals": "all", "mcpServers": servers}, env={"DB": given})
    ada = api.ok("POST", f"{team.path}/members", {"name": "ada"})["member"]["id"]
    issued = api.ok("POST", f"/v1/projects/{team.project}/tokens", {"name": "ci"})["secret"]
    shown = f"$DB {server_key} {shaped} {api.token} {issued} $(cat $MONAD_AGENT_TOKEN_FILE)"
    team.tell(ada, f"[[run echo visible {shown}]]")
    own = (team.folder / "runtime" / team.id / ada / ".token").read_text().strip()
    (call,) = team.calls()
    assert team.evidence(call)["output"] == "visible" + " [redacted]" * 6 + "\n"
    stored = team.all_that_is_stored()
    assert [s for s in (given, server_key, shaped, api.token, issued, own) if s in stored] == []


def test_evidence_needs_the_right_to_read_its_conversation(api, team):
    ada, elsewhere = team.add("ada"), type(team)(api)
    team.tell(ada, "[[run echo private]]")
    cited = f"audit/evidence/{team.calls()[0]['evidence'][-1]['id']}"
    issued = api.ok("POST", f"/v1/projects/{team.project}/tokens", {"name": "vi", "role": "owner"})
    headers = {"authorization": f"Bearer {issued['secret']}"}

    def status(path):
        return api.get(path, headers=headers).status_code

    assert [status(f"{team.path}/audit"), status(f"{team.path}/{cited}")] == [200, 403]
    assert [status(f"{elsewhere.path}/audit"), status("/v1/mesh/audit")] == [404, 403]
    assert api.get(f"{elsewhere.path}/{cited}").status_code == 404
    grant = {"readerId": issued["token"]["id"], "projectMemberId": ada}
    api.ok("POST", f"{team.path}/conversation-grants", grant)
    assert status(f"{team.path}/{cited}") == 200


def test_codex_passes_required_gating_and_can_be_a_viewer(api, team, scripted_model):
    api.ok("PATCH", f"/v1/workplace/projects/{team.project}", {"requireGating": True})
    cody = team.enrol("cody", "codex", scripted_model)
    team.tell(cody, "[[run touch ran]] [[write edited text]]")
    team.set_role(cody, "viewer")
    team.tell(cody, "[[run touch never]] [[write never text]]")
    calls = team.calls()
    assert outcomes(calls) == ["completed", "completed", "refused", "refused"]
    assert {call["gating"] for call in calls} == {"gated"}
    assert sorted(path.name for path in team.cwd.glob("[!.]*")) == ["edited", "ran"]


def test_a_project_can_refuse_an_observed_member(api, team):
    pup = team.add("pup", "puppet")
    api.ok("POST", f"{team.path}/members/{pup}/launch", {})
    assert team.summary()["members"][0]["gating"] == "observed"

    api.ok("PATCH", f"/v1/workplace/projects/{team.project}", {"requireGating": True})
    assert team.runtime(pup).view()["lifecycle"]["termination"]["kind"] == "stopped"
    assert refusal(api.try_start(session=team.id)) == (409, "GATING_REQUIRED")
    assert refusal(team.runtime(pup).request("POST", "/resume", {})) == (409, "GATING_REQUIRED")
    assert team.say(f"@{team.add('ada')} [[say Gated]]") == ["Gated"]


def test_an_observed_member_runs_only_while_it_may_write(api, team):
    pup = team.add("pup", "puppet")
    launch = f"{team.path}/members/{pup}/launch"
    api.ok("POST", launch, {})
    team.set_role(pup, "viewer")
    assert team.runtime(pup).view()["lifecycle"]["termination"]["kind"] == "stopped"
    assert refusal(api.post(launch, json={})) == (409, "GATING_REQUIRED")


@pytest.mark.parametrize("provider", ["demo", "pi"])
@pytest.mark.slow
def test_a_member_reaches_its_listed_hosts_and_its_tools_and_nothing_else(
    team,
    scripted_model,
    provider,
    server,  # noqa: F811
):
    listed = f"localhost:{server.server_port}"
    # The other one listens too, so a connection that got out would be taken.
    with type(server)(("127.0.0.1", 0), server.RequestHandlerClass) as unlisted:
        ada = team.enrol("ada", provider, scripted_model, network=[listed])
        fetch = f"{sys.executable} -c 'import urllib.request as r; print(r.urlopen(\"%s\").read())'"
        urls = [f"http://{listed}/in", f"http://localhost:{unlisted.server_port}/out"]
        runs = "".join(f"[[run {fetch % url}]]" for url in urls)
        team.tell(ada, runs + use("project_post", text="Still in touch"))
    reached, refused = team.calls()
    assert outcomes([reached, refused]) == ["completed", "failed"]
    assert "served" in json.dumps(team.evidence(reached)["output"])
    assert "Connection refused" in json.dumps(team.evidence(refused)["output"])
    assert (reached["limits"]["files"], reached["limits"]["network"][0]) == ("enforced", listed)
    assert "Still in touch" in [message["text"] for message in team.messages()]


def test_a_bad_host_is_refused_when_the_agent_is_saved(api):
    agent = {"name": "ada", "provider": "demo", "adapterSettings": {"network": ["https://a/b"]}}
    assert refusal(api.put("/v1/mesh/agents/ada", json={"agent": agent})) == (400, "VALIDATION")


def test_usage_is_added_up_by_member_and_session(team):
    ada, bob = team.add("ada"), team.add("bob")
    team.tell(ada, "[[run true]]")
    team.runtime(ada).post("/stop")
    team.tell(ada, "[[say again]]")
    summary = team.summary()
    spent = {one["memberId"]: one["usage"]["total"] for one in summary["members"]}
    assert (spent, summary["usage"]["total"]) == ({ada: 330, bob: 0}, 330)


def test_records_outlive_their_session_and_evidence_does_not(api, team):
    team.tell(team.add("ada"), "[[run echo private]]")
    api.ok("DELETE", team.path)
    team.sql("UPDATE sessions SET deleted_at = '2000-01-01T00:00:00.000Z' WHERE id = :scope")
    wait_until(lambda: not team.sql("SELECT 1 FROM sessions WHERE id = :scope"))
    assert outcomes(team.calls()) == ["completed"]
    assert team.sql("SELECT 1 FROM audit_evidence WHERE scope = :scope") == []
    assert team.verify()["intact"]
