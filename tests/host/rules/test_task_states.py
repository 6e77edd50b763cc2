"""Random changes by every role, through the real rules and records, break no promise."""

import functools
import random
from collections import Counter

import pytest

from meshkit import wire
from meshkit.wire import TodoPatch
from meshkit_host._base.errors import Refusal
from meshkit_host._base.permissions import Permission
from meshkit_host._rules.access.deciding import member_as_caller
from meshkit_host._rules.work import decisions, pausing, progress, reading, tasks
from meshkit_host._rules.work.editors import in_session
from meshkit_host._rules.work.todos import change_todo, get_plan
from tests.host.teams import Team

ROLES = ("contributor", "reviewer", "coordinator", "owner")
PLAIN = {"in_review": "in_progress", "at_checkpoint": "in_progress", "cancelled": "completed"}
STAGES = {"review": Permission.REVIEW, "checkpoint": Permission.APPROVE_WORK}
AWAITED = {"in_review": "review", "at_checkpoint": "checkpoint"}


def attempt(tx, editor, rng, task, others, members):
    """One change, with the permission that its route needs. Returns whether it was stale."""
    stale = rng.random() < 0.05
    at = {"expected_version": task.version - stale}
    kind = rng.choices(
        ["move", "judge", "todo", "assign", "depend", "pause", "reconcile"],
        [2, 12, 1, 1, 1, 1, 2] if task.status in AWAITED else [8, 1, 3, 3, 3, 1, 3],
    )[0]
    stage = rng.choice([*STAGES, *[AWAITED.get(task.status, "review")] * 4])
    if kind == "move":
        move = rng.choice(["start", "stop", "finish", "finish", "finish", "cancel", "reopen"])
        progress.move_task(tx, editor, task.id, wire.Moving(move=move, evidence="seen", **at))
    elif kind == "judge":
        editor.require(STAGES[stage], "judge")
        verdict = wire.Judgement(accept=rng.random() < 0.8, reason="so", **at)
        progress.judge(tx, editor, task.id, stage, verdict)
    elif kind == "todo":
        patch = TodoPatch(status=rng.choice(["pending", "in_progress", "completed"]))
        change_todo(tx, editor, task.id, at["expected_version"], patch)
    elif kind == "assign":
        wish = wire.Assigning(assignee_id=rng.choice([None, *members]), **at)
        tasks.assign_task(tx, editor, task.id, wish)
    elif kind == "depend":
        patch = wire.TaskPatch(depends_on=rng.sample(others, rng.choice([0, 0, 1, 2, 4])))
        tasks.change_task(tx, editor, task.id, wire.TaskChange(patch=patch, **at))
    elif kind == "reconcile":
        editor.require(Permission.ASSIGN, "reconcile")
        pausing.reconcile(tx, editor, task.id, wire.Reconciliation(reason="fits", **at))
    else:
        decisions.add_decision(tx, editor, wire.NewDecision(text="change", affects=[task.id]))
        return False
    return stale


def check(before, history, caller):
    task, held = history.task, [one for one in history.assignments if one.ended_at is None]
    assert task.version - before.version in (0, 1)
    assert held == ([task.assignment] if task.assignment else [])
    assert all(one.member_id == task.assignee_id for one in held)
    if held and held[0].id != (before.assignment and before.assignment.id):
        assert Permission.ASSIGN in caller.permissions
    if task.status == before.status:
        return
    if (
        before.assignment
        and caller.role in ROLES[:2]
        and before.status in ("pending", "in_progress")
    ):
        assert caller.id == before.assignee_id
    if task.status in ("in_review", "at_checkpoint", "completed"):
        assert before.blockers == []
    if task.status == "completed":
        needed = ["review"] * task.review + ["checkpoint"] * task.checkpoint
        passed = history.verdicts[len(history.verdicts) - len(needed) :]
        assert [(one.stage, one.accepted) for one in passed] == [(one, True) for one in needed]
        if needed:
            assert caller.id not in {one.member_id for one in history.assignments}
            assert STAGES[needed[-1]] in caller.permissions


def editor_of(tx, session, member):
    return in_session(tx, member_as_caller(tx, session, member), session)


def step(host, *, session, members, ids, rng):
    """Returns the code of its refusal, or else the status that it leaves."""
    try:
        with host.database.write() as tx:
            editor = editor_of(tx, session, rng.choice(members))
            before = reading.get_task(tx, rng.choice(ids))
            assert not attempt(tx, editor, rng, before, ids, members)
            history = reading.history_of(tx, session, before.id)
            (todo,) = [one for one in get_plan(tx, session).todos if one.id == before.id]
    except Refusal as refusal:
        return refusal.code
    check(before, history, editor.caller)
    task = history.task
    assert (todo.status, todo.version) == (PLAIN.get(task.status, task.status), task.version)
    return task.status


@pytest.mark.slow
def test_no_order_of_changes_gets_round_ownership_review_checkpoints_or_pauses(api):
    team, seen = Team(api), Counter()
    members = [team.add(role) for role in ROLES]
    for member, role in zip(members, ROLES, strict=True):
        api.ok("PUT", f"/v1/projects/{team.project}/members/{member}/role", {"role": role})
    api.ok("PUT", f"{team.path}/delegations/{members[2]}", {"assignees": members[:2]})
    for seed, assignee in enumerate(members):
        ids = [
            api.ok("POST", f"{team.path}/tasks", {"text": "x", "assigneeId": assignee, **stages})
            for stages in ({}, {"review": True}, {"checkpoint": True}, dict.fromkeys(STAGES, True))
        ]
        ids, rng = [reply["task"]["id"] for reply in ids], random.Random(seed)
        one = functools.partial(step, session=team.id, members=members, ids=ids, rng=rng)
        seen.update(api.inside(one) for _ in range(80))
    hard_to_reach = {"SELF_ACCEPTANCE", "WORK_PAUSED", "DEPENDENCY_CYCLE", "NOT_THE_ASSIGNEE"}
    assert {*wire.TaskStatus.__args__, *hard_to_reach} <= set(seen)
