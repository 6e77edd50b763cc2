"""Work records are shared, and a conversation isn't."""

import json
import shutil

import pytest

from tests.host.hosting import refusal
from tests.host.rules.audit.audited import Audited, use
from tests.host.rules.governance.governed import all_sent
from tests.host.tools.members import Member, started

pytestmark = pytest.mark.timeout(400)
PRIVATE = "quince-marmalade"


def confide(team, member):
    """Only its own conversation and evidence get the word: no message or record holds it."""
    team.tell(member, "[[run echo quince-marma$(echo lade)]]")
    assert PRIVATE in json.dumps(team.runtime(member).history())


def stored_conversation(team, member):
    files = (Member(team, member).private / "conversations").rglob("*.jsonl")
    (only,) = (
        path for path in files if team.runtime(member).view()["providerSessionRef"] in path.name
    )
    return only


@pytest.mark.parametrize("provider", ["pi", "claude-code"])
def test_a_colleague_reads_shared_work_but_a_conversation_only_with_a_grant_that_loads_nothing(
    team, provider, scripted_model
):
    confide(team, ada := team.enrol("ada", "demo", None))
    bob = team.enrol("bob", provider, scripted_model)
    task = {"text": "Count the jars", "requestId": "idem_0123456789ab"}
    team.api.ok("POST", f"{team.path}/plan/todos", task)
    evidence = use("evidence_read", evidenceId=team.calls()[0]["evidence"][-1]["id"])
    conversation = use("conversation_read", member="ada")
    file = f"[[run cat {stored_conversation(team, ada)}]]"

    team.tell(bob, use("project_plan_list") + conversation + evidence + file)
    last = json.dumps(scripted_model.requests[-1]["body"]["messages"])
    assert "Count the jars" in last
    assert (last.count("needs a grant of its own"), "No such file" in last) == (2, True)

    grant = {"readerId": bob, "projectMemberId": ada}
    team.api.ok("POST", f"{team.path}/conversation-grants", grant)
    team.runtime(bob).post("/stop")
    team.tell(bob, "[[say Resumed]]")
    assert PRIVATE not in all_sent(scripted_model)

    team.tell(bob, conversation)
    assert PRIVATE in all_sent(scripted_model)
    reads = [one for one in team.records() if one["operation"] == "conversation.read"]
    assert [(one["actor"]["id"], one["target"]) for one in reads] == [(bob, ada)]


def test_a_grant_is_for_one_reader_member_and_session_and_is_not_passed_on(team):
    ada, bob, cy = (started(team, name) for name in ("ada", "bob", "cy"))
    other = Audited(team.api, team.project)
    other.bind(ada.id), other.bind(bob.id)
    other.tell(ada.id, "[[say Here]]")
    bob_elsewhere = Member(other, bob.id).start()
    team.set_role(ada.id, "coordinator")
    grant = ada.call("conversation_share", reader="bob")

    def reads(reader, member):
        return reader.attempt("conversation_read", member=member).status_code

    assert [reads(bob, "ada"), reads(bob, "cy"), reads(cy, "ada")] == [200, 403, 403]
    assert [reads(ada, "bob"), reads(bob_elsewhere, "ada")] == [403, 403]
    with team.holder("owner") as owner:
        team.api.ok(
            "POST",
            f"{team.path}/conversation-grants",
            {"readerId": owner.id, "projectMemberId": ada.id},
        )
        onward = {"readerId": cy.id, "projectMemberId": ada.id}
        passed_on = owner.post(f"{team.path}/conversation-grants", json=onward)
    assert refusal(passed_on) == (403, "FORBIDDEN")
    team.api.ok("DELETE", f"{team.path}/conversation-grants/{grant['id']}")
    assert reads(bob, "ada") == 403


@pytest.mark.parametrize("planted", ["file", "folder"])
def test_a_planted_link_does_not_make_the_host_read_a_colleagues_history(team, planted):
    confide(team, ada := team.enrol("ada", "demo", None))
    bob = team.enrol("bob", "demo", None)
    team.tell(bob, "[[say Here]]")
    theirs, own = stored_conversation(team, ada), stored_conversation(team, bob)
    if planted == "file":
        team.tell(bob, f"[[run ln -sf {theirs} {own}]]")
        assert own.is_symlink()
        team.runtime(bob).post("/stop")
    else:
        team.tell(bob, f"[[run mv {own.parent} moved]]")
        assert team.calls()[-1]["outcome"] == "failed"
        # The sandbox forbids that, but suppose that it had come about.
        team.runtime(bob).post("/stop")
        theirs.with_name(own.name).write_bytes(theirs.read_bytes())
        shutil.rmtree(own.parent)
        own.parent.symlink_to(theirs.parent)
    assert PRIVATE in own.read_text()

    for view in ("raw", "convenience"):
        reply = team.runtime(bob).request("GET", f"/events/{view}")
        assert not reply.is_success
        assert PRIVATE not in reply.text
    assert not team.runtime(bob).request("POST", "/resume", {}).is_success


def test_no_path_leads_a_member_to_another_project_or_to_the_hosts_own_files(team):
    other = Audited(team.api)
    other.tell(other.add("eve"), "[[run echo quince-marma$(echo lade) > jar]]")
    ada = Member(team, team.enrol("ada", "demo", None)).start()
    jar, token = other.cwd / "jar", team.api.home / "operator.token"
    upward = f"../../../{other.project}/sessions/{other.id}/jar"
    assert (team.cwd / upward).read_text().strip() == PRIVATE

    attempts = [f"cat {jar}", f"cat {upward}", f"cat {token}", f"echo spoilt > {upward}"]
    team.tell(ada.id, "".join(f"[[run {command}]]" for command in attempts))
    assert [call["outcome"] for call in team.calls()] == ["failed"] * len(attempts)
    team.tell(ada.id, f"[[run ln -s {jar} link]]")
    for path in (jar, token, team.cwd / upward, team.cwd / "link"):
        reply = ada.attempt("project_post", text="Look", attachments=[{"path": str(path)}])
        assert refusal(reply)[0] == 403, reply.text
    assert jar.read_text().strip() == PRIVATE
    assert PRIVATE not in team.all_that_is_stored()
