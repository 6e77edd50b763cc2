"""The work records as their readers get them."""

import sqlalchemy as sa

from meshkit.wire import (
    Assignment,
    Decision,
    Mission,
    Task,
    TaskEvidence,
    TaskHistory,
    Verdict,
    Work,
)
from meshkit_host._rules.teams.projects import get_project
from meshkit_host._rules.teams.sessions import get_session
from meshkit_host._rules.work.graph import Graph
from meshkit_host._rules.work.states import FINISHED
from meshkit_host._rules.work.task_rows import get_row
from meshkit_host._store.database import Transaction
from meshkit_host._store.schema import Query, R, Row, Table
from meshkit_host._store.tables.plan import todos
from meshkit_host._store.tables.work import (
    DecisionRow,
    MissionRow,
    assignments,
    decisions,
    missions,
    task_evidence,
    verdicts,
)

UNSETTLED = todos.c.status.not_in(FINISHED) | todos.c.pause.is_not(None)


def work_of_session(tx: Transaction, session_id: str) -> Work:
    project_id = get_session(tx, session_id).project_id
    return _work(tx, project_id, session_id, tasks_where(tx, todos.c.session_id == session_id))


def work_of_project(tx: Transaction, project_id: str) -> Work:
    return _work(tx, get_project(tx, project_id).id, None, [])


def tasks_where(tx: Transaction, condition: sa.ColumnElement[bool]) -> list[Task]:
    graph, ids = Graph(tx, condition), sa.select(todos.c.id).where(condition)
    current = assignments.select().filter_by(ended_at=None).where(assignments.c.task_id.in_(ids))
    held = {row.task_id: row._asdict() for row in tx.rows(current)}
    wanted = tx.execute(ids.order_by(todos.c.position)).scalars()
    return [
        Task.model_validate(
            row._asdict()
            | {
                "criteria": row.criteria or [],
                "depends_on": graph.prerequisites[row.id],
                "assignee_id": row.assignee_project_member_id,
                "assignment": held.get(row.id),
                "blockers": graph.blockers(row.id),
            }
        )
        for name in wanted
        if (row := graph.rows.get(name))
    ]


def open_tasks(tx: Transaction, session_id: str) -> list[Task]:
    return tasks_where(tx, (todos.c.session_id == session_id) & UNSETTLED)


def get_task(tx: Transaction, task_id: str) -> Task:
    (task,) = tasks_where(tx, todos.c.id == task_id)
    return task


def history_of(tx: Transaction, session_id: str, task_id: str) -> TaskHistory:
    def listed(table: Table[Row]) -> list[dict[str, object]]:
        query = table.select().filter_by(task_id=task_id).order_by(table.c.seq)
        return [row._asdict() for row in tx.rows(query)]

    get_session(tx, session_id)
    return TaskHistory(
        task=get_task(tx, get_row(tx, session_id, task_id).id),
        assignments=list(map(Assignment.model_validate, listed(assignments))),
        evidence=list(map(TaskEvidence.model_validate, listed(task_evidence))),
        verdicts=list(map(Verdict.model_validate, listed(verdicts))),
    )


def visible(table: Table[R], project_id: str | None, session_id: str | None) -> Query[R]:
    """Select the missions or decisions of a project, with those of one of its sessions."""
    here = table.c.session_id.is_(None) | (table.c.session_id == session_id)
    return table.select().filter_by(project_id=project_id).where(here).order_by(table.c.seq)


def as_mission(row: MissionRow) -> Mission:
    return Mission.model_validate(row._asdict())


def as_decision(row: DecisionRow) -> Decision:
    return Decision.model_validate(row._asdict())


def _work(
    tx: Transaction, project_id: str | None, session_id: str | None, tasks: list[Task]
) -> Work:
    return Work(
        missions=list(map(as_mission, tx.rows(visible(missions, project_id, session_id)))),
        tasks=tasks,
        decisions=list(map(as_decision, tx.rows(visible(decisions, project_id, session_id)))),
    )
