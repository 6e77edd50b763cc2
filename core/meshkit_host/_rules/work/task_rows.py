"""A task's row. Rules change a `Draft`, and saving that raises the version once and reports it."""

from dataclasses import dataclass, field, fields
from typing import Any

import sqlalchemy as sa

from meshkit.wire import Author, TaskStatus, Todo, new_id, now
from meshkit_host._base.clock import later_than
from meshkit_host._base.errors import RecordNotFound, StateConflict
from meshkit_host._rules.audit.log import record
from meshkit_host._rules.audit.session_events import append_event
from meshkit_host._rules.work.states import IN_PLAN
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.plan import TaskRow, todos

MAX_TODOS = 1000


@dataclass(kw_only=True)
class Draft:
    id: str
    session_id: str
    text: str
    status: TaskStatus = "pending"
    assignee_project_member_id: str | None = None
    mission_id: str | None = None
    criteria: list[str] | None = None
    review: bool = False
    checkpoint: bool = False
    submitted_by: str | None = None
    recorded_from: str | None = None
    pause: dict[str, Any] | None = None
    version: int = 0
    updated_at: str
    facts: dict[str, object] = field(default_factory=dict)
    """What the audit should say of this change, besides where it leaves the task."""


_COLUMNS = [one.name for one in fields(Draft) if one.name in todos.c]


def get_row(tx: Transaction, session_id: str, task_id: str) -> TaskRow:
    if (row := tx.find(todos.select().filter_by(session_id=session_id, id=task_id))) is None:
        raise RecordNotFound("this session's plan has no such task; read the plan again")
    return row


def as_draft(row: TaskRow) -> Draft:
    return Draft(**{name: getattr(row, name) for name in _COLUMNS})


def at_version(tx: Transaction, session_id: str, task_id: str, version: int) -> Draft:
    row = get_row(tx, session_id, task_id)
    require_version("task", row.version, version)
    return as_draft(row)


def require_version(noun: str, current: int, expected: int) -> None:
    if current != expected:
        raise StateConflict(
            f"the {noun} is at version {current}, not {expected}; read it again",
            details={"currentVersion": current},
        )


def begin(tx: Transaction, session_id: str, text: str, author: Author) -> Draft:
    """Draft a new task, at version 0. Save it in the same transaction."""
    tally = sa.select(sa.func.count(), sa.func.max(todos.c.position))
    count, last = tx.execute(tally.where(todos.c.session_id == session_id)).one()
    if count >= MAX_TODOS:
        raise StateConflict(f"the plan has its limit of {MAX_TODOS:,} tasks; delete some")
    task = Draft(id=new_id("todo"), session_id=session_id, text=text, updated_at=now())
    by = author.model_dump(mode="json")
    made = {"created_by": by, "updated_by": by, "created_at": task.updated_at}
    tx.execute(todos.insert().values(**_values(task), **made, position=(last or 0) + 1))
    return task


def save(
    tx: Transaction, task: Draft, author: Author, operation: str, authorization: str | None = None
) -> TaskRow:
    if task.version:
        task.updated_at = later_than(task.updated_at)
    task.version += 1
    update = todos.update().values(**_values(task), updated_by=author.model_dump(mode="json"))
    row = tx.one(todos.returning(update.filter_by(id=task.id)))
    payload = {"todo": as_todo(row).model_dump(mode="json")}
    append_event(tx, task.session_id, "session.plan.todo_upserted", payload)
    facts = {
        "version": task.version,
        "status": task.status,
        "assigneeProjectMemberId": task.assignee_project_member_id,
        **task.facts,
    }
    details = {name: value for name, value in facts.items() if value is not None}
    about: dict[str, Any] = {"task_id": task.id, "details": details}
    record(tx, task.session_id, operation, task.text, authorization=authorization, **about)
    return row


def remove(tx: Transaction, task: Draft, author: Author) -> None:
    tx.execute(todos.delete().filter_by(id=task.id))
    by = author.model_dump(mode="json")
    payload = {"todoId": task.id, "version": task.version, "removedBy": by}
    append_event(tx, task.session_id, "session.plan.todo_removed", payload)


def as_todo(row: TaskRow) -> Todo:
    return Todo.model_validate(row._asdict() | {"status": IN_PLAN[row.status]})


def _values(task: Draft) -> dict[str, Any]:
    return {name: getattr(task, name) for name in _COLUMNS}
