"""Keeping sessions."""

from collections.abc import Mapping
from pathlib import Path

import sqlalchemy as sa

from meshkit.wire import (
    CheckoutKind,
    OperationSource,
    Project,
    Session,
    SessionChange,
    SessionList,
    new_id,
    now,
)
from meshkit_host._base.clock import later_than, shifted
from meshkit_host._base.errors import (
    Forbidden,
    Invalid,
    PreconditionFailed,
    RecordNotFound,
    StateConflict,
)
from meshkit_host._base.permissions import Place
from meshkit_host._rules.audit.log import record
from meshkit_host._rules.audit.session_events import append_event
from meshkit_host._store.database import Transaction
from meshkit_host._store.prepared import prepared
from meshkit_host._store.schema import given
from meshkit_host._store.tables.projects import projects
from meshkit_host._store.tables.runtimes import runtimes
from meshkit_host._store.tables.sessions import SessionRow, sessions
from meshkit_host._store.tables.usage import past_usage

UNDO_SECONDS = 8
_MAKE_ACTIVE = "; reopen it, by setting its state to active"
PRESENT = sessions.c.deleted_at.is_(None)
CLOSED_BECAUSE = sa.case(
    (projects.c.archived, "this project is archived; reopen it first"),
    (sessions.c.archived & projects.c.id.is_not(None), "this session is archived; reopen it first"),
    *(
        (table.c.state != "active", f"this {noun} is " + table.c.state + _MAKE_ACTIVE)
        for noun, table in (("project", projects), ("session", sessions))
    ),
)
"""Why a session takes no work, or NULL. It needs `sessions` joined to `projects`."""
_SESSION = prepared(sessions.select().filter_by(**given("id")).where(PRESENT))
_LOCKED_SESSION = prepared(_SESSION.with_for_update())
_WHY_CLOSED = prepared(
    sa.select(CLOSED_BECAUSE)
    .outerjoin_from(sessions, projects)
    .where(sessions.c.id == sa.bindparam("id"))
)
_DELETED_PROJECTS = sa.select(projects.c.id).where(projects.c.deleted_at.is_not(None))


def create_session(
    tx: Transaction,
    *,
    title: str,
    cwd: str | None,
    origin: OperationSource | None,
    project_id: str | None = None,
    checkout: CheckoutKind | None = None,
) -> str:
    session_id, at = new_id("ses"), now()
    tx.execute(
        sessions.insert().values(
            id=session_id,
            project_id=project_id,
            title=title,
            state="active",
            archived=False,
            cwd=cwd,
            checkout=checkout,
            origin=origin and origin.model_dump(mode="json"),
            created_at=at,
            updated_at=at,
        )
    )
    append_event(tx, session_id, "session.created")
    _record(
        tx,
        session_id,
        "session.create",
        {"title": title} | ({"checkout": checkout} if checkout else {}),
    )
    return session_id


def get_session(tx: Transaction, session_id: str, *, lock: bool = False) -> Session:
    """Return a session. With `lock`, whoever else writes to it waits for this transaction."""
    if (row := tx.find(_LOCKED_SESSION if lock else _SESSION, id=session_id)) is None:
        raise no_such_session()
    return _as_session(row)


def no_such_session() -> RecordNotFound:
    return RecordNotFound("there is no such session; list them with GET /v1/sessions")


def require_open(tx: Transaction, session_id: str) -> None:
    """Raise unless the session takes work: it and its project are active, and not archived."""
    [why] = tx.first(_WHY_CLOSED, id=session_id) or [None]
    if why:
        raise StateConflict(why)


def require_open_project(project: Project) -> None:
    """Raise unless the project takes work."""
    if project.archived:
        raise StateConflict("this project is archived; reopen it first")
    if project.state != "active":
        raise StateConflict(f"this project is {project.state}{_MAKE_ACTIVE}")


def within(place: Place | None) -> sa.ColumnElement[bool]:
    """Return the condition for the sessions that a caller reaches."""
    if place is None:
        return sa.true()
    if place.session_id:
        return sessions.c.id == place.session_id
    return sessions.c.project_id == place.project_id


