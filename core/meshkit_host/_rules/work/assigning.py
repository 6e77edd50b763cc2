"""Whose a task is. A task has at most one assignment that hasn't ended, and keeps the others.

Anybody who may change the Plan may name an assignee for a task that has none. Without authority
that is a proposal: the Plan shows it, and it lets nobody work.
"""

from meshkit.wire import AccessRequest, new_id, now
from meshkit_host._base.errors import Conflict, Forbidden, Invalid
from meshkit_host._base.permissions import Permission
from meshkit_host._rules.access.delegation import authority_to_assign
from meshkit_host._rules.access.holders import name_of
from meshkit_host._rules.access.requests import ask_to_assign
from meshkit_host._rules.work.editors import Editor
from meshkit_host._rules.work.states import SUBMITTED, in_words
from meshkit_host._rules.work.task_rows import Draft
from meshkit_host._store.database import Row, Transaction
from meshkit_host._store.tables.members import members
from meshkit_host._store.tables.work import assignments


def assignment_to(tx: Transaction, task_id: str) -> Row | None:
    return tx.first(assignments.select().filter_by(task_id=task_id, ended_at=None))


def authority_over(tx: Transaction, editor: Editor, task: Draft, member_id: str) -> str | None:
    return authority_to_assign(tx, editor.caller, task.session_id, member_id)


def assign(tx: Transaction, editor: Editor, task: Draft, member_id: str | None) -> bool:
    """Returns False if the caller lacks the authority. A task that is nobody's gets a proposal.

    Anybody on the roster will do, so that work can wait for a member who isn't bound yet.
    """
    on_roster = (members.c.id == member_id, members.c.project_id == editor.project_id)
    if member_id is not None and not tx.count(members, *on_roster):
        raise Invalid("the assignee is not a member of this session's project; give a member's id")
    held = assignment_to(tx, task.id)
    if held and held.member_id == member_id:
        return True
    if task.status in SUBMITTED:
        raise Conflict(f"this task is {in_words(task.status)}; reopen it first")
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
    """A coordinator's wish beyond its delegation goes to the operator. Save the task first."""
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
    """The task stays, for somebody else to be given."""
    if change_assignment(tx, task.id, ended_at=now(), end_reason=reason, runtime_id=None):
        task.facts["assignmentEnded"] = reason
    task.assignee_project_member_id = None
    if task.status == "in_progress":
        task.status = "pending"


def change_assignment(tx: Transaction, task_id: str, **values: object) -> bool:
    update = assignments.update().filter_by(task_id=task_id, ended_at=None)
    return bool(tx.execute(update.values(**values)).rowcount)


def not_yours(tx: Transaction, held: Row | None) -> Forbidden:
    whose = f"assigned to {name_of(tx, held.member_id)}" if held else "assigned to nobody"
    return Forbidden(
        f"this task is {whose}; ask somebody who may assign it", code="NOT_THE_ASSIGNEE"
    )
