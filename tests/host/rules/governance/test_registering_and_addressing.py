"""What goes beyond somebody's authority, or could mean two things, changes nothing."""

from tests.host.cli.team import driving
from tests.host.hosting import refusal
from tests.host.rules.audit.audited import Audited
from tests.host.tools.members import started


def delegate(team, holder, **bounds):
    return team.api.ok("PUT", f"{team.path}/delegations/{holder}", bounds)


def test_registering_needs_a_role_and_beyond_a_delegation_the_operators_approval(team):
    ada, other = started(team, "ada"), Audited(team.api, team.project)
    team.api.add_agent("helper", "demo")
    other.bind(ada.id)

    def register(agent="helper", **fields):
        return ada.call("member_register", agentName=agent, **fields)

    assert refusal(ada.attempt("member_register", agentName="helper")) == (403, "FORBIDDEN")
    team.set_role(ada.id, "coordinator")
    delegate(other, ada.id, agents=["helper"])
    assert "no delegation in this session" in register()["request"]["whyAsked"]
    elsewhere = ada.attempt("member_register", agentName="helper", sessionId=other.id)
    assert refusal(elsewhere) == (403, "FORBIDDEN")

    held = delegate(team, ada.id, agents=["helper"], maxRegistrations=1)
    assert "doesn't name this agent" in register("ada")["request"]["whyAsked"]
    assert "more than the requester" in register(role="owner")["request"]["whyAsked"]
    too_high = register(role="reviewer")["request"]
    assert "no higher than contributor" in too_high["whyAsked"]
    assert [*team.members()] == [ada.id]

    first = register()["projectMemberId"]
    assert "used up" in register(role="viewer")["request"]["whyAsked"]
    answer = f"{team.path}/access-requests/{too_high['id']}/answer"
    with team.holder("owner") as owner:
        assert refusal(owner.post(answer, json={"allow": True})) == (403, "FORBIDDEN")
    team.api.ok("POST", answer, {"allow": True})
    assert refusal(team.api.post(answer, json={"allow": True})) == (409, "CONFLICT")
    assert register()["status"] == "pending"

    assert ([*team.members()][:2], len(team.members())) == ([ada.id, first], 3)
    assert [*other.members()] == [ada.id]
    made = [one for one in team.records() if one["operation"] == "member.register"]
    assert [(one["actor"]["id"], one["authorization"]) for one in made] == [
        (ada.id, f"delegation {held['id']}"),
        ("operator", f"request {too_high['id']}"),
    ]


def test_a_name_that_fits_two_members_or_sessions_is_refused(team, monkeypatch):
    ada, twin_session = started(team, "ada"), Audited(team.api, team.project)
    for _ in range(2):
        team.api.ok("POST", f"{team.path}/members", {"name": "ada", "displayName": "twin"})
    monkeypatch.setenv("MESHKIT_URL", team.api.url)
    monkeypatch.setenv("MESHKIT_TOKEN", team.api.token)
    before = team.deliveries(), team.messages()

    assert "several members" in ada.attempt("agent_send", to="twin", text="Hello").text
    told = driving.refusal("say", "shop/work", "Hello", code=2)
    assert team.id in told
    assert twin_session.id in told
    assert (team.deliveries(), team.messages(), twin_session.messages()) == (*before, [])


def test_a_reference_to_another_project_is_refused_and_nothing_happens_there(team):
    ada, other = started(team, "ada"), Audited(team.api)
    eve = started(other, "eve")
    todo = eve.call("project_plan_add", text="Theirs")["todo"]
    message = other.messages()[0]["id"]
    evidence = other.records()[-1]["evidence"][0]["id"]
    team.set_role(ada.id, "owner")
    before = other.verify()["head"], other.messages(), other.deliveries()

    attempts = [
        ada.attempt("agent_send", to=eve.id, text="Hello"),
        ada.attempt("project_post", text="Hello", replyToMessageId=message),
        ada.attempt("project_plan_add", text="Ours", assigneeProjectMemberId=eve.id),
        ada.attempt("project_plan_delete", todoId=todo["id"], expectedVersion=todo["version"]),
        ada.attempt("conversation_read", member=eve.id),
        ada.attempt("conversation_share", reader=eve.id),
        ada.attempt("evidence_read", evidenceId=evidence),
        team.api.put(f"{team.path}/members/{eve.id}"),
        team.api.put(f"{team.path}/delegations/{ada.id}", json={"assignees": [eve.id]}),
        team.api.post(
            f"/v1/projects/{team.project}/tokens", json={"name": "ci", "sessionId": other.id}
        ),
    ]
    for reply in attempts:
        assert reply.status_code in (400, 404), reply.text
        assert "issues" not in reply.text, "it was refused for its shape, and not for its ids"
    ada.call("project_post", text=f"@eve @{eve.id} Hello")
    assert (other.verify()["head"], other.messages(), other.deliveries()) == before
