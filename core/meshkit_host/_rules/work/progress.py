"""How a task gets done: its moves, its evidence, and the verdicts on it."""

from typing import Literal

import sqlalchemy as sa

from meshkit.wire import Judgement, Move, Moving, NewEvidence, TaskReply, TaskStatus, new_id, now
from meshkit_host._base.errors import Forbidden, RecordNotFound, StateConflict
from meshkit_host._base.permissions import Permission
from meshkit_host._rules.audit.actors import acting
from meshkit_host._rules.audit.reading import latest_step
from meshkit_host._rules.work import assigning
from meshkit_host._rules.work.editors import Editor
from meshkit_host._rules.work.graph import graph_of, require_unblocked
from meshkit_host._rules.work.notices import tell_assignee
from meshkit_host._rules.work.reading import get_task
from meshkit_host._rules.work.states import FINISHED, SUBMITTED, Step, after, in_words
from meshkit_host._rules.work.task_rows import Draft, at_version, save
from meshkit_host._rules.work.tasks import is_governed, require_right_to_drop
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.attachments import attachments
from meshkit_host._store.tables.work import assignments, task_evidence, verdicts

Stage = Literal["review", "checkpoint"]
MAX_EVIDENCE = 100


def move_task(tx: Transaction, editor: Editor, task_id: str, moving: Moving) -> TaskReply:
    task = at_version(tx, editor.scope, task_id, moving.expected_version)
    if moving.evidence:
        _keep(tx, editor, task, NewEvidence(expected_version=task.version, text=moving.evidence))
    move(tx, editor, task, moving.move)
    save(tx, task, editor.author, f"task.{moving.move}")
    return TaskReply(task=get_task(tx, task.id))


def move(tx: Transaction, editor: Editor, task: Draft, step: Move) -> None:
    status = _after(task, step)
    if step == "cancel":
        require_right_to_drop(tx, editor, task)
        tell_assignee(tx, editor, task, "is cancelled.", awaited=task.status in SUBMITTED)
        assigning.end(tx, task, "cancelled")
        task.pause = None
    else:
        _require_say(tx, editor, task, as_assignee=step != "reopen" or task.status not in FINISHED)
    if step in ("start", "finish"):
        require_unblocked(graph_of(tx, task.id), task.id)
    if step == "start":
        assigning.change_assignment(tx, task.id, set_aside=False)
        # Somebody else's start must not turn a member's next action to other work.
        if task.assignee_project_member_id == editor.caller.id:
            assigning.mark_taken_up(tx, task.session_id, task.id)
    elif step == "finish":
        if task.review and not _evidence_ids(tx, task):
            raise StateConflict(
                "a review needs evidence; say what you checked, and what that showed"
            )
        task.submitted_by = editor.caller.id
    elif step == "reopen":
        if task.status in SUBMITTED:
            tell_assignee(tx, editor, task, "is reopened.", awaited=True)
        assigning.change_assignment(tx, task.id, taken_up=None)
        _mark_evidence(tx, task, verified=False)
    task.status = status


def add_evidence(tx: Transaction, editor: Editor, task_id: str, new: NewEvidence) -> TaskReply:
    task = at_version(tx, editor.scope, task_id, new.expected_version)
    if not editor.may(Permission.REVIEW):
        _require_say(tx, editor, task, as_assignee=True)
    _keep(tx, editor, task, new)
    save(tx, task, editor.author, "task.evidence")
    return TaskReply(task=get_task(tx, task.id))


