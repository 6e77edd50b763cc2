"""What a form needs of the host: versions, keys, errors by field, and titles."""

import pytest

from meshkit import wire
from meshkit.client import Conflict, SyncClient
from meshkit_host._base.permissions import Caller, Permission
from meshkit_host._operations.titles import titles_of
from tests.host.rules.audit.audited import Audited

ADA = "/v1/mesh/agents/ada"


def test_an_agent_is_added_once_and_changed_in_part(api):
    settings = {"model": "small", "approvals": "reads"}
    ada = wire.Profile(name="ada", provider="demo", env={"A": "secret"}, adapter_settings=settings)
    with SyncClient(api.url, token=api.token) as client:
        client.agents.add(ada)
        with pytest.raises(Conflict, match="an agent named ada already"):
            client.agents.add(ada)
        change = wire.AgentChange(adapter_settings={"model": None, "instructions": "Be brief."})
        changed = client.agents.update("ada", change)
    assert changed.adapter_settings.model_dump() == {
        "approvals": "reads",
        "instructions": "Be brief.",
    }
    assert changed.env == {"A": wire.MASK}

    for settings in ({"netwrok": []}, {"approvals": "some"}):
        assert api.patch(ADA, json={"adapterSettings": settings}).status_code == 400
    api.ok("DELETE", ADA)
    assert api.patch(ADA, json={"args": []}).status_code == 404


def test_a_change_at_an_old_version_is_refused(api):
    team = Audited(api)
    member = f"/v1/projects/{team.project}/members/{team.add('ada')}"
    edits = [
        ("PATCH", ADA, {"args": ["-v"]}, api.get(ADA).headers["etag"]),
        (
            "PUT",
            f"{member}/role",
            {"role": "viewer"},
            f'"{api.ok("GET", member)["member"]["updatedAt"]}"',
        ),
    ]
    for method, path, body, version in edits:
        tries = [api.request(method, path, json=body, headers={"if-match": version}) for _ in "12"]
        assert [reply.status_code for reply in tries] == [200, 412], path


def test_an_issue_names_its_field_and_says_what_it_must_be(api):
    agent = {"name": "a/b", "command": "python3 -i", "displayName": "x" * 201, "enabled": "maybe"}
    issues = api.post("/v1/mesh/agents", json={"agent": agent}).json()["details"]["issues"]
    said = dict(issue.removeprefix("body.agent.").split(": ", 1) for issue in issues)
    assert said["provider"] == "is required"
    assert said["displayName"] == "may have at most 200 characters"
    assert said["command"].startswith("must be one program's name or path")
    assert said["name"].startswith("can't be empty or only dots, or hold /")
    assert said["enabled"].startswith("must be a valid boolean")


def test_titles_are_for_those_who_see_the_whole_host(api):
    team = Audited(api)
    ada = team.add("ada")
    task = api.ok("POST", f"{team.path}/tasks", {"text": "x" * 300})["task"]["id"]
    action = team.records()[-1]["actionId"]
    ids = [team.project, team.id, ada, task, action, "todo_000000000000", "operator"]
    assert api.ok("GET", "/v1/titles", id=ids)["titles"] == {
        team.project: "shop",
        team.id: "work",
        ada: "ada",
        task: "x" * 200,
        action: "x" * 200,
    }
    with team.holder("owner") as limited:
        assert limited.get("/v1/titles", params={"id": ada}).status_code == 403


def test_a_title_needs_the_permission_to_read_its_kind_of_record(api):
    team = Audited(api)

    def titles(host, *held):
        caller = Caller("plugin", frozenset({Permission.OBSERVE, *held}), "http")
        with host.database.read() as tx:
            return titles_of(tx, caller, [team.project, team.id])

    assert api.inside(titles) == {}
    assert api.inside(lambda host: titles(host, Permission.READ_SESSION)) == {team.id: "work"}
