"""A change to the approved plan pauses the tasks that it affects, until each is reconciled."""

from collections.abc import Collection

import sqlalchemy as sa

from meshkit.wire import AuditRecord, Pause, Reconciliation, TaskReply, now
from meshkit_host._base.errors import Forbidden, RecordNotFound, StateConflict
from meshkit_host._rules.audit.actions import require_certain
from meshkit_host._rules.audit.reading import refused_since
from meshkit_host._rules.teams.sessions import PRESENT, get_session
from meshkit_host._rules.work.assigning import assignment_to, authority_over, has_begun
from meshkit_host._rules.work.editors import Editor
from meshkit_host._rules.work.notices import tell_assignee
from meshkit_host._rules.work.reading import get_task
from meshkit_host._rules.work.states import WORKABLE
from meshkit_host._rules.work.task_rows import Draft, as_draft, at_version, save
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.audit import open_actions
from meshkit_host._store.tables.plan import todos
from meshkit_host._store.tables.sessions import sessions
from meshkit_host._store.tables.work import AssignmentRow


def pause(tx: Transaction, editor: Editor, task: Draft, reason: str) -> None:
    """Pause a task.

    What runs already is left to end, since stopping it would only make its effect unknown.
    """
    running = _under_way(tx, task)
    task.pause = Pause(reason=reason, by=editor.caller.id, at=now(), actions=running).model_dump()
    task.facts |= {"paused": reason, "underWay": running}
    tell_assignee(tx, editor, task, f"is paused: {reason}")


def pause_all(
    tx: Transaction, editor: Editor, which: sa.ColumnElement[bool], reason: str
) -> list[str]:
    found = _within(editor).where(which, todos.c.status != "cancelled")
    paused = []
    for name, session_id in tx.all(found.order_by(todos.c.session_id, todos.c.position)):
        get_session(tx, session_id, lock=True)
        # Read under the lock, since the end of a turn may have changed it.
        if row := tx.find(todos.select().filter_by(id=name)):
            pause(tx, editor, task := as_draft(row), reason)
            paused.append(save(tx, task, editor.author, "task.pause").id)
    return paused


def require_within(tx: Transaction, editor: Editor, task_ids: Collection[str]) -> None:
    found = tx.execute(_within(editor).where(todos.c.id.in_(task_ids))).scalars()
    if missing := set(task_ids).difference(found):
        raise RecordNotFound(f"there is no task {min(missing)} here; list the tasks")


def reconcile(tx: Transaction, editor: Editor, task_id: str, finding: Reconciliation) -> TaskReply:
    task = at_version(tx, editor.scope, task_id, finding.expected_version)
    if task.pause is None:
        raise StateConflict(
            "this task isn't paused itself; reconcile the one that its blockers name"
        )
    held = assignment_to(tx, task.id)
    authority = authority_over(tx, editor, task, held.member_id) if held else None
    if held and not authority:
        raise Forbidden("no delegation of yours names this task's assignee; leave it to an owner")
    if running := _under_way(tx, task):
        raise StateConflict(
            f"the action {running[0]} is still under way; wait for it, or stop its member",
            code="ACTION_UNDER_WAY",
        )
    require_certain(tx, task.session_id, task_ids=[task.id])
    task.pause, task.facts["reason"] = None, finding.reason[:300]
    awaited = held is not None and _was_held_up(tx, task, held)
    tell_assignee(tx, editor, task, f"is no longer paused: {finding.reason}", awaited=awaited)
    save(tx, task, editor.author, "task.reconcile", authority)
    return TaskReply(task=get_task(tx, task.id))


def _was_held_up(tx: Transaction, task: Draft, held: AssignmentRow) -> bool:
    """Return whether the pause stopped the assignee, and not just a task yet to begin."""

    def is_the_pause(step: AuditRecord) -> bool:
        return step.task_id == task.id and "paused" in (step.details or {})

    if task.status not in WORKABLE or held.set_aside:
        return False
    return has_begun(tx, task) or refused_since(tx, task.session_id, held.member_id, is_the_pause)


def _within(editor: Editor) -> sa.Select[str, str]:
    here = sessions.c.id if editor.session_id else sessions.c.project_id
    query = sa.select(todos.c.id, todos.c.session_id)
    return query.join(sessions, sessions.c.id == todos.c.session_id).where(
        PRESENT, here == editor.scope
    )


def _under_way(tx: Transaction, task: Draft) -> list[str]:
    own = {"session_id": task.session_id, "task_id": task.id, "outcome": "started"}
    rows = tx.rows(open_actions.select().filter_by(**own))
    return [row.id for row in rows if row.record.get("writes")]
