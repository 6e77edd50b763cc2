"""Limited tokens, and the commands that manage access."""

import httpx
import pytest

from tests.host.cli.commands import meshkit
from tests.host.cli.team.driving import record
from tests.host.hosting import refusal


def test_only_a_hash_is_kept_and_an_expired_token_is_refused(team):
    with team.holder("viewer", expiresIn=3600) as viewer:
        assert viewer.ok("GET", "/v1/identity")["projectId"] == team.project
        assert viewer.token not in str(team.sql("SELECT * FROM tokens")) + team.all_that_is_stored()
        team.sql("UPDATE tokens SET expires_at = '2000-01-01T00:00:00.000Z'")
        assert refusal(viewer.get(team.path)) == (401, "UNAUTHORIZED")


@pytest.mark.parametrize("revoked", ["token", "grant"])
def test_revoking_cuts_off_an_open_stream_even_if_the_audit_is_damaged(api, team, revoked, caplog):
    ada = team.add("ada")
    team.tell(ada, "[[say Here]]")
    runtime, grants = team.runtime(ada), f"{team.path}/conversation-grants"
    with team.holder("viewer") as viewer:
        grant = api.ok("POST", grants, {"readerId": viewer.id, "projectMemberId": ada})
        team.break_the_chain(team.project if revoked == "token" else team.id)
        with runtime.on(viewer).events("/stream/raw") as stream:
            token = f"/v1/projects/{team.project}/tokens/{viewer.id}"
            api.ok("DELETE", token if revoked == "token" else f"{grants}/{grant['id']}")
            with pytest.raises(httpx.RemoteProtocolError):
                list(stream)
        caplog.clear()  # The server reports a stream that is cut off as an error.
        again = runtime.on(viewer).request("GET", "/events/raw")
        assert again.status_code == (401 if revoked == "token" else 403)


def test_what_a_token_says_is_recorded_under_its_name(team):
    ada = team.add("ada")
    team.tell(ada, "[[say Here]]")
    with team.holder("coordinator") as coordinator:
        team.runtime(ada).on(coordinator).post("/input", {"input": "[[slow 600]]"})
        team.runtime(ada).on(coordinator).post("/steer", {"input": "[[slow 601]]"})
        team.runtime(ada).on(coordinator).post("/interrupt")
        coordinator.ok("POST", f"{team.path}/messages", {"text": "Done", "generate": False})
    own = [one for one in team.records() if one["actor"].get("name") == "a coordinator"]
    assert [(one["operation"], team.evidence(one)) for one in own] == [
        ("runtime.input", {"input": "[[slow 600]]"}),
        ("runtime.steer", {"input": "[[slow 601]]"}),
        ("runtime.interrupt", {}),
        ("message.post", {}),
    ]


def test_a_request_is_answered_and_a_session_adopted_on_the_command_line(api, team, monkeypatch):
    monkeypatch.setenv("MESHKIT_URL", api.url)
    monkeypatch.setenv("MESHKIT_TOKEN", api.token)
    api.add_agent("ada", "demo")
    with team.holder("coordinator") as coordinator:
        asked = coordinator.ok("POST", f"{team.path}/registrations", {"agentName": "ada"})
    assert "a coordinator asks to register ada" in meshkit("approvals").stdout
    meshkit("approve", asked["request"]["id"])
    assert len(team.members()) == 1

    old = api.new_session(title="old")
    digest = meshkit("session", "adopt", old, "shop").stderr.split()[-1]
    assert (
        record("session", "adopt", old, "shop", "--reviewed", digest)["projectId"] == team.project
    )
