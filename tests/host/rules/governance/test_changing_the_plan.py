"""A change to the approved plan pauses what it affects, and nothing else."""

import pytest

from tests.host.hosting import refusal
from tests.host.rules.governance.working import (
    client_as,
    delegate,
    inbox,
    join,
    last_call,
    latest,
    naming,
    refused,
    write,
)


@pytest.mark.slow
def test_a_changed_plan_pauses_affected_work_and_its_dependents_until_reconciled(desk):
    ada, bob, eve = (join(desk, name) for name in ("ada", "bob", "eve"))
    cora, tasks, missions = (
        join(desk, "cora", "coordinator"),
        desk.client.tasks,
        desk.client.missions,
    )
    delegation = delegate(desk, cora, ada, eve)
    mission = missions.add(desk.id, "Checkout", goal="Take cards", owner=cora.id)
    design = tasks.move(tasks.add(desk.id, "Design", mission=mission.id), "finish")
    build = tasks.add(desk.id, "Build", assignee=ada.id, mission=mission.id)
    manual = tasks.add(desk.id, "Manual", assignee=bob.id, depends_on=[design.id])
    logo = tasks.add(desk.id, "Logo", assignee=eve.id, mission=mission.id)

    change = {"patch": {"goal": "Take cash"}, "affects": [design.id, build.id]}
    cora.call("mission_change", missionId=mission.id, expectedVersion=1, **change)
    assert inbox(desk) == [("mission", mission.id)]
    message = desk.begin_a_command(ada.id)
    running = last_call(desk, ada.id)["actionId"]
    assert missions.answer(missions.list(desk.id)[0], approve=True).paused == [design.id, build.id]
    assert latest(desk, build).pause.actions == [running]
    too_soon = cora.attempt("task_reconcile", reason="Fits", **naming(desk, build))
    assert refusal(too_soon) == (409, "ACTION_UNDER_WAY")

    desk.let_the_command_end()
    desk.settle(message)
    assert [call["outcome"] for call in desk.calls(member=ada.id)] == ["completed", "refused"]
    obsolete = ada.attempt("task_move", move="finish", **naming(desk, build))
    assert refusal(obsolete) == (409, "WORK_PAUSED")
    assert f"depends on {design.id}, which is paused" in write(desk, bob.id, "manual")["reason"]
    assert write(desk, eve.id, "logo")["taskId"] == logo.id

    beyond = cora.call("task_assign", assigneeId="bob", **naming(desk, build))
    assert (beyond["request"]["state"], beyond["task"]["assigneeId"]) == ("pending", ada.id)
    cora.call("task_assign", assigneeId="eve", **naming(desk, build))
    for task in (build, design):
        cora.call("task_reconcile", reason="It fits cash too", **naming(desk, task))
    eve.call("task_move", move="start", **naming(desk, build))
    assert write(desk, eve.id, "till")["taskId"] == build.id
    assert write(desk, bob.id, "manual")["taskId"] == manual.id
    grounds = [
        (a.assigned_by, a.authorization) for a in tasks.history(desk.id, build.id).assignments
    ]
    assert grounds == [("operator", "work.assign"), (cora.id, f"delegation {delegation}")]
    assert desk.verify()["intact"]


def test_a_call_that_waited_for_approval_is_refused_if_its_task_was_paused_meanwhile(desk):
    ada, tasks = desk.add("ada", agent={"approvals": "ask"}), desk.client.tasks
    task = tasks.add(desk.id, "Paint it", assignee=ada, criteria=["Red"])
    tasks.add(desk.id, "Something else", assignee=ada)
    message = desk.post("@ada [[run touch red]]")
    approval = desk.approval(ada)
    assert tasks.update(task, criteria=["Blue"]).pause
    assert desk.answer(ada, approval).status_code == 409
    desk.settle(message)
    assert not (desk.cwd / "red").exists()


def test_a_projects_mission_reaches_the_sessions_that_serve_it(desk):
    other, tasks, missions = desk.beside(), desk.client.tasks, desk.client.missions
    whole = missions.add(desk.project, "Open", criteria=["By May"])
    part = missions.add(other.id, "Stock up", parent=whole.id)
    serving = tasks.add(other.id, "Order tea", mission=part.id)
    direct = tasks.add(desk.id, "Hire", mission=whole.id)
    apart = tasks.add(desk.id, "Sweep", mission=missions.add(desk.id, "Chores").id)

    renamed = missions.update(whole, title="Open the shop")
    assert renamed.paused == []
    with refused("CONFLICT", "at version 2"):
        missions.update(whole, criteria=["By June"])
    with client_as(desk, "owner", sessionId=desk.id) as confined, refused("FORBIDDEN"):
        confined.missions.update(renamed.mission, criteria=["Never"])
    changed = missions.update(renamed.mission, criteria=["By June"])
    assert set(changed.paused) == {serving.id, direct.id}
    assert latest(desk, apart) == apart
    with refused("CONFLICT", "still open"):
        missions.close(changed.mission)
    with refused("CONFLICT", "unfinished"):
        missions.close(part)


def test_the_tasks_of_a_proposed_mission_wait_for_an_owner(desk):
    cora, missions = join(desk, "cora", "coordinator"), desk.client.missions
    delegate(desk, cora, cora)
    mission = cora.call("mission_add", title="Rewrite it all")["mission"]
    cora.call("task_add", text="Begin", assigneeId="cora", missionId=mission["id"])
    assert "which is proposed" in write(desk, cora.id, "begun")["reason"]
    missions.answer(missions.list(desk.id)[0], approve=True)
    assert write(desk, cora.id, "begun")["outcome"] == "completed"


def test_the_session_is_told_of_a_change_by_names_and_titles(desk):
    ada, client = desk.add("ada"), desk.client
    mission = client.missions.add(desk.id, "Checkout", goal="Take cards")
    task = client.tasks.add(desk.id, "Build\nthe till", assignee=ada, mission=mission.id)
    client.missions.update(mission, goal="Take cash")
    client.decisions.add(desk.id, "No coins", affects=[task.id])
    assert [message["text"] for message in desk.messages()] == [
        "ada's task “Build the till” is newly assigned.",
        "ada's task “Build the till” is paused: the mission “Checkout” changed",
        "ada's task “Build the till” is paused: the decision “No coins” changed the plan",
    ]
