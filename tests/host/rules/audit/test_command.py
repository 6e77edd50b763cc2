"""`meshkit audit`, and the options of other commands that belong to it."""

import pytest

from meshkit.client import SyncClient
from tests.host.cli.commands import meshkit
from tests.host.cli.team.driving import record, refusal


@pytest.fixture(autouse=True)
def _found_by_commands(api, monkeypatch):
    monkeypatch.setenv("MESHKIT_URL", api.url)
    monkeypatch.setenv("MESHKIT_TOKEN", api.token)


def test_it_lists_shows_settles_and_verifies(team):
    ada = team.add("ada")
    team.tell(ada, "[[run printf 'in\\033[2Jsight']]")
    team.begin_a_long_command(ada)
    team.runtime(ada).post("/stop")
    action = team.uncertain()["id"]
    listed = meshkit("audit", "shop/work").stdout
    assert all(text in listed for text in (action, "@ada", "blocks work", "(session)"))
    assert f"{team.summary()['usage']['total']:,}" in listed.partition("(session)")[2]
    assert action in meshkit("status", "shop/work").stdout
    shown = meshkit("audit", "shop/work", "--show", team.calls()[0]["actionId"]).stdout
    assert all(text in shown for text in ("approvals: all", "advisory", "2Jsight"))
    assert "\x1b" not in shown

    assert "go together" in refusal("audit", "shop/work", "--resolve", action, code=2)
    meshkit("audit", "shop/work", "--escalate", action, "--reason", "No time")
    finding = ("--effect", "applied", "--evidence", "half has one line")
    assert record("audit", "shop/work", "--resolve", action, *finding)["outcome"] == "resolved"

    assert "Intact" in meshkit("audit", "shop/work", "--verify").stdout
    team.drop_the_guard()
    team.sql("DELETE FROM audit_records WHERE scope = :scope AND seq = 2")
    assert meshkit("audit", "shop/work", "--verify", code=1).stdout == "record 2 is missing\n"


def test_an_agents_hosts_and_a_projects_gating_are_set_from_the_command_line(team):
    added = record("agent", "add", "ada", "--provider", "demo", "--allow-host", "PyPI.org")
    assert added["adapterSettings"]["network"] == ["pypi.org"]
    assert (
        "network" not in record("agent", "edit", "ada", "--unset", "allow-host")["adapterSettings"]
    )
    assert record("project", "edit", "shop", "--require-gating")["requireGating"] is True
    with SyncClient() as client:
        assert client.audit.list(team.project).records[-1].details["require_gating"] is True
        assert client.audit.list("host").records[-1].details["changed"] == ["adapter_settings"]
        assert client.audit.verify("host").intact
