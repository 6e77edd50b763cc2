"""The work that waits for a person, across the host."""

from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa

from meshkit.wire import WaitingWork
from meshkit_host._base.permissions import Permission
from meshkit_host._rules.access.deciding import member_as_caller
from meshkit_host._rules.access.holders import name_of
from meshkit_host._rules.teams.bindings import list_bound
from meshkit_host._rules.teams.sessions import PRESENT
from meshkit_host._rules.work.progress import is_independent
from meshkit_host._rules.work.reading import as_decision, as_mission, tasks_where
from meshkit_host._rules.work.states import SUBMITTED
from meshkit_host._rules.work.task_rows import as_draft
from meshkit_host._store.database import Row, Transaction
from meshkit_host._store.tables.plan import todos
from meshkit_host._store.tables.projects import projects
from meshkit_host._store.tables.sessions import sessions
from meshkit_host._store.tables.work import decisions, missions

_OPEN_PROJECTS = sa.select(projects.c.id).where(
    projects.c.deleted_at.is_(None), ~projects.c.archived
)
_OPEN_SESSIONS = sa.select(sessions.c.id).where(PRESENT, ~sessions.c.archived)


def waiting_work(tx: Transaction, limit: int) -> Iterator[WaitingWork]:
    yield from _tasks(tx, limit)
    proposed = (missions.c.status == "proposed") | missions.c.proposal.is_not(None)
    for row in tx.all(_open(missions).where(proposed).limit(limit)):
        mission = as_mission(row)
        asker = mission.proposal.by if mission.proposal else mission.owner_id
        yield _item(tx, row, asker, row.updated_at, awaits="mission", mission=mission)
    for row in tx.all(_open(decisions).filter_by(status="proposed").limit(limit)):
        yield _item(tx, row, row.by, row.created_at, awaits="decision", decision=as_decision(row))


def _tasks(tx: Transaction, limit: int) -> Iterator[WaitingWork]:
    query = sa.select(todos, sessions.c.project_id).join(sessions)
    in_open = sessions.c.project_id.is_(None) | sessions.c.project_id.in_(_OPEN_PROJECTS)
    query = query.where(PRESENT, ~sessions.c.archived, in_open)
    query = query.where(todos.c.status.in_(SUBMITTED) | todos.c.pause.is_not(None))
    rows = tx.all(query.order_by(todos.c.updated_at).limit(limit))
    wanted = {row.id: row for row in rows if not _is_a_members_to_review(tx, row)}
    for task in tasks_where(tx, todos.c.id.in_(wanted)) if wanted else ():
        stage = "review" if task.status == "in_review" else "checkpoint"
        row, awaits = wanted[task.id], "reconciliation" if task.pause else stage
        whose = task.assignee_id or row.submitted_by or "nobody"
        yield _item(tx, row, whose, task.updated_at, awaits=awaits, task=task)


def _is_a_members_to_review(tx: Transaction, row: Row) -> bool:
    if row.status != "in_review" or row.pause:
        return False
    return any(
        Permission.REVIEW in member_as_caller(tx, row.session_id, member.id).permissions
        and is_independent(tx, as_draft(row), member.id, "review")
        for member in list_bound(tx, row.session_id)
    )


def _open(table: sa.Table) -> sa.Select[Any]:
    placed = table.c.session_id.is_(None) | table.c.session_id.in_(_OPEN_SESSIONS)
    query = table.select().where(placed, table.c.project_id.in_(_OPEN_PROJECTS))
    return query.order_by(table.c.seq)


def _item(tx: Transaction, row: Row, whose: str, since: str, **subject: Any) -> WaitingWork:
    place = {"id": row.id, "session_id": row.session_id, "project_id": row.project_id}
    return WaitingWork(**place, name=name_of(tx, whose), since=since, **subject)