def list_sessions(
    tx: Transaction,
    *,
    archived: bool | None,
    state: str | None = None,
    query: str | None = None,
    project_id: str | None = None,
    place: Place | None = None,
    limit: int,
    offset: int,
) -> SessionList:
    """List sessions, newest first."""
    conditions: list[sa.ColumnElement[bool]] = [PRESENT, within(place)]
    if project_id is not None:
        conditions.append(sessions.c.project_id == project_id)
    if archived is not None:
        conditions.append(sessions.c.archived == archived)
    if state is not None:
        conditions.append(sessions.c.state == state)
    if query:
        conditions.append(sessions.c.title.icontains(query, autoescape=True))
    ordered = sessions.select().order_by(sessions.c.seq.desc(), sessions.c.id.desc())
    rows = tx.rows(ordered.where(*conditions).limit(limit).offset(offset))
    total = tx.count(sessions, *conditions)
    return SessionList(
        sessions=list(map(_as_session, rows)), total=total, limit=limit, offset=offset
    )


def change_session(
    tx: Transaction,
    session_id: str,
    change: SessionChange,
    *,
    if_match: str | None = None,
    place: Place | None = None,
) -> Session:
    """Change a session. `place` is the caller's."""
    if place and "cwd" in change.model_fields_set:
        raise Forbidden("members can write to a session's cwd, so only the operator may choose it")
    session = get_session(tx, session_id, lock=True)
    require_version(session.updated_at, if_match)
    values = change.model_dump(by_alias=False, exclude_unset=True)
    _record(tx, session_id, "session.change", values)
    values["updated_at"] = later_than(session.updated_at)
    tx.execute(sessions.update().filter_by(id=session_id).values(values))
    append_event(tx, session_id, "session.updated")
    return get_session(tx, session_id)


def etag(updated_at: str) -> str:
    return f'"{updated_at}"'


def require_version(updated_at: str, if_match: str | None) -> None:
    if if_match is not None and {"*", etag(updated_at)}.isdisjoint(
        tag.strip() for tag in if_match.split(",")
    ):
        raise PreconditionFailed("it has changed since you read it; read it again")


def require_inside(session: Session, working_path: Path) -> None:
    """Refuse a working directory that is outside the session's folder.

    `working_path` is a real path, so no link or `..` leads out.
    """
    if session.cwd and not working_path.is_relative_to(Path(session.cwd).resolve()):
        raise Invalid(f"workingPath must be inside the session's cwd, {session.cwd}")


def mark_deleted(tx: Transaction, session_id: str) -> None:
    get_session(tx, session_id, lock=True)
    tx.execute(sessions.update().filter_by(id=session_id).values(deleted_at=now()))
    append_event(tx, session_id, "session.deleted")
    _record(tx, session_id, "session.delete")


def undo_delete(tx: Transaction, session_id: str) -> bool:
    recent = sessions.c.deleted_at >= shifted(now(), -UNDO_SECONDS)
    orphaned = sessions.c.project_id.in_(_DELETED_PROJECTS) & sessions.c.project_id.is_not(None)
    restore = sessions.update().filter_by(id=session_id).where(recent, ~orphaned)
    if undone := bool(tx.execute(restore.values(deleted_at=None)).rowcount):
        append_event(tx, session_id, "session.restored")
        _record(tx, session_id, "session.restore")
    return undone


def deleted_for_good(tx: Transaction) -> list[str]:
    due = sessions.c.deleted_at < shifted(now(), -UNDO_SECONDS)
    return tx.values(sa.select(sessions.c.id).where(due))


def purge_session(tx: Transaction, session_id: str) -> None:
    """Remove a deleted session's rows. What its runtimes spent stays, for the usage totals."""
    spent = sa.select(sessions.c.project_id, *runtimes.c["agent_name", "provider", "usage"])
    spent = spent.join_from(runtimes, sessions).where(sessions.c.id == session_id)
    columns = ["project_id", "agent_name", "provider", "usage"]
    tx.execute(past_usage.insert().from_select(columns, spent.where(runtimes.c.usage.is_not(None))))
    tx.execute(sessions.delete().filter_by(id=session_id))


def _record(
    tx: Transaction, session_id: str, operation: str, details: Mapping[str, object] | None = None
) -> None:
    """Audit a change to a session, if it is a project's. No other is governed."""
    if tx.count(sessions, sessions.c.id == session_id, sessions.c.project_id.is_not(None)):
        record(tx, session_id, operation, details=details)


def _as_session(row: SessionRow) -> Session:
    return Session.model_validate(row._asdict())
