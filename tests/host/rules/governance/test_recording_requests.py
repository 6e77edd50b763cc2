"""Chat and reading need no task. A change comes under one, which the host records if it may."""

import pytest

from meshkit_host._rules.work import current_task
from tests.host.rules.governance.working import client_as, delegate, join, last_call, latest, write
from tests.support import wait_until


def test_chat_and_reading_need_no_task_but_a_change_gets_a_recorded_assignment(desk):
    ada, tasks = join(desk, "ada").id, desk.client.tasks
    (desk.cwd / "notes").write_text("marmalade")
    desk.tell(ada, "[[read notes]]")
    assert (last_call(desk, ada)["outcome"], tasks.list(desk.id)) == ("completed", [])

    desk.settle(message := desk.post("@ada Tidy up. [[run touch one]] [[run touch two]]"))
    (task,) = tasks.list(desk.id)
    assert (task.recorded_from, task.status) == (message, "completed")
    assert task.text.startswith("@ada Tidy up.")
    assert (task.assignment.member_id, task.assignment.assigned_by) == (ada, "operator")
    assert [call.get("taskId") for call in desk.calls()] == [None, task.id, task.id]
    assert [todo.id for todo in desk.client.plan.get(desk.id).todos] == [task.id]


@pytest.mark.slow
def test_a_request_from_somebody_who_may_not_assign_changes_nothing(desk):
    ada, bob = join(desk, "ada"), join(desk, "bob")
    assert write(desk, ada.id, "earlier")["outcome"] == "completed"

    # Naming oneself in the Plan is a proposal, and gives no authority either.
    ada.call("project_plan_add", text="Mine now", assigneeProjectMemberId=ada.id)
    desk.settle(bob.call("project_post", text="@ada [[run touch peer]]")["message"]["id"])
    with client_as(desk, "contributor") as guest:
        desk.settle(guest.sessions.post(desk.id, "@ada [[run touch guest]]"))

    for call in desk.calls()[1:]:
        assert call["outcome"] == "refused"
        assert "no assignment" in call["reason"]
    assert (len(desk.calls()), [path.name for path in desk.cwd.iterdir()]) == (3, ["earlier"])
    assert [bool(task.assignment) for task in desk.client.tasks.list(desk.id)] == [True, False]


def test_a_coordinators_request_counts_within_its_delegation_and_a_private_one_stays_so(desk):
    ada, cora = join(desk, "ada"), join(desk, "cora", "coordinator")
    desk.settle(cora.call("project_post", text="@ada [[run touch early]]")["message"]["id"])
    assert last_call(desk, ada.id)["outcome"] == "refused"

    delegation = delegate(desk, cora, ada)
    cora.call("agent_send", to="ada", text="In confidence: [[run touch late]]")
    wait_until((desk.cwd / "late").exists)
    (task,) = desk.client.tasks.list(desk.id)
    assert task.text == "A request from cora to ada"
    assert task.assignment.authorization == f"delegation {delegation}"


@pytest.mark.slow
def test_an_interrupted_request_is_set_aside_and_a_denied_one_is_cancelled(desk):
    ada, tasks = join(desk, "ada").id, desk.client.tasks
    message = desk.post("@ada [[run touch half]] [[slow 1000]]")
    wait_until(lambda: [call for call in desk.calls() if call["outcome"] == "completed"])
    desk.runtime(ada).post("/interrupt")
    desk.settle(message)
    (half,) = tasks.list(desk.id)
    assert (half.status, half.assignment.set_aside) == ("pending", True)
    assert write(desk, ada, "other")["taskId"] != half.id

    bob = desk.add("bob", agent={"approvals": "ask"})
    message = desk.post("@bob [[run touch unwanted]]")
    desk.answer(bob, desk.approval(bob), allow=False)
    desk.settle(message)
    assert [task.status for task in tasks.list(desk.id)] == ["pending", "completed", "cancelled"]


def test_an_assigned_member_works_under_its_task_and_old_requests_leave_the_plan(desk, monkeypatch):
    monkeypatch.setattr(current_task, "KEPT_REQUESTS", 2)
    ada, tasks = join(desk, "ada").id, desk.client.tasks
    planned = tasks.add(desk.id, "Mend it", assignee=ada)
    assert write(desk, ada, "mended")["taskId"] == planned.id
    assert planned.text in desk.prompts(ada)[-1]

    tasks.move(latest(desk, planned), "finish")
    recorded = [write(desk, ada, name)["taskId"] for name in ("a", "b", "c")]
    assert [task.id for task in tasks.list(desk.id)] == [planned.id, *recorded[1:]]
