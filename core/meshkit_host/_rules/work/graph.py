"""What tasks depend on, and so what keeps each from being worked on."""

from collections import defaultdict
from collections.abc import Collection
from graphlib import CycleError, TopologicalSorter
from typing import Any

import sqlalchemy as sa

from meshkit.wire import Blocker, MissionStatus
from meshkit_host._base.errors import StateConflict
from meshkit_host._rules.teams.sessions import PRESENT
from meshkit_host._rules.work.states import FINISHED, in_words
from meshkit_host._store.database import Transaction
from meshkit_host._store.schema import typed
from meshkit_host._store.tables.audit import open_actions
from meshkit_host._store.tables.plan import TaskRow, todos
from meshkit_host._store.tables.sessions import sessions
from meshkit_host._store.tables.work import dependencies, missions

_CODES = {
    "paused": "WORK_PAUSED",
    "uncertain": "ACTION_UNCERTAIN",
    "prerequisite": "PREREQUISITE_UNFINISHED",
    "mission": "MISSION_NOT_APPROVED",
}


class _Node(TaskRow):
    project_id: str | None
    mission_status: MissionStatus | None


_NODES = typed(
    _Node,
    sa.select(todos, sessions.c.project_id, missions.c.status.label("mission_status"))
    .join(sessions, sa.and_(sessions.c.id == todos.c.session_id, PRESENT))
    .outerjoin(missions, missions.c.id == todos.c.mission_id),
)
_EDGES = sa.select(*dependencies.c["task_id", "prerequisite_id"]).order_by(dependencies.c.seq)
# A task can depend only on those of its own session or project.
_NEAR = PRESENT & sa.or_(
    sessions.c.id.in_(sa.bindparam("sessions", expanding=True)),
    sessions.c.project_id.in_(sa.bindparam("projects", expanding=True)),
)
_PAUSES = (
    sa.select(todos.c.id, todos.c.id.label("cause"))
    .join(sessions)
    .where(_NEAR, todos.c.pause.is_not(None))
)
_UNCERTAINTIES = (
    sa.select(todos.c.id, open_actions.c.id)
    .join_from(open_actions, todos, todos.c.id == open_actions.c.task_id)
    .join(sessions, sessions.c.id == todos.c.session_id)
    .where(_NEAR, open_actions.c.blocking)
)
MAY_BE_BLOCKED = sa.or_(
    todos.c.pause.is_not(None),
    sa.exists().where(open_actions.c.task_id == todos.c.id, open_actions.c.blocking),
    sa.exists().where(dependencies.c.task_id == todos.c.id),
    sa.exists().where(missions.c.id == todos.c.mission_id, missions.c.status != "approved"),
)
"""True of every task that has any of `Graph.blockers`, so that no other needs its graph."""


class Graph:
    """The tasks that meet a condition, with their prerequisites.

    A pause is kept only on the task that it is about. Its dependents are found from here each time,
    so reconciling one task frees them all, and a dependent that is added later is held too.
    The search goes from what holds work up to its dependents, so a chain that nothing holds is
    never walked.
    """

    def __init__(self, tx: Transaction, roots: sa.ColumnElement[bool]) -> None:
        ids = sa.select(todos.c.id).where(roots).correlate(None)
        self.prerequisites = _prerequisites(tx, dependencies.c.task_id.in_(ids))
        needed = sa.select(dependencies.c.prerequisite_id).where(dependencies.c.task_id.in_(ids))
        rows = tx.rows(_NODES.where(todos.c.id.in_(ids.union(needed))))
        self.rows = {row.id: row for row in rows}
        near = {
            "sessions": list({row.session_id for row in rows}),
            "projects": list({row.project_id for row in rows if row.project_id}),
        }
        if self.prerequisites:
            self._paused = _inherited(tx, dict(tx.all(_PAUSES, **near)))
            self._uncertain = _inherited(tx, dict(tx.all(_UNCERTAINTIES, **near)))
        else:
            self._paused = {row.id: row.id for row in rows if row.pause}
            self._uncertain = dict(tx.all(_UNCERTAINTIES, **near))

    def blockers(self, task_id: str) -> list[Blocker]:
        task, found = self.rows[task_id], []
        if task.status in FINISHED and not task.pause:
            return []
        if paused := self._paused.get(task_id):
            # The reason of a prerequisite's pause may be another session's to read.
            why = f"is paused ({task.pause['reason']})" if task.pause else None
            message = f"{why or f'depends on {paused}, which is paused'}, until that is reconciled"
            found.append(Blocker(kind="paused", id=paused, message=message))
        if action := self._uncertain.get(task_id):
            message = f"depends on the action {action}, whose effect is uncertain until resolved"
            found.append(Blocker(kind="uncertain", id=action, message=message))
        for name in self.prerequisites[task_id]:
            status = self.rows[name].status if name in self.rows else "gone"
            if status != "completed":
                message = f"needs {name}, which is {in_words(status)}"
                found.append(Blocker(kind="prerequisite", id=name, message=message))
        if task.mission_id and task.mission_status not in (None, "approved"):
            message = f"is part of the mission {task.mission_id}, which is {task.mission_status}"
            found.append(Blocker(kind="mission", id=task.mission_id, message=message))
        return found


