"""The work that waits for a person, across the host."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Any

import sqlalchemy as sa

from meshkit.wire import WaitingWork
from meshkit_host._base.permissions import Permission
from meshkit_host._rules.access.deciding import access_under
from meshkit_host._rules.access.holders import names_of
from meshkit_host._rules.teams.bindings import BAR, BOUND, BoundRow
from meshkit_host._rules.teams.sessions import CLOSED_BECAUSE, PRESENT
from meshkit_host._rules.work.assigning import workers_of
from meshkit_host._rules.work.reading import as_decision, as_mission, tasks_where
from meshkit_host._store.database import Transaction
from meshkit_host._store.schema import Query, R, Table, typed
from meshkit_host._store.tables.agents import agents
from meshkit_host._store.tables.members import bindings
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


class _AbleMember(BoundRow):
    ceiling: list[str] | None


_IN_REVIEW = todos.c.status == "in_review"
_ABLE = typed(_AbleMember, BOUND.add_columns(agents.c.profile["ceiling"].label("ceiling"))).where(
    BAR.is_(None), bindings.c.session_id.in_(sa.select(todos.c.session_id).where(_IN_REVIEW))
)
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
    reviews = _with_no_reviewer(tx, tx.rows(unpaused.where(_IN_REVIEW)))
    yield from _tasks(tx, "checkpoint", tx.rows(checkpoints))
    yield from _tasks(tx, "reconciliation", tx.rows(paused))
    yield from _tasks(tx, "review", list(islice(reviews, limit)))
    proposed = (missions.c.status == "proposed") | missions.c.proposal.is_not(None)
    asked = [
        (row, as_mission(row)) for row in tx.rows(_open(missions).where(proposed).limit(limit))
    ]
    askers = {one.id: one.proposal.by if one.proposal else one.owner_id for _, one in asked}
    undecided = tx.rows(_open(decisions).filter_by(status="proposed").limit(limit))
    names = names_of(tx, [*askers.values(), *(one.by for one in undecided)])
    for row, mission in asked:
        yield _item(row, names[askers[row.id]], row.updated_at, awaits="mission", mission=mission)
    for one in undecided:
        yield _item(
            one, names[one.by], one.created_at, awaits="decision", decision=as_decision(one)
        )


def _tasks(tx: Transaction, awaits: str, rows: list[_PlacedTask]) -> Iterator[WaitingWork]:
    by_id = {row.id: row for row in rows}
    whose = {row.id: row.assignee_project_member_id or row.submitted_by or "nobody" for row in rows}
    names = names_of(tx, whose.values())
    for task in tasks_where(tx, todos.c.id.in_(by_id)) if rows else ():
        yield _item(
            by_id[task.id], names[whose[task.id]], task.updated_at, awaits=awaits, task=task
        )


def _with_no_reviewer(tx: Transaction, rows: list[_PlacedTask]) -> Iterator[_PlacedTask]:
    """Yield the tasks in review for which no member both may review and is independent."""
    if not rows:
        return
    reviewers, worked_on = _reviewers(tx), workers_of(tx, _IN_REVIEW)
    for row in rows:
        if not reviewers[row.session_id] - worked_on.get(row.id, set()) - {row.submitted_by}:
            yield row


def _reviewers(tx: Transaction) -> dict[str, set[str]]:
    """Return those who may review, in each session that has something to review."""
    found: dict[str, set[str]] = defaultdict(set)
    for member in tx.rows(_ABLE):
        if Permission.REVIEW in access_under(member.ceiling, member).permissions:
            found[member.session_id].add(member.id)
    return found


def _open(table: Table[R]) -> Query[R]:
    placed = table.c.session_id.is_(None) | table.c.session_id.in_(_OPEN_SESSIONS)
    query = table.select().where(placed, table.c.project_id.in_(_OPEN_PROJECTS))
    return query.order_by(table.c.seq)


def _item(
    row: _PlacedTask | MissionRow | DecisionRow, name: str, since: str, **subject: Any
) -> WaitingWork:
    place: dict[str, Any] = {
        "id": row.id,
        "session_id": row.session_id,
        "project_id": row.project_id,
    }
    return WaitingWork(**place, name=name, since=since, **subject)
