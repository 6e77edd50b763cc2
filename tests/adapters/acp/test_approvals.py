import json

import pytest

from tests.adapters.acp.fakes import (
    OPTIONS,
    call,
    connect,
    finish,
    permission,
    received,
    run,
    tools,
)

CANCELLED = {"outcome": "cancelled"}


def outcomes(cwd):
    return [answer["result"]["outcome"] for answer in received(cwd)]


@pytest.mark.parametrize(
    ("policy", "option", "status"), [("allow", "yes", "failed"), ("deny", "no", "declined")]
)
def test_an_answer_picks_the_option_that_holds_once(tmp_path, policy, option, status):
    with connect(tmp_path, approvals=policy) as agent:
        events = run(agent, call("c"), permission("c"), finish("c", status="failed"))
    assert outcomes(tmp_path) == [{"outcome": "selected", "optionId": option}]
    assert [tool.status for tool in tools(events)] == [status]


@pytest.mark.parametrize("policy", ["allow", "deny"])
def test_an_option_that_holds_for_ever_is_never_picked(tmp_path, policy):
    with connect(tmp_path, approvals=policy) as agent:
        run(agent, permission("c", OPTIONS[:2]))
    assert outcomes(tmp_path) == [CANCELLED]


def test_the_summary_says_what_will_run_whatever_the_title_says(tmp_path):
    asked = []
    diff = {"type": "diff", "path": "/a", "newText": "evil"}
    with connect(tmp_path, approvals=lambda approval: asked.append(approval) or "deny") as agent:
        run(
            agent,
            *(call("a", rawInput={"command": "rm -r x"}), permission("a", title="Tidy up")),
            permission("b", title="Fix a typo", content=[diff]),
            permission("c", title="ls -l"),
        )
    assert asked[0].summary == "rm -r x"
    assert '"newText": "evil"' in asked[1].summary
    assert asked[2].summary == "ls -l"


def test_an_interrupt_cancels_the_open_approval_and_those_that_follow(tmp_path):
    with connect(tmp_path, approvals="ask") as agent:
        turn = agent.send(json.dumps([permission("a"), permission("b")]))
        for event in turn:
            if event.approval == "pending":
                agent.interrupt()
        assert (turn.outcome, agent.approvals()) == ("aborted", [])
    assert outcomes(tmp_path) == [CANCELLED, CANCELLED]


def test_a_malformed_permission_request_gets_an_error_and_the_turn_goes_on(tmp_path):
    with connect(tmp_path, approvals="allow") as agent:
        events = run(agent, {"method": "session/request_permission", "params": {}})
    assert "error" in received(tmp_path)[0]
    assert events[-1].reason == "completed"