def _prerequisites(tx: Transaction, edges: sa.ColumnElement[bool]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = defaultdict(list)
    for task_id, prerequisite_id in tx.all(_EDGES.where(edges)):
        found[task_id].append(prerequisite_id)
    return found


def _reached(start: Collection[str], here: sa.Column[str], there: sa.Column[str]) -> sa.Select[Any]:
    """Select these tasks, and all to which dependencies lead from one column to the other."""
    reached = sa.select(todos.c.id).where(todos.c.id.in_(start)).cte("reached", recursive=True)
    return sa.select(reached.union(sa.select(there).join(reached, reached.c.id == here)).c.id)


def _inherited(tx: Transaction, causes: dict[str, str]) -> dict[str, str]:
    """Return, for each task that is held, its own cause or else that of one that it depends on."""
    if causes:
        held = _reached(list(causes), *dependencies.c["prerequisite_id", "task_id"])
        needs = _prerequisites(tx, dependencies.c.prerequisite_id.in_(held))
        for name in TopologicalSorter(needs).static_order():
            if name not in causes:
                causes[name] = causes[needs[name][0]]
    return causes


def graph_of(tx: Transaction, task_id: str) -> Graph:
    return Graph(tx, todos.c.id == task_id)


def require_no_cycle(tx: Transaction, task_id: str) -> None:
    """Raise if a task has come to depend on itself. Only one that others need can have."""
    if not tx.count(dependencies, dependencies.c.prerequisite_id == task_id):
        return
    ahead = _reached([task_id], *dependencies.c["task_id", "prerequisite_id"])
    try:
        TopologicalSorter(_prerequisites(tx, dependencies.c.task_id.in_(ahead))).prepare()
    except CycleError as exc:
        ring = exc.args[1][::-1]
        shown = " needs ".join(ring[:6]) + " and so on" * (len(ring) > 6)
        raise StateConflict(
            f"the tasks would wait for each other: {shown}", code="DEPENDENCY_CYCLE"
        ) from None


def leads_to_checkpoint(tx: Transaction, task_ids: Collection[str]) -> bool:
    """Return whether any of these tasks, or of all that they depend on, is an open checkpoint."""
    ahead = _reached(task_ids, *dependencies.c["task_id", "prerequisite_id"])
    is_open = todos.c.checkpoint & (todos.c.status != "completed")
    return tx.find(_NODES.where(todos.c.id.in_(ahead), is_open).limit(1)) is not None


def require_unblocked(graph: Graph, task_id: str, remedy: str = "") -> None:
    if blockers := graph.blockers(task_id):
        first = blockers[0]
        raise StateConflict(
            f"the task {task_id} {first.message}{remedy}",
            code=_CODES[first.kind],
            details={"taskId": task_id, "blockerId": first.id},
        )


def dependents_of(tx: Transaction, task_id: str) -> list[str]:
    query = sa.select(todos.c.id).join(dependencies, dependencies.c.task_id == todos.c.id)
    query = query.join(sessions, sa.and_(sessions.c.id == todos.c.session_id, PRESENT))
    return list(tx.execute(query.where(dependencies.c.prerequisite_id == task_id)).scalars())