def judge(
    tx: Transaction, editor: Editor, task_id: str, stage: Stage, judgement: Judgement
) -> TaskReply:
    """Accept a task that was handed in, or send it back.

    The version that it names pins the criteria and the evidence that the judge saw.
    """
    task = at_version(tx, editor.scope, task_id, judgement.expected_version)
    due = "in_review" if stage == "review" else "at_checkpoint"
    if task.status != due:
        raise StateConflict(f"this task is {in_words(task.status)}, not {in_words(due)}")
    if not _is_independent(tx, task, editor.caller.id, stage):
        raise Forbidden(
            "you worked on this task, so somebody else must judge it", code="SELF_ACCEPTANCE"
        )
    if judgement.accept:
        require_unblocked(graph_of(tx, task.id), task.id)
    status = _after(task, "accept" if judgement.accept else "reject")
    verdict = f"{'passed' if judgement.accept else 'was sent back from'} its {stage}"
    # With its checkpoint still to come, there is nothing for the assignee to do yet.
    awaited = status not in SUBMITTED
    tell_assignee(tx, editor, task, f"{verdict}: {judgement.reason}", awaited=awaited)
    task.status = status
    _mark_evidence(tx, task, verified=judgement.accept)
    evidence_ids = _evidence_ids(tx, task)
    tx.execute(
        verdicts.insert().values(
            task_id=task.id,
            stage=stage,
            accepted=judgement.accept,
            reason=judgement.reason,
            criteria=task.criteria or [],
            evidence_ids=evidence_ids,
            by=editor.caller.id,
            authorization=acting().authorization,
            created_at=now(),
        )
    )
    task.facts |= {"accepted": judgement.accept, "evidenceIds": evidence_ids}
    save(tx, task, editor.author, f"task.{stage}")
    return TaskReply(task=get_task(tx, task.id))


def _is_independent(tx: Transaction, task: Draft, judge_id: str, stage: Stage) -> bool:
    """Return whether a judge has had no part in the task.

    An owner may bring a checkpoint forward and pass it, unless the task was ever its own.
    """
    own = (assignments.c.task_id == task.id, assignments.c.member_id == judge_id)
    submitted = stage == "review" and task.submitted_by == judge_id
    return not (submitted or tx.count(assignments, *own))


def _after(task: Draft, step: Step) -> TaskStatus:
    return after(task.status, step, review=task.review, checkpoint=task.checkpoint)


def _require_say(tx: Transaction, editor: Editor, task: Draft, *, as_assignee: bool) -> None:
    if held := assigning.assignment_to(tx, task.id):
        own = as_assignee and held.member_id == editor.caller.id
        allowed = own or bool(assigning.authority_over(tx, editor, task, held.member_id))
    else:
        allowed = editor.may(Permission.DECIDE) or not is_governed(tx, task)
    if allowed:
        return
    if not as_assignee:
        raise Forbidden("only somebody who may assign this task can reopen it; ask a coordinator")
    raise assigning.not_yours(tx, held)


def _keep(tx: Transaction, editor: Editor, task: Draft, new: NewEvidence) -> None:
    for action_id in new.actions:
        if latest_step(tx, task.session_id, action_id) is None:
            raise RecordNotFound(f"this session's audit has no action {action_id!r}")
    public = (attachments.c.session_id == task.session_id, attachments.c.recipient_id.is_(None))
    for name in new.attachments:
        if not tx.count(attachments, *public, attachments.c.id == name):
            raise RecordNotFound(f"this session has no attachment {name!r} that all may read")
    if len(_evidence_ids(tx, task)) >= MAX_EVIDENCE:
        raise StateConflict(f"a task keeps at most {MAX_EVIDENCE} pieces of evidence")
    task.facts["evidenceId"] = evidence_id = new_id("tev")
    insert = task_evidence.insert().values(
        **new.model_dump(include={"text", "actions", "attachments"}),
        id=evidence_id,
        task_id=task.id,
        by=editor.caller.id,
        verified=False,
        created_at=now(),
    )
    tx.execute(insert)


def _evidence_ids(tx: Transaction, task: Draft) -> list[str]:
    query = sa.select(task_evidence.c.id).filter_by(task_id=task.id)
    return list(tx.execute(query.order_by(task_evidence.c.seq)).scalars())


def _mark_evidence(tx: Transaction, task: Draft, *, verified: bool) -> None:
    tx.execute(task_evidence.update().filter_by(task_id=task.id).values(verified=verified))
