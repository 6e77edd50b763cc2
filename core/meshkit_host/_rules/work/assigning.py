"""Whose a task is. A task has at most one assignment that hasn't ended, and keeps the others.

Anybody who may change the Plan may name an assignee for a task that has none. Without authority
that is a proposal: the Plan shows it, and it lets nobody work.
"""

import sqlalchemy as sa

from meshkit.wire import AccessRequest, new_id, now
from meshkit_host._base.errors import Forbidden, Invalid, StateConflict
from meshkit_host._base.permissions import Permission
from meshkit_host._rules.access.delegation import authority_to_assign
from meshkit_host._rules.access.holders import name_of
from meshkit_host._rules.access.requests import ask_to_assign
from meshkit_host._rules.work.editors import Editor
from meshkit_host._rules.work.states import SUBMITTED, in_words
from meshkit_host._rules.work.task_rows import Draft
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.deliveries import deliveries
from meshkit_host._store.tables.inputs import inputs
from meshkit_host._store.tables.members import members
from meshkit_host._store.tables.plan import todos
from meshkit_host._store.tables.runtimes import runtimes
from meshkit_host._store.tables.work import AssignmentRow, assignments


def assignment_to(tx: Transaction, task_id: str) -> AssignmentRow | None:
    return tx.find(assignments.select().filter_by(task_id=task_id, ended_at=None))


def has_begun(tx: Transaction, task: Draft) -> bool:
    """Return whether anybody has started the task, or has worked under it."""
    held = assignment_to(tx, task.id)
    return task.status not in ("pending", "cancelled") or bool(held and held.taken_up)


def authority_over(tx: Transaction, editor: Editor, task: Draft, member_id: str) -> str | None:
    return authority_to_assign(tx, editor.caller, task.session_id, member_id)


def assign(tx: Transaction, editor: Editor, task: Draft, member_id: str | None) -> bool:
    """Assign a task to a member, or to nobody.

    Returns False if the caller lacks the authority. A task that is nobody's gets a proposal.
    Anybody on the roster will do, so that work can wait for a member who isn't bound yet.
    """
    on_roster = (members.c.id == member_id, members.c.project_id == editor.project_id)
    if member_id is not None and not tx.count(members, *on_roster):
        raise Invalid("the assignee is not a member of this session's project; give a member's id")
    held = assignment_to(tx, task.id)
    if held and held.member_id == member_id:
        return True
    if task.status in SUBMITTED:
        raise StateConflict(f"this task is {in_words(task.status)}; reopen it first")
    authority = member_id and authority_over(tx, editor, task, member_id)
    releasing = held and held.member_id == editor.caller.id
    if held and not (releasing or authority_over(tx, editor, task, held.member_id)):
        if member_id is None:
            raise not_yours(tx, held)
        return False
    if held and member_id and not authority:
        return False
    if held:
        end(tx, task, "reassigned" if member_id else "released" if releasing else "unassigned")
    task.assignee_project_member_id = member_id
    if member_id and authority:
        grant(tx, task, member_id, by=editor.caller.id, authorization=authority)
    elif member_id:
        task.facts["proposed"] = True
    return member_id is None or bool(authority)


def ask_if_able(
    tx: Transaction, editor: Editor, task: Draft, member_id: str | None
) -> AccessRequest | None:
    """Ask the operator for an assignment past a coordinator's delegation. Save the task first."""
    if member_id is None or not editor.may(Permission.ASSIGN):
        return None
    return ask_to_assign(tx, editor.caller, task.session_id, task.id, member_id)


def grant(
    tx: Transaction,
    task: Draft,
    member_id: str,
    *,
    by: str,
    authorization: str,
    runtime_id: str | None = None,
) -> None:
    tx.execute(
        assignments.insert().values(
            id=new_id("asg"),
            session_id=task.session_id,
            task_id=task.id,
            member_id=member_id,
            assigned_by=by,
            authorization=authorization,
            set_aside=False,
            runtime_id=runtime_id,
            created_at=now(),
        )
    )
    task.assignee_project_member_id = member_id
    task.facts |= {"assignedBy": by, "assignedUnder": authorization}


def end(tx: Transaction, task: Draft, reason: str) -> None:
    """End a task's assignment. The task stays, for somebody else to be given."""
    if held := assignment_to(tx, task.id):
        marks = _last_concerned(tx, task, held.member_id)
        change_assignment(tx, task.id, ended_at=now(), end_reason=reason, runtime_id=None, **marks)
        task.facts["assignmentEnded"] = reason
    task.assignee_project_member_id = None
    if task.status == "in_progress":
        task.status = "pending"


def _last_concerned(tx: Transaction, task: Draft, member_id: str) -> dict[str, int | None]:
    """Return the newest input and delivery that may be about a task whose assignment ends now.

    A task that was recorded from one request is of no concern to those that wait behind it.
    """
    last_input = sa.select(sa.func.max(inputs.c.seq)).filter_by(session_id=task.session_id)
    last_input = last_input.join(runtimes).where(runtimes.c.member_id == member_id)
    if task.recorded_from:
        begun = last_input.where(inputs.c.state.not_in(("queued", "cancelled")))
        return {"ended_after_input": tx.execute(begun).scalar()}
    last_delivery = sa.select(sa.func.max(deliveries.c.seq)).filter_by(session_id=task.session_id)
    return {
        "ended_after_input": tx.execute(last_input).scalar(),
        "ended_after_delivery": tx.execute(last_delivery).scalar(),
    }


def mark_taken_up(tx: Transaction, session_id: str, task_id: str) -> None:
    """Note that this is the task that its member began to work under last."""
    last = sa.select(sa.func.max(assignments.c.taken_up)).filter_by(session_id=session_id)
    change_assignment(tx, task_id, taken_up=(tx.execute(last).scalar() or 0) + 1)


def change_assignment(tx: Transaction, task_id: str, **values: object) -> None:
    tx.execute(assignments.update().filter_by(task_id=task_id, ended_at=None).values(**values))


def not_yours(tx: Transaction, held: AssignmentRow | None) -> Forbidden:
    whose = f"assigned to {name_of(tx, held.member_id)}" if held else "assigned to nobody"
    return Forbidden(
        f"this task is {whose}; ask somebody who may assign it", code="NOT_THE_ASSIGNEE"
    )


def workers_of(tx: Transaction, tasks: sa.ColumnElement[bool]) -> dict[str, set[str]]:
    """Return, for each of these tasks, the members to whom it is or ever was assigned."""
    query = sa.select(todos.c.id, assignments.c.member_id).where(tasks)
    found: dict[str, set[str]] = {}
    for task_id, member_id in tx.all(query.join(assignments, assignments.c.task_id == todos.c.id)):
        found.setdefault(task_id, set()).add(member_id)
    return found
