import pytest

from meshkit_host._rules.teams.origin import stamp
from meshkit_host._rules.teams.project_sessions import create_project_session
from tests.host.hosting import refusal
from tests.host.teams import Team, new_project

MEMBER = {
    *("id", "projectId", "profileId", "type", "displayName", "customPrompt", "launchOverrides"),
    *("workingDirectoryOverride", "lifecycle", "createdAt", "updatedAt"),
}
BINDING = {
    *("sessionId", "projectMemberId", "lastDeliveredSeq", "lastVisibleSeq", "lifecycle"),
    *("currentNativeRuntimeSessionId", "lastHealth", "createdAt", "updatedAt"),
}


@pytest.fixture
def team(api):
    return Team(api)


def with_templates(api, **fields):
    api.add_agent("ada", "demo")
    settings = {"cwd": "/srv", "customPrompt": "Be kind.", "modelId": "m"}
    templates = [
        {"id": "writer", "type": "mesh-agent", "name": "ada", "settings": settings},
        {"id": "critic", "type": "acp", "name": "ada"},
    ]
    path = f"/v1/workplace/projects/{(project := new_project(api))}"
    api.ok("PATCH", path, {"memberTemplates": templates, **fields})
    return project


def test_each_template_is_one_member_in_every_session(api):
    project = with_templates(api)
    first, second = Team(api, project), Team(api, project)
    writer, critic = (joined["member"] for joined in first.members().values())
    assert list(second.members()) == [writer["id"], critic["id"]]
    assert (writer["profileId"], writer["launchOverrides"]) == ("writer", {"modelId": "m"})
    assert (writer["customPrompt"], writer["workingDirectoryOverride"]) == ("Be kind.", "/srv")
    assert (writer["displayName"], critic["displayName"]) == ("ada", "ada-2")
    assert first.runtimes() == []


def test_an_invitation_can_be_repeated_and_has_the_strict_shape(api):
    team = Team(api, with_templates(api, autoInviteProjectMembers=False))
    assert team.members() == {}
    first, again = (api.post(f"{team.path}/members", json={"templateId": "critic"}) for _ in "12")
    assert (first.status_code, first.json()) == (201, again.json())
    assert {name: set(part) for name, part in first.json().items()} == {
        "member": MEMBER,
        "binding": BINDING,
    }


def test_one_agent_added_twice_is_two_members(team):
    assert team.add("ada") != team.add("ada")
    assert [joined["member"]["profileId"] for joined in team.members().values()] == ["ada", "ada"]


def test_what_does_not_exist_or_belong_is_refused(api, team):
    stranger, members = Team(api).add("ada"), f"{team.path}/members"
    assert refusal(api.put(f"{members}/{stranger}")) == (404, "NOT_FOUND")
    assert refusal(api.delete(f"{members}/{stranger}")) == (404, "NOT_FOUND")
    assert refusal(api.get(f"/v1/projects/{team.project}/members/{stranger}")) == (404, "NOT_FOUND")
    assert refusal(api.post(members, json={"templateId": "t"})) == (404, "NOT_FOUND")
    assert refusal(api.post(members, json={"name": "eve"})) == (404, "MESH_AGENT_NOT_FOUND")
    standalone = f"/v1/sessions/{api.new_session()}/members"
    assert refusal(api.post(standalone, json={"name": "ada"})) == (400, "VALIDATION")
    assert api.ok("GET", f"{team.path}/project-roster") == {"members": []}


def test_a_role_has_a_route_of_its_own(api, team):
    path = f"/v1/projects/{team.project}/members/{team.add('ada')}"
    assert api.ok("GET", path)["role"] == "contributor"
    assert set(api.ok("PUT", f"{path}/role", {"role": "viewer"})["member"]) == MEMBER
    assert refusal(api.put(f"{path}/role", json={"role": "king"})) == (400, "VALIDATION")
    assert api.ok("GET", path)["role"] == "viewer"


