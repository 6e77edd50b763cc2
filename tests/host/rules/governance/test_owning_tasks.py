"""Whose a task is, and what it may refer to."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from meshkit import InvalidOption
from tests.host.hosting import refusal
from tests.host.rules.governance.launching import Desk
from tests.host.rules.governance.working import client_as, join, latest, naming, refused, write


def test_a_member_that_has_lost_its_task_can_neither_go_on_nor_finish_it(desk):
    ada, bob, tasks = join(desk, "ada"), desk.add("bob"), desk.client.tasks
    other = desk.beside(ada.id)
    elsewhere = tasks.add(other.id, "Other work", assignee=ada.id)
    task = tasks.add(desk.id, "Mend it", assignee=ada.id)
    tasks.add(desk.id, "Her next", assignee=ada.id)
    stale = naming(desk, task)

    message = desk.begin_a_command(ada.id)
    task = tasks.assign(task, bob)
    desk.let_the_command_end()
    desk.settle(message)
    assert "no longer yours" in desk.calls()[-1]["reason"]
    assert not (desk.cwd / "next").exists()

    assert refusal(ada.attempt("task_move", move="finish", **stale)) == (409, "CONFLICT")
    as_todo = {"todoId": task.id, "expectedVersion": task.version}
    for reply in (
        ada.attempt("task_move", move="finish", **naming(desk, task)),
        ada.attempt("task_assign", assigneeId="ada", **naming(desk, task)),
        ada.attempt("project_plan_update", patch={"status": "completed"}, **as_todo),
        ada.attempt("project_plan_update", patch={"assigneeProjectMemberId": ada.id}, **as_todo),
    ):
        assert refusal(reply) == (403, "NOT_THE_ASSIGNEE")
    assert ada.attempt("project_plan_delete", **as_todo).status_code == 403
    assert ada.attempt("task_move", move="finish", **naming(desk, elsewhere)).status_code == 404
    assert (latest(desk, task), latest(desk, elsewhere)) == (task, elsewhere)


def test_of_two_assignments_at_once_only_one_is_made(desk):
    members = [desk.add("ada"), desk.add("bob")] * 3
    task = desk.client.tasks.add(desk.id, "Mend it")

    def assign(member):
        body = {"expectedVersion": 1, "assigneeId": member}
        return desk.api.post(f"{desk.path}/tasks/{task.id}/assign", json=body).status_code

    with ThreadPoolExecutor(6) as pool:
        assert sorted(pool.map(assign, members)) == [200] + [409] * 5
    assert len(desk.client.tasks.history(desk.id, task.id).assignments) == 1


def test_an_assignment_beyond_a_delegation_is_made_once_the_operator_approves(desk):
    ada, cora = desk.add("ada"), join(desk, "cora", "coordinator")
    asked = cora.call("task_add", text="Mend it", assigneeId="ada")
    assert "assignment" not in asked["task"]
    desk.api.ok(
        "POST", f"{desk.path}/access-requests/{asked['request']['id']}/answer", {"allow": True}
    )
    assert write(desk, ada, "mended")["taskId"] == asked["task"]["id"]


def test_nothing_refers_to_another_project(desk):
    client, far = desk.client, Desk(desk.api, desk.client)
    stranger, their_task = far.add("far"), client.tasks.add(far.id, "Theirs")
    their_mission, ours = client.missions.add(far.project, "Theirs"), client.tasks.add(desk.id, "x")
    mission = client.missions.add(desk.id, "Ours")
    for attempt in (
        lambda: client.tasks.add(desk.id, "x", depends_on=[their_task.id]),
        lambda: client.tasks.update(ours, depends_on=[their_task.id]),
        lambda: client.tasks.add(desk.id, "x", mission=their_mission.id),
        lambda: client.tasks.add_evidence(ours, "x", actions=[far.records()[0]["actionId"]]),
        lambda: client.tasks.get(desk.id, their_task.id),
        lambda: client.missions.add(desk.id, "x", parent=their_mission.id),
        lambda: client.missions.update(mission, goal="x", affects=[their_task.id]),
        lambda: client.decisions.add(desk.id, "x", task=their_task.id),
        lambda: client.decisions.add(desk.project, "x", affects=[their_task.id]),
        lambda: client.decisions.add(desk.project, "x", mission=their_mission.id),
    ):
        with refused("NOT_FOUND"):
            attempt()
    for attempt in (
        lambda: client.tasks.assign(ours, stranger),
        lambda: client.missions.add(desk.id, "x", owner=stranger),
        lambda: client.missions.add(desk.id, "x", parent=mission.id),
    ):
        with pytest.raises(InvalidOption):
            attempt()
    assert (client.tasks.list(desk.id), client.tasks.list(far.id)) == ([ours], [their_task])


def test_dependencies_cross_sessions_but_form_no_cycle(desk):
    other, tasks = desk.beside(), desk.client.tasks
    first = tasks.add(desk.id, "First")
    second = tasks.add(other.id, "Second", depends_on=[first.id])
    third = tasks.add(desk.id, "Third", depends_on=[second.id, first.id])
    for closing in (first, second, third):
        with refused("DEPENDENCY_CYCLE"):
            tasks.update(first, depends_on=[closing.id])
    assert latest(desk, first) == first
    with client_as(desk, "owner", sessionId=desk.id) as confined, refused("NOT_FOUND"):
        confined.tasks.add(desk.id, "Fourth", depends_on=[second.id])
    with refused("CONFLICT", "depends on this task"):
        tasks.remove(first)

    tasks.move(first, "finish")
    desk.client.sessions.remove(other.id)
    with refused("PREREQUISITE_UNFINISHED", "which is gone"):
        tasks.move(third, "start")
    assert tasks.update(third, depends_on=[first.id]).blockers == []


def test_an_uncertain_action_blocks_its_task_in_any_hands_and_all_that_depend_on_it(desk):
    ada, bob, tasks = desk.add("ada"), desk.add("bob"), desk.client.tasks
    task = tasks.add(desk.id, "Pay them", assignee=ada)
    later = tasks.add(desk.id, "Book it", depends_on=[task.id])
    desk.begin_a_long_command(ada)
    desk.stop(ada)
    action = desk.uncertain()
    task = tasks.assign(task, bob)
    assert action["id"] in write(desk, bob, "paid")["reason"]
    assert latest(desk, later).blockers[0].id == action["id"]
    with refused("ACTION_UNCERTAIN"):
        tasks.move(task, "finish")

    desk.act_on(action, "resolve", effect="not-applied", evidence="Not in the statement")
    assert write(desk, bob, "paid")["outcome"] == "completed"
