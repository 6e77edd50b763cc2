"""An agent's `approvals` and `mode`, and what the audit says of the calls that they decide."""

import pytest

from meshkit import InvalidOption
from meshkit.client import SyncClient


def test_edits_inside_the_roots_run_unasked_and_the_rest_asks(team):
    ada = team.add("ada", agent={"approvals": "edits"})
    message = team.post("[[write a.txt x]] [[run true]]")
    assert team.answer(ada, team.approval(ada)).is_success
    team.settle(message)
    written, ran = team.calls()
    assert [
        (one["details"]["kind"], one["target"], one["authorization"]) for one in (written, ran)
    ] == [
        ("edit", str(team.cwd / "a.txt"), "role contributor; approvals: edits"),
        ("execute", "true", "role contributor; approved by operator"),
    ]
    assert [change["kind"] for change in team.evidence(written)["changes"]] == ["add"]


@pytest.mark.parametrize(("mode", "autopilot"), [("reads", True), ("edits", False)])
def test_an_edit_asks_under_reads_and_without_autopilot(team, mode, autopilot):
    ada = team.add("ada", agent={"approvals": mode}, allowAutopilot=autopilot)
    team.post("[[write a.txt x]]")
    team.approval(ada)
    [asked] = team.runtime(ada).get("/approvals")["approvals"]
    assert (asked["tool"]["kind"], asked["writes"], asked["insideRoots"]) == ("edit", True, True)


def test_a_client_is_asked_only_the_rest_and_cannot_promise_less(api):
    api.add_agent("ada", "demo", {"approvals": "edits"})
    with (
        SyncClient(api.url, token=api.token) as client,
        client.connect("ada", cwd=api.workspace, approvals="ask") as agent,
    ):
        turn = agent.send("[[write a.txt x]] [[run true]]")
        assert next(e for e in turn if e.approval == "pending").tool.kind == "execute"
        for stricter in ({"approvals": "reads"}, {"questions": "ask"}):
            with pytest.raises(InvalidOption), client.connect(agent.runtime, **stricter):
                pass


def test_only_one_who_may_approve_lifts_an_agents_plan_mode(team):
    ada = team.add("ada", agent={"mode": "plan"})
    team.tell(ada, "[[write a.txt x]]")
    assert not (team.cwd / "a.txt").exists()
    runtime, lift = team.runtime(ada), {"mode": "default"}
    with team.holder("coordinator") as client:
        assert runtime.on(client).request("POST", "/configure", {"model": "other"}).is_success
        assert runtime.on(client).request("POST", "/configure", lift).status_code == 403
    runtime.post("/configure", lift)
    team.tell(ada, "[[write a.txt x]]")
    assert (team.cwd / "a.txt").exists()
