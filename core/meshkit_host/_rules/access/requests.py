"""What waits for the operator because it goes beyond a delegation."""

from collections.abc import Mapping
from typing import Literal

import sqlalchemy as sa

from meshkit.wire import AccessRequest, RequestState, new_id, now
from meshkit_host._base.errors import RecordNotFound, StateConflict
from meshkit_host._base.permissions import Caller, Permission, Place, authorize, columns_of
from meshkit_host._rules.access.holders import name_of
from meshkit_host._rules.audit.log import record
from meshkit_host._rules.audit.session_events import append_event
from meshkit_host._rules.teams.bindings import get_bound, project_of
from meshkit_host._rules.teams.sessions import PRESENT
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.grants import AccessRequestRow, access_requests
from meshkit_host._store.tables.plan import TaskRow, todos
from meshkit_host._store.tables.sessions import sessions

MAX_PENDING = 20
_SHOWN = 200
_VISIBLE = access_requests.select().where(
    sa.exists().where(sessions.c.id == access_requests.c.session_id, PRESENT)
)


def ask(
    tx: Transaction,
    caller: Caller,
    session_id: str,
    kind: Literal["register", "assign"],
    wanted: Mapping[str, str],
    *,
    wish: str,
    why: str,
) -> AccessRequest:
    """Put a request before the operator, or return the same one if it waits already."""
    own = {"session_id": session_id, "requester_id": caller.id, "state": "pending"}
    waiting = tx.rows(access_requests.select().filter_by(**own))
    if same := [row for row in waiting if (row.kind, row.wanted) == (kind, wanted)]:
        return as_request(same[0])
    if len(waiting) >= MAX_PENDING:
        raise StateConflict(
            f"{MAX_PENDING} of your requests wait for the operator; wait for an answer"
        )
    insert = access_requests.insert().values(
        **own,
        id=new_id("ask"),
        project_id=project_of(tx, session_id),
        kind=kind,
        wanted=wanted,
        summary=f"{name_of(tx, caller.id)} asks to {wish}",
        why_asked=why,
        created_at=now(),
    )
    request = as_request(tx.one(access_requests.returning(insert)))
    append_event(tx, session_id, "access.requested", {"requestId": request.id})
    record(tx, session_id, "access.request", request.id, details={"kind": kind, **wanted})
    return request


def ask_to_assign(
    tx: Transaction, caller: Caller, session_id: str, task_id: str, assignee_id: str
) -> AccessRequest:
    """Ask the operator for an assignment that the caller has no authority for.

    Let the transaction commit, or the request is lost.
    """
    authorize(caller, Permission.ASSIGN)
    if (task := tx.find(todos.select().filter_by(session_id=session_id, id=task_id))) is None:
        raise RecordNotFound("this session's plan has no such task; read the plan again")
    wish = f"{_assign_words(task)} {get_bound(tx, session_id, assignee_id).display_name}"
    wanted = {"taskId": task_id, "version": str(task.version), "assigneeId": assignee_id}
    why = "no delegation of the requester's names this assignee"
    return ask(tx, caller, session_id, "assign", wanted, wish=wish, why=why)


def outdated_by(tx: Transaction, request: AccessRequest) -> str | None:
    """Return what has happened that makes a request's summary untrue, if anything has."""
    if request.kind != "assign":
        return None
    if (task := tx.find(todos.select().filter_by(id=request.wanted["taskId"]))) is None:
        return "the task has been deleted"
    if str(task.version) == request.wanted["version"]:
        return None
    if task.status not in ("pending", "in_progress"):
        return "the task is no longer open"
    # The summary shows only the start of a long text, so it can't vouch for the rest.
    same = len(task.text) <= _SHOWN and f" asks to {_assign_words(task)} " in request.summary
    return None if same else "the task has been edited"


def _assign_words(task: TaskRow) -> str:
    return f"assign {task.text[:_SHOWN]!r} to"


def list_requests(
    tx: Transaction,
    place: Place | None,
    *,
    state: RequestState,
    session_id: str | None = None,
    requester_id: str | None = None,
    limit: int,
) -> list[AccessRequest]:
    """List access requests, newest first."""
    query = _VISIBLE.filter_by(state=state).order_by(access_requests.c.seq.desc())
    wanted = {"session_id": session_id, "requester_id": requester_id}
    query = query.filter_by(**columns_of(place))
    query = query.filter_by(**{name: value for name, value in wanted.items() if value})
    return list(map(as_request, tx.rows(query.limit(limit))))


def get_pending(tx: Transaction, session_id: str, request_id: str) -> AccessRequest:
    """Return a request, provided that it still waits."""
    own = access_requests.select().filter_by(session_id=session_id, id=request_id)
    if (row := tx.find(own)) is None:
        raise RecordNotFound("this session has no such request; list the requests")
    if row.state != "pending":
        raise StateConflict(f"this request has been {row.state} already")
    return as_request(row)


def close(tx: Transaction, session_id: str, request_id: str, **answer: str | None) -> AccessRequest:
    """Record the answer to a request that waits."""
    get_pending(tx, session_id, request_id)
    update = access_requests.update().filter_by(id=request_id).values(**answer, answered_at=now())
    append_event(tx, session_id, "access.answered", {"requestId": request_id})
    return as_request(tx.one(access_requests.returning(update)))


def as_request(row: AccessRequestRow) -> AccessRequest:
    return AccessRequest.model_validate(row._asdict())