@pytest.mark.parametrize("transport", ["acp", "channel"])
def test_another_transports_session_refuses_member_changes_and_messages(api, transport):
    project = with_templates(api)

    def create(host):
        with host.database.write() as tx:
            origin = stamp(transport, None)
            return create_project_session(tx, project, title="t", cwd=None, origin=origin)

    team = Team(api, project, api.inside(create))
    before = team.members()
    member = f"{team.path}/members/{next(iter(before))}"
    replies = [
        api.post(f"{team.path}/members", json={"name": "ada"}),
        api.put(member),
        api.delete(member),
        api.post(f"{team.path}/messages", json={"text": "hi"}),
        api.post(f"/v1/channels/{team.id}/messages", json={"text": "hi"}),
    ]
    assert set(map(refusal, replies)) == {(403, "FORBIDDEN")}
    assert team.members() == before


def test_one_member_in_two_sessions_keeps_them_apart(api, team):
    ada, other = team.add("ada"), Team(api, team.project)
    other.bind(ada)
    team.say("walrus [[say noted]]")
    assert team.say("[[recall walrus]]") == ["remembered"]
    assert other.binding(ada)["lastDeliveredSeq"] == 0
    assert other.say("[[recall walrus]]") == ["unknown"]
    assert [session.binding(ada)["lastDeliveredSeq"] for session in (team, other)] == [3, 1]
    here, there = team.runtime(ada).view(), other.runtime(ada).view()
    assert here["providerSessionRef"] != there["providerSessionRef"]
    delivery = team.deliveries()[0]
    for path in (f"deliveries/{delivery['id']}", f"sessions/{here['id']}/events/raw"):
        assert api.get(f"/v1/mesh/{path}", params=team.scope).is_success
        assert refusal(api.get(f"/v1/mesh/{path}", params=other.scope)) == (404, "NOT_FOUND")

    api.ok("DELETE", f"{team.path}/members/{ada}")
    assert [runtime["lifecycle"]["state"] for runtime in team.runtimes()] == ["terminal"]
    assert other.binding(ada)["lastHealth"] == "running"
    assert team.members() == {}
    assert [m["id"] for m in api.ok("GET", f"{team.path}/project-roster")["members"]] == [ada]
    assert team.bind(ada)["binding"]["lastDeliveredSeq"] == 3
    assert team.say("[[recall walrus]]") == ["remembered"]


def test_a_disabled_member_is_stopped_and_gets_nothing(api, team):
    ada = team.add("ada")
    team.say("[[say hi]]")
    team.change(ada, lifecycle="disabled")
    assert team.binding(ada)["lastHealth"] == "stopped"
    assert team.settle(team.post("anyone?"))["deliveries"] == []
    assert refusal(api.put(f"{Team(api, team.project).path}/members/{ada}")) == (409, "CONFLICT")


def test_configuration_resolves_in_order_and_is_frozen_at_launch(api, tmp_path):
    team = Team(api, new_project(api, cwd=str(api.workspace)))
    agent = {"model": "of-agent", "instructions": "walrus"}
    ada = team.add("ada", agent=agent)
    bob = team.add(
        "bob", agent=agent, modelId="of-member", customPrompt="narwhal", cwd=str(tmp_path)
    )
    assert team.say("@bob [[model]]") == ["of-member"]
    assert team.say("@bob [[recall narwhal]]") == ["remembered"]
    assert team.say("@ada [[recall walrus]]") == ["remembered"]
    assert team.say("@ada [[model]]") == ["of-agent"]
    assert team.runtime(bob).view()["workingPath"] == str(tmp_path)

    overrides = {"modelId": "newer", "allowAutopilot": False}
    team.change(ada, launchOverrides=overrides, workingDirectoryOverride=str(tmp_path))
    assert team.say("@ada [[model]]") == ["of-agent"]
    assert team.runtime(ada).view()["approvals"] == "all"
    view = team.runtime(ada).post("/restart")["session"]
    assert team.say("@ada [[model]]") == ["newer"]
    assert (view["approvals"], view["workingPath"]) == ("ask", str(api.workspace))
