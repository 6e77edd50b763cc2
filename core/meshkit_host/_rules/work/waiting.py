"""The work that waits for a person, across the host."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import sqlalchemy as sa

from meshkit.wire import WaitingWork
from meshkit_host._base.permissions import Permission
from meshkit_host._rules.access.deciding import access_of
from meshkit_host._rules.access.holders import name_of
from meshkit_host._rules.teams.bindings import list_bound
from meshkit_host._rules.teams.sessions import CLOSED_BECAUSE, PRESENT
from meshkit_host._rules.work.assigning import workers_of
from meshkit_host._rules.work.reading import as_decision, as_mission, tasks_where
from meshkit_host._store.database import Transaction
from meshkit_host._store.schema import Query, R, Table, typed
from meshkit_host._store.tables.plan import TaskRow, todos
from meshkit_host._store.tables.projects import projects
from meshkit_host._store.tables.sessions import sessions
from meshkit_host._store.tables.work import DecisionRow, MissionRow, decisions, missions

_OPEN_PROJECTS = sa.select(projects.c.id).where(
    projects.c.deleted_at.is_(None), ~projects.c.archived, projects.c.state == "active"
)
_OPEN = PRESENT & CLOSED_BECAUSE.is_(None)
_OPEN_SESSIONS = sa.select(sessions.c.id).outerjoin(projects).where(_OPEN)


class _PlacedTask(TaskRow):
    project_id: str | None


_TASKS = (
    typed(
        _PlacedTask,
        sa.select(todos, sessions.c.project_id).select_from(
            todos.join(sessions).outerjoin(projects)
        ),
    )
    .where(_OPEN)
    .order_by(sessions.c.seq, todos.c.position)
)


def waiting_work(tx: Transaction, limit: int) -> Iterator[WaitingWork]:
    """Yield the work that only a person can move on, with at most `limit` of each kind."""
    unpaused = _TASKS.where(todos.c.pause.is_(None))
    checkpoints = unpaused.where(todos.c.status == "at_checkpoint").limit(limit)
    paused = _TASKS.where(todos.c.pause.is_not(None)).limit(limit)
    reviews = _with_no_reviewer(tx, tx.rows(unpaused.where(todos.c.status == "in_review")))
    yield from _tasks(tx, "checkpoint", tx.rows(checkpoints))
    yield from _tasks(tx, "reconciliation", tx.rows(paused))
    yield from _tasks(tx, "review", list(islice(reviews, limit)))
    proposed = (missions.c.status == "proposed") | missions.c.proposal.is_not(None)
    for row in tx.rows(_open(missions).where(proposed).limit(limit)):
        mission = as_mission(row)
        asker = mission.proposal.by if mission.proposal else mission.owner_id
        yield _item(tx, row, asker, row.updated_at, awaits="mission", mission=mission)
    for one in tx.rows(_open(decisions).filter_by(status="proposed").limit(limit)):
        yield _item(tx, one, one.by, one.created_at, awaits="decision", decision=as_decision(one))


def _tasks(tx: Transaction, awaits: str, rows: list[_PlacedTask]) -> Iterator[WaitingWork]:
    by_id = {row.id: row for row in rows}
    for task in tasks_where(tx, todos.c.id.in_(by_id)) if rows else ():
        row = by_id[task.id]
        whose = task.assignee_id or row.submitted_by or "nobody"
        yield _item(tx, row, whose, task.updated_at, awaits=awaits, task=task)


def _with_no_reviewer(tx: Transaction, rows: list[_PlacedTask]) -> Iterator[_PlacedTask]:
    """Yield the tasks in review for which no member both may review and is independent."""
    reviewers = {name: _reviewers(tx, name) for name in {row.session_id for row in rows}}
    worked_on = workers_of(tx, todos.c.status == "in_review") if rows else {}
    for row in rows:
        if not reviewers[row.session_id] - worked_on.get(row.id, set()) - {row.submitted_by}:
            yield row


def _reviewers(tx: Transaction, session_id: str) -> set[str]:
    able = (member for member in list_bound(tx, session_id) if not member.bar)
    return {one.id for one in able if Permission.REVIEW in access_of(tx, one).permissions}


def _open(table: Table[R]) -> Query[R]:
    placed = table.c.session_id.is_(None) | table.c.session_id.in_(_OPEN_SESSIONS)
    query = table.select().where(placed, table.c.project_id.in_(_OPEN_PROJECTS))
    return query.order_by(table.c.seq)


def _item(
    tx: Transaction,
    row: _PlacedTask | MissionRow | DecisionRow,
    whose: str,
    since: str,
    **subject: Any,
) -> WaitingWork:
    place: dict[str, Any] = {
        "id": row.id,
        "session_id": row.session_id,
        "project_id": row.project_id,
    }
    return WaitingWork(**place, name=name_of(tx, whose), since=since, **subject)
