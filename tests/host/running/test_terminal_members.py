"""A terminal runs what it is given, so it gets only what a person types to its runtime."""

import pytest

from tests.host.teams import Team
from tests.support import wait_until


@pytest.fixture
def team(api):
    return Team(api, cwd=str(api.workspace))


@pytest.fixture
def shell(api, team):
    api.add_agent("shell", "terminal", command="bash", args=["--norc"])
    body = {"type": "mesh-agent", "name": "shell"}
    return api.ok("POST", f"{team.path}/members", body)["member"]["id"]


def type_into(team, member, command):
    team.runtime(member).post("/input", {"input": command})


def test_no_message_or_briefing_is_typed_into_it(api, team, shell):
    (notes := api.workspace / "notes.txt").write_text("kept")
    for _ in range(2):
        [told] = team.say("notes.txt needs a look; touch ran")
        assert "it is a terminal" in told
    type_into(team, shell, "history > typed; touch done")
    wait_until((api.workspace / "done").exists)
    [typed] = (api.workspace / "typed").read_text().splitlines()
    assert typed.endswith("history > typed; touch done")
    assert (notes.read_text(), (api.workspace / "ran").exists()) == ("kept", False)


def test_a_message_for_the_whole_team_passes_it_by(team, shell):
    team.add("ada")
    assert team.say("[[say hello]]") == ["hello"]


def test_once_it_has_stopped_it_is_offered_fresh(api, team, shell):
    team.say("hello")
    type_into(team, shell, "touch first")
    wait_until((api.workspace / "first").exists)
    team.runtime(shell).post("/stop")
    assert "with Fresh" in team.runtime(shell).request("POST", "/resume").text
    [told] = team.say("hello again")
    assert "with Fresh" in told
    api.ok("POST", f"{team.path}/members/{shell}/launch", {"fresh": True})
    type_into(team, shell, "touch second")
    wait_until((api.workspace / "second").exists)


def test_keys_reach_it_between_turns_and_the_audit_says_who_typed_but_not_what(api, team, shell):
    team.say("hello")
    runtime = team.runtime(shell)
    runtime.post("/resize", {"cols": 101, "rows": 37})
    assert runtime.get("/size") == {"cols": 101, "rows": 37}
    for keys in ("stty size > sizz", "\x7f", "e", "\r"):
        runtime.post("/keys", {"keys": keys})
    wait_until(lambda: (size := api.workspace / "size").exists() and size.read_text() == "37 101\n")
    runtime.post("/keys", {"keys": "\x03"})
    records = api.ok("GET", f"{team.path}/audit", member=shell)["records"]
    assert [(one["operation"], one["evidence"]) for one in records[-3:]] == [
        ("runtime.keys", []),
        ("runtime.keys", []),
        ("runtime.interrupt", []),
    ]
    assert runtime.get("/inputs") == {"inputs": []}
