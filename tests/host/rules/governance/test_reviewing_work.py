"""Independent review, and what it can't stand in for."""

import pytest

from tests.host.hosting import refusal
from tests.host.rules.audit.audited import use
from tests.host.rules.governance.working import (
    client_as,
    inbox,
    join,
    latest,
    naming,
    refused,
    write,
)
from tests.support import wait_until

ACCEPT = {"accept": True, "reason": "It meets them"}


@pytest.mark.slow
def test_a_reviewer_accepts_a_routine_task_with_no_person_and_it_is_all_recorded(desk):
    ada, rex, tasks = join(desk, "ada"), join(desk, "rex", "reviewer"), desk.client.tasks
    task = tasks.add(desk.id, "Mend it", assignee=ada.id, criteria=["It runs"], review=True)
    action = write(desk, ada.id, "mended")["actionId"]
    assert ada.attempt("task_move", move="finish", **naming(desk, task)).status_code == 409
    ada.call("task_add_evidence", text="It ran", actions=[action], **naming(desk, task))
    ada.call("task_move", move="finish", **naming(desk, task))
    assert (latest(desk, task).status, inbox(desk)) == ("in_review", [])

    rex.call("task_review", accept=False, reason="Not twice", **naming(desk, task))
    ada.call("task_move", move="finish", evidence="It ran twice", **naming(desk, task))
    review = use("task_review", **ACCEPT, **naming(desk, task))
    desk.settle(ada.call("project_post", text=f"@rex {review}")["message"]["id"])

    history = tasks.history(desk.id, task.id)
    assert history.task.status == "completed"
    assert [(one.actions, one.verified) for one in history.evidence] == [
        ([action], True),
        ([], True),
    ]
    rejection, verdict = history.verdicts
    assert (rejection.accepted, verdict.accepted, verdict.by) == (False, True, rex.id)
    assert (verdict.criteria, verdict.authorization) == (["It runs"], "role reviewer; work.review")
    assert verdict.evidence_ids == [one.id for one in history.evidence]
    assert [r["actor"]["id"] for r in desk.records() if r["operation"] == "task.review"] == [
        rex.id
    ] * 2


@pytest.mark.slow
def test_a_reviewer_can_pass_no_checkpoint_and_approve_no_deviation(desk):
    ada, cora, client = join(desk, "ada"), join(desk, "cora", "coordinator"), desk.client
    release = client.tasks.add(desk.id, "Release", assignee=ada.id, review=True, checkpoint=True)
    following = client.tasks.add(desk.id, "Announce", assignee=ada.id, depends_on=[release.id])
    ada.call("task_move", move="finish", evidence="Built", **naming(desk, release))
    cora.call("task_review", **ACCEPT, **naming(desk, release))
    routine = ada.call("decision_add", text="Use tabs")["decision"]
    deviation = cora.call("decision_add", text="Drop the database", deviation=True)["decision"]
    cora.call("decision_answer", decisionId=routine["id"], approve=True)

    for reply in (
        cora.attempt("task_checkpoint", **ACCEPT, **naming(desk, release)),
        cora.attempt("task_change", patch={"checkpoint": False}, **naming(desk, release)),
        cora.attempt("task_move", move="cancel", **naming(desk, release)),
        cora.attempt("task_change", patch={"dependsOn": []}, **naming(desk, following)),
        cora.attempt("decision_answer", decisionId=deviation["id"], approve=True),
    ):
        assert refusal(reply) == (403, "FORBIDDEN")
    assert cora.attempt("task_review", **ACCEPT, **naming(desk, release)).status_code == 409
    assert inbox(desk) == [("checkpoint", release.id), ("decision", deviation["id"])]
    assert write(desk, ada.id, "news")["outcome"] == "refused"

    turns = len(desk.prompts(ada.id))
    assert client.tasks.accept(latest(desk, release), "Go").status == "completed"
    (told,) = wait_until(lambda: desk.prompts(ada.id)[turns:])
    assert told.endswith("passed its checkpoint: Go")
    assert write(desk, ada.id, "news")["taskId"] == following.id
    assert len(desk.prompts(ada.id)) == turns + 2


def test_nobody_accepts_their_own_work_whatever_their_role(desk):
    olga, tasks = join(desk, "olga", "owner"), desk.client.tasks
    task = tasks.add(desk.id, "Mend it", assignee=olga.id, review=True, checkpoint=True)
    own = {"todoId": task.id, "expectedVersion": 1, "patch": {"status": "completed"}}
    assert refusal(olga.attempt("project_plan_update", **own)) == (409, "ACCEPTANCE_REQUIRED")

    # Handing it on just before its end makes no reviewer of her.
    olga.call("task_assign", **naming(desk, task))
    task = tasks.move(latest(desk, task), "finish", evidence="Olga mended it")
    assert inbox(desk) == [("review", task.id)]
    mine = (403, "SELF_ACCEPTANCE")
    assert refusal(olga.attempt("task_review", **ACCEPT, **naming(desk, task))) == mine
    with refused("SELF_ACCEPTANCE"):
        tasks.accept(task, "I handed it in, and I like it")
    with client_as(desk, "reviewer") as reviewer:
        task = reviewer.tasks.accept(task, "Fine")
    assert refusal(olga.attempt("task_checkpoint", **ACCEPT, **naming(desk, task))) == mine
    assert tasks.accept(task, "Go").status == "completed"
