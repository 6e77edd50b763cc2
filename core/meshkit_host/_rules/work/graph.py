"""What tasks depend on, and so what keeps each from being worked on."""

from collections import defaultdict
from graphlib import CycleError, TopologicalSorter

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
    mission_status: MissionStatus | None


_NODES = typed(
    _Node,
    sa.select(todos, missions.c.status.label("mission_status"))
    .join(sessions, sa.and_(sessions.c.id == todos.c.session_id, PRESENT))
    .outerjoin(missions, missions.c.id == todos.c.mission_id),
)
MAY_BE_BLOCKED = sa.or_(
    todos.c.pause.is_not(None),
    sa.exists().where(open_actions.c.task_id == todos.c.id, open_actions.c.blocking),
    sa.exists().where(dependencies.c.task_id == todos.c.id),
    sa.exists().where(missions.c.id == todos.c.mission_id, missions.c.status != "approved"),
)
"""True of every task that has any of `Graph.blockers`, so that no other needs its graph."""


class Graph:
    """The tasks that meet a condition, with all that they depend on, however indirectly.

    A pause is kept only on the task that it is about. Its dependents are found from here each time,
    so reconciling one task frees them all, and a dependent that is added later is held too.
    """

    def __init__(self, tx: Transaction, roots: sa.ColumnElement[bool]) -> None:
        reached = sa.select(todos.c.id).where(roots).cte("reached", recursive=True)
        onward = sa.select(dependencies.c.prerequisite_id)
        reached = reached.union(onward.join(reached, reached.c.id == dependencies.c.task_id))
        ids = sa.select(reached.c.id)
        self.rows = {row.id: row for row in tx.rows(_NODES.where(todos.c.id.in_(ids)))}
        self.prerequisites: dict[str, list[str]] = defaultdict(list)
        edges = dependencies.select().where(dependencies.c.task_id.in_(ids))
        for edge in tx.rows(edges.order_by(dependencies.c.seq)):
            self.prerequisites[edge.task_id].append(edge.prerequisite_id)
        unknown = sa.select(*open_actions.c["task_id", "id"]).where(open_actions.c.blocking)
        uncertain = {task: action for task, action in tx.all(unknown) if task in self.rows}
        self._paused = self._nearest({name: name for name, row in self.rows.items() if row.pause})
        self._uncertain = self._nearest(uncertain)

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

    def _nearest(self, causes: dict[str, str]) -> dict[str, str]:
        """Return, for each task, its own cause or else one of a task that it depends on."""
        try:
            order = list(TopologicalSorter(self.prerequisites).static_order())
        except CycleError as exc:
            ring = exc.args[1][::-1]
            shown = " needs ".join(ring[:6]) + " and so on" * (len(ring) > 6)
            raise StateConflict(
                f"the tasks would wait for each other: {shown}", code="DEPENDENCY_CYCLE"
            ) from None
        for name in order:
            inherited = (causes[one] for one in self.prerequisites.get(name, ()) if one in causes)
            if name not in causes and (cause := next(inherited, None)):
                causes[name] = cause
        return causes


def graph_of(tx: Transaction, task_id: str) -> Graph:
    """Return the graph around a task. Raises if the task has come to depend on itself."""
    return Graph(tx, todos.c.id == task_id)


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
