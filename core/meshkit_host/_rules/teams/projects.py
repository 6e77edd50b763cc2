"""Keeping projects, and their order."""

import sqlalchemy as sa

from meshkit.wire import (
    OperationSource,
    Project,
    ProjectChange,
    ProjectList,
    ProjectMove,
    SessionChange,
    new_id,
    now,
)
from meshkit_host._base.clock import later_than
from meshkit_host._base.errors import Invalid, RecordNotFound, StateConflict
from meshkit_host._base.permissions import Place
from meshkit_host._rules.audit.log import record
from meshkit_host._rules.teams.sessions import (
    PRESENT,
    change_session,
    mark_deleted,
    require_version,
)
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.projects import ProjectRow, project_order, projects
from meshkit_host._store.tables.sessions import sessions

_DELETED_AT_ONCE = 10
_PRESENT = projects.c.deleted_at.is_(None)


def create_project(
    tx: Transaction, *, title: str, cwd: str | None, origin: OperationSource | None
) -> str:
    """Create a project, first in the order and with no session yet, and return its id."""
    _next_revision(tx)
    project_id, at = new_id("prj"), now()
    first = tx.execute(sa.select(sa.func.min(projects.c.position))).scalar() or 0
    tx.execute(
        projects.insert().values(
            id=project_id,
            title=title,
            state="active",
            archived=False,
            cwd=cwd,
            origin=origin and origin.model_dump(mode="json"),
            member_templates=[],
            position=first - 1,
            created_at=at,
            updated_at=at,
        )
    )
    record(tx, project_id, "project.create", title)
    return project_id


def get_project(tx: Transaction, project_id: str, *, lock: bool = False) -> Project:
    """Return a project.

    With `lock`, whoever else writes to the project waits. Take it before a session's.
    """
    return _as_project(_row(tx, project_id, lock=lock))


def list_projects(
    tx: Transaction,
    *,
    place: Place | None,
    archived: bool | None,
    state: str | None,
    limit: int,
    offset: int,
) -> ProjectList:
    wanted = {"id": place and place.project_id, "archived": archived, "state": state}
    conditions = [projects.c[name] == value for name, value in wanted.items() if value is not None]
    query = projects.select().where(_PRESENT, *conditions).order_by(projects.c.position)
    return ProjectList(
        projects=list(map(_as_project, tx.rows(query.limit(limit).offset(offset)))),
        order_revision=tx.execute(sa.select(project_order.c.revision)).scalar_one(),
        total=tx.count(projects, _PRESENT, *conditions),
        limit=limit,
        offset=offset,
    )


def change_project(
    tx: Transaction, project_id: str, change: ProjectChange, *, if_match: str | None = None
) -> Project:
    project = get_project(tx, project_id, lock=True)
    require_version(project.updated_at, if_match)
    values = change.model_dump(mode="json", by_alias=False, exclude_unset=True)
    facts = {name: value for name, value in values.items() if name != "member_templates"}
    record(tx, project_id, "project.change", details={"changed": sorted(values), **facts})
    values["updated_at"] = later_than(project.updated_at)
    tx.execute(projects.update().filter_by(id=project_id).values(values))
    if values.get("cwd", project.cwd) != project.cwd:
        _move_sessions(tx, project, change.cwd)
    return get_project(tx, project_id)


def _move_sessions(tx: Transaction, project: Project, cwd: str | None) -> None:
    """Give a project's new folder to the sessions that had its old one, but for an editor's."""
    following = sessions.select().filter_by(project_id=project.id, cwd=project.cwd).where(PRESENT)
    for session in tx.rows(following.order_by(sessions.c.seq)):
        if (session.origin or {}).get("transport") != "acp":
            change_session(tx, session.id, SessionChange(cwd=cwd))


def move_project(tx: Transaction, move: ProjectMove) -> int:
    """Move a project within the order, and return the order's new revision."""
    revision = _next_revision(tx)
    if move.expected_revision not in (None, revision - 1):
        raise StateConflict("the order has changed since you read it; list the projects again")
    if move.project_id == move.before_project_id:
        raise Invalid("a project can't go before itself; name another")
    _row(tx, move.project_id)
    if move.before_project_id is None:
        position = tx.execute(sa.select(sa.func.max(projects.c.position))).scalar_one() + 1
    else:
        position = _row(tx, move.before_project_id).position
        later = projects.update().where(projects.c.position >= position)
        tx.execute(later.values(position=projects.c.position + 1))
    tx.execute(projects.update().filter_by(id=move.project_id).values(position=position))
    return revision


def delete_project(tx: Transaction, project_id: str) -> tuple[list[str], bool]:
    """Delete some of a project's sessions, and with the last the project. Purging comes later.

    Returns their ids, and whether the project is deleted. If it isn't, repeat this in a new write.
    """
    _row(tx, project_id, lock=True)
    own = sa.select(sessions.c.id).filter_by(project_id=project_id).where(PRESENT)
    session_ids = tx.values(own.order_by(sessions.c.id).limit(_DELETED_AT_ONCE))
    for session_id in session_ids:
        mark_deleted(tx, session_id)
    if emptied := len(session_ids) < _DELETED_AT_ONCE:
        _next_revision(tx)
        tx.execute(projects.update().filter_by(id=project_id).values(deleted_at=now()))
        record(tx, project_id, "project.delete")
    return session_ids, emptied


def ready_to_purge(tx: Transaction) -> list[str]:
    emptied = ~sa.exists().where(sessions.c.project_id == projects.c.id)
    return tx.values(sa.select(projects.c.id).where(~_PRESENT, emptied))


def purge_project(tx: Transaction, project_id: str) -> None:
    tx.execute(projects.delete().filter_by(id=project_id))


def _next_revision(tx: Transaction) -> int:
    count = project_order.update().values(revision=project_order.c.revision + 1)
    return int(tx.execute(count.returning(project_order.c.revision)).scalar_one())


def _row(tx: Transaction, project_id: str, *, lock: bool = False) -> ProjectRow:
    query = projects.select().filter_by(id=project_id).where(_PRESENT)
    if (row := tx.find(query.with_for_update() if lock else query)) is None:
        raise RecordNotFound("there is no such project; list them with GET /v1/workplace/projects")
    return row


def _as_project(row: ProjectRow) -> Project:
    return Project.model_validate(row._asdict())
