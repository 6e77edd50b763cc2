"""Keeping a Plan. Every change raises its todo's version, and goes on the session's log."""

import sqlalchemy as sa

from meshkit._ids import new_id, now
from meshkit._wire.plan import Author, Plan, Todo, TodoDraft, TodoPatch
from meshkit._wire.sessions import OriginHint, Session, Transport
from meshkit_host._audit.log import record
from meshkit_host._clock import later_than
from meshkit_host._errors import Conflict, Invalid, NotFound
from meshkit_host._events.log import append_event
from meshkit_host._members.tables import members
from meshkit_host._plan.tables import todos
from meshkit_host._sessions.origin import require_authority, stamp
from meshkit_host._sessions.rules import get_session
from meshkit_host._store.database import Row, Transaction

MAX_TODOS = 1000


def client_author(
    tx: Transaction, session_id: str, transport: Transport, hint: OriginHint | None = None
) -> Author:
    """The author of a change that arrives over a transport, if that may write to the session."""
    require_authority(get_session(tx, session_id), transport)
    return Author(source=stamp(transport, hint))


def get_plan(tx: Transaction, session_id: str) -> Plan:
    get_session(tx, session_id)
    rows = tx.all(todos.select().filter_by(session_id=session_id).order_by(todos.c.position))
    return Plan(session_id=session_id, todos=list(map(_as_todo, rows)))


def get_todo(tx: Transaction, session_id: str, todo_id: str) -> Todo:
    if (row := tx.first(todos.select().filter_by(session_id=session_id, id=todo_id))) is None:
        raise NotFound("this session's plan has no such todo; read the plan again")
    return _as_todo(row)


def add_todo(tx: Transaction, session_id: str, draft: TodoDraft, author: Author) -> Todo:
    _require_assignable(tx, get_session(tx, session_id, lock=True), draft)
    tally = sa.select(sa.func.count(), sa.func.max(todos.c.position))
    count, last = tx.execute(tally.where(todos.c.session_id == session_id)).one()
    if count >= MAX_TODOS:
        raise Conflict(f"the plan has its limit of {MAX_TODOS:,} todos; delete some")
    by, at = author.model_dump(mode="json"), now()
    insert = todos.insert().values(
        id=new_id("todo"),
        session_id=session_id,
        position=(last or 0) + 1,
        text=draft.text,
        status=draft.status,
        assignee_project_member_id=draft.assignee_project_member_id,
        version=1,
        created_by=by,
        updated_by=by,
        created_at=at,
        updated_at=at,
    )
    return _announce(tx, tx.first(insert.returning(todos)))


def change_todo(
    tx: Transaction, session_id: str, todo_id: str, version: int, patch: TodoPatch, author: Author
) -> Todo:
    session = get_session(tx, session_id, lock=True)
    todo = _at_version(tx, session_id, todo_id, version)
    if not (values := patch.model_dump(by_alias=False, exclude_unset=True)):
        raise Invalid("the patch is empty; give text, status or assigneeProjectMemberId")
    _require_assignable(tx, session, patch)
    update = todos.update().values(
        **values,
        version=version + 1,
        updated_by=author.model_dump(mode="json"),
        updated_at=later_than(todo.updated_at),
    )
    return _announce(tx, tx.first(update.filter_by(id=todo_id).returning(todos)))


def delete_todo(
    tx: Transaction, session_id: str, todo_id: str, version: int, author: Author
) -> None:
    get_session(tx, session_id, lock=True)
    _at_version(tx, session_id, todo_id, version)
    tx.execute(todos.delete().filter_by(id=todo_id))
    payload = {"todoId": todo_id, "version": version, "removedBy": author.model_dump(mode="json")}
    append_event(tx, session_id, "session.plan.todo_removed", payload)
    record(tx, session_id, "task.delete", todo_id, task_id=todo_id)


def _at_version(tx: Transaction, session_id: str, todo_id: str, version: int) -> Todo:
    todo = get_todo(tx, session_id, todo_id)
    if todo.version != version:
        raise Conflict(
            f"the todo is at version {todo.version}, not {version}; read the plan again",
            details={"currentVersion": todo.version},
        )
    return todo


def _require_assignable(tx: Transaction, session: Session, wanted: TodoDraft | TodoPatch) -> None:
    """Anybody on the roster will do, so that work can wait for a member who isn't bound yet."""
    member_id = wanted.assignee_project_member_id
    on_roster = (members.c.id == member_id, members.c.project_id == session.project_id)
    if member_id is not None and not tx.count(members, *on_roster):
        raise Invalid("the assignee is not a member of this session's project; give a member's id")


def _announce(tx: Transaction, row: Row) -> Todo:
    todo = _as_todo(row)
    payload = {"todo": todo.model_dump(mode="json")}
    append_event(tx, todo.session_id, "session.plan.todo_upserted", payload)
    operation = "task.add" if todo.version == 1 else "task.change"
    facts = todo.model_dump(include={"version", "status", "assignee_project_member_id"})
    record(tx, todo.session_id, operation, todo.text, task_id=todo.id, details=facts)
    return todo


def _as_todo(row: Row) -> Todo:
    return Todo.model_validate(row._asdict())
