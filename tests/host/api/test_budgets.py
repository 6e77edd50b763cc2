"""Setting and reading budgets, and the health that `status` gives a member."""

from datetime import UTC, datetime, timedelta

import pytest

from meshkit import InvalidOption
from meshkit.client import SyncClient
from meshkit_host._running.hosted import HostedRuntime
from tests.host.hosting import Api, refusal
from tests.host.running.budgeting import limit, path_of, status
from tests.host.teams import Team
from tests.host.tools.members import started
from tests.support import wait_until


@pytest.fixture
def team(api):
    return Team(api)


def holder(team, **token):
    issued = team.api.ok("POST", f"/v1/projects/{team.project}/tokens", {"name": "t", **token})
    return Api(team.api.url, issued["secret"], team.api.workspace)


def test_a_change_keeps_the_limits_that_it_does_not_name(api, team):
    ada = team.add("ada")
    with SyncClient(api.url, token=api.token) as client:
        budgets = client.budgets
        budgets.set_for_project(team.project, max_tokens=1000)
        budgets.set_for_project(team.project, max_tokens=10, per="day")
        budgets.set_for_project(team.project, max_cost_usd=2.5)
        budgets.set_for_member(team.project, ada, max_cost_usd=1)
        assert [(b.name, b.per, b.max_tokens, b.max_cost_usd) for b in budgets.list()] == [
            ("ada", "all", None, 1),
            ("shop", "all", 1000, 2.5),
            ("shop", "day", 10, None),
        ]
        assert client.sessions.status(team.id).budgets == budgets.list()
        assert budgets.set_for_session(team.id, max_tokens=None) == []
        with pytest.raises(InvalidOption):
            budgets.set_for_session(team.id, max_tokens=-1)


def test_what_is_no_limit_is_refused(api, team):
    wrong = [{}, {"per": "day"}, {"maxCost": 5}, {"maxTokens": 1, "per": "week"}]
    wrong += [{"maxTokens": value} for value in (-1, 1.5, "5", True, 10**30)]
    wrong += [{"maxCostUsd": value} for value in (-0.01, "5", 1e300)]
    assert {api.patch(path_of(team, "session"), json=body).status_code for body in wrong} == {400}
    stranger = Team(api).add("stranger")
    assert api.patch(path_of(team, "member", stranger), json={"maxTokens": 1}).status_code == 404
    assert api.ok("GET", "/v1/budgets") == {"budgets": []}


def test_a_change_against_an_old_version_is_refused(api, team):
    def change(version, tokens):
        headers = {"if-match": f'"{version}"'}
        return api.patch(path_of(team, "project"), json={"maxTokens": tokens}, headers=headers)

    [first] = change("", 1).json()["budgets"]
    assert change("", 2).status_code == 412
    assert change(first["updatedAt"], 3).is_success
    assert change(first["updatedAt"], 4).status_code == 412


def test_neither_an_owner_nor_its_token_changes_a_budget(api, team):
    ada = started(team, "ada")
    api.ok("PUT", f"/v1/projects/{team.project}/members/{ada.id}/role", {"role": "owner"})
    before = limit(team, "member", ada.id, maxTokens=1000)
    with holder(team, role="owner") as owner, Api(api.url, ada.token, api.workspace) as member:
        for scope in ("project", "session", "member"):
            path, body = path_of(team, scope, ada.id), {"maxTokens": None}
            assert refusal(owner.patch(path, json=body)) == (403, "FORBIDDEN")
            assert member.patch(path, json=body).status_code == 401
            assert not ada.request("PATCH", path, body).is_success
    assert api.ok("GET", "/v1/budgets")["budgets"] == before


def test_a_token_sees_only_the_budgets_that_hold_in_its_place(api, team):
    sibling, foreign = Team(api, team.project, title="other"), Team(api)
    for one, name in ((team, "ada"), (sibling, "bob"), (foreign, "cy")):
        member = one.add(name)
        for scope in ("project", "session", "member"):
            limit(one, scope, member, maxTokens=1)

    def seen(**token):
        with holder(team, role="viewer", **token) as viewer:
            return [one["name"] for one in viewer.ok("GET", "/v1/budgets")["budgets"]]

    assert seen() == ["ada", "bob", "shop", "other", "work"]
    assert seen(sessionId=team.id) == ["ada", "shop", "work"]


def health(team):
    [member] = status(team)["members"]
    return member["health"], member.get("retryAt")


def test_status_warns_of_a_member_whose_provider_reports_no_usage(team, monkeypatch):
    def uncounted():
        return [text for text in status(team)["warnings"] if text.startswith("No budget counts")]

    monkeypatch.setattr(HostedRuntime, "usage", None)
    ada, _ = team.add("ada"), team.add("bob")
    team.say("[[say hi]]", to=[ada])
    assert uncounted() == []

    limit(team, "session", maxTokens=1000)

    assert uncounted() == [
        "No budget counts what ada spends, since its provider has reported no usage."
    ]


def test_status_says_who_is_rate_limited_or_signed_out_until_a_turn_succeeds(team):
    team.add("ada")
    began = datetime.now(UTC)
    team.say("[[fail 429 3600]]")
    state, retry_at = health(team)
    assert state == "rate-limited"
    waited = datetime.fromisoformat(retry_at) - timedelta(hours=1)
    assert began - timedelta(seconds=1) <= waited <= datetime.now(UTC)
    team.say("[[fail 401]]")
    assert health(team) == ("signed out", None)
    team.say("hello")
    assert health(team) == ("idle", None)
    assert status(team)["members"][0]["context"] == {"used": 330, "size": 200_000}


def test_a_member_is_rate_limited_for_as_long_as_its_provider_waits_to_retry(api, team):
    member = team.add("ada")
    team.post("[[retry 429 3600]] [[loop]]")
    wait_until(lambda: health(team)[1])
    assert health(team)[0] == "rate-limited"
    team.runtime(member).post("/interrupt")
    team.post(f"[[retry 429 3600]] [[run touch {api.workspace}/past; sleep 1000]]")
    wait_until((api.workspace / "past").exists)
    assert health(team) == ("working", None)


def test_a_member_that_cannot_start_for_want_of_a_sign_in_is_signed_out(api, team):
    api.add_agent("ada", env={"SIGNED_OUT": "1"})
    api.ok("POST", f"{team.path}/members", {"name": "ada"})
    team.say("hello")
    assert health(team) == ("signed out", None)
