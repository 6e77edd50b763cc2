"""Removal stops a member in one session. Disabling its agent stops it everywhere."""

import pytest

from tests.host.hosting import refusal
from tests.host.rules.audit.audited import Audited
from tests.host.rules.governance.governed import is_running, try_launch
from tests.host.tools.members import started
from tests.support import wait_until


@pytest.mark.slow
def test_removal_stops_that_sessions_work_alone_and_leaves_its_effect_to_be_reconciled(team):
    ada, bob = started(team, "ada"), started(team, "bob")
    other = Audited(team.api, team.project)
    other.bind(ada.id)
    elsewhere = other.post("[[run touch began; until [ -e go ]; do sleep 0.05; done]]")
    team.set_role(ada.id, "coordinator")
    team.api.ok("PUT", f"{team.path}/delegations/{ada.id}", {"assignees": "all"})
    grant = {"readerId": ada.id, "projectMemberId": bob.id}
    team.api.ok("POST", f"{team.path}/conversation-grants", grant)
    team.begin_a_long_command(ada.id)
    wait_until((other.cwd / "began").exists)

    team.api.ok("DELETE", f"{team.path}/members/{ada.id}")
    assert ada.runtime.view()["lifecycle"]["termination"]["kind"] == "stopped"
    assert refusal(ada.attempt("project_post", text="Still")) == (403, "MESH_SESSION_NOT_ACTIVE")
    assert refusal(try_launch(team, ada.id)) == (409, "CONFLICT")
    assert refusal(ada.runtime.request("POST", "/resume", {})) == (409, "CONFLICT")
    assert is_running(team, bob.id)
    (other.cwd / "go").touch()
    other.settle(elsewhere)
    assert [call["outcome"] for call in other.calls()] == ["completed"]

    action = team.uncertain()
    assert (team.cwd / "half").read_text() == "once\n"
    team.bind(ada.id)
    team.tell(ada.id, "[[run touch onward]]")
    assert not (team.cwd / "onward").exists()
    assert team.act_on(action, "resolve", effect="applied", evidence="One line").is_success
    team.tell(ada.id, "[[run touch onward]]")
    assert (team.cwd / "onward").exists()
    standing = ada.start().call("access_info")
    assert (standing["delegation"], standing["readableConversations"]) == (None, [])


def test_disabling_an_agent_stops_it_in_every_project_and_no_other_agent(team):
    other = Audited(team.api)
    here, there, bob = started(team, "ada"), started(other, "ada"), started(team, "bob")
    team.api.ok("POST", "/v1/mesh/agents/ada/disable")
    assert [is_running(one.team, one.id) for one in (here, there, bob)] == [False, False, True]
    assert refusal(try_launch(other, there.id)) == (409, "CONFLICT")
    team.api.ok("POST", "/v1/mesh/agents/ada/enable")
    assert other.say("[[recall Here]]") == ["remembered"]
