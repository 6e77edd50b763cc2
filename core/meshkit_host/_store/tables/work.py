"""The tables of missions, decisions, and what belongs to a task."""

from typing import Literal

from sqlalchemy import BigInteger, Index

from meshkit.wire import (
    DecisionStatus,
    MissionStatus,
)
from meshkit_host._store.schema import Document, Json, Row, column, declare, serial
from meshkit_host._store.tables.plan import todos
from meshkit_host._store.tables.projects import projects
from meshkit_host._store.tables.sessions import sessions


class MissionRow(Row):
    """A goal of a project or of one of its sessions, which tasks serve."""

    seq: int = serial()
    id: str = column(unique=True)
    project_id: str = column(owner=projects.c.id, index=True)
    session_id: str | None = column(owner=sessions.c.id, index=True)
    parent_id: str | None
    title: str = column(Document)
    goal: str | None = column(Document)
    criteria: list[str]
    owner_id: str
    added_by: str | None
    """None for one that was stored before this was kept."""
    status: MissionStatus
    proposal: Json | None
    version: int
    created_at: str
    updated_at: str


missions = declare("missions", MissionRow)


class DecisionRow(Row):
    """A decision about the work, proposed or answered."""

    seq: int = serial()
    id: str = column(unique=True)
    project_id: str = column(owner=projects.c.id, index=True)
    session_id: str | None = column(owner=sessions.c.id, index=True)
    mission_id: str | None
    task_id: str | None
    text: str = column(Document)
    deviation: bool
    affects: list[str]
    status: DecisionStatus
    by: str
    answered_by: str | None
    reason: str | None = column(Document)
    created_at: str


decisions = declare("decisions", DecisionRow)


class DependencyRow(Row):
    """That one task needs another to be completed first."""

    seq: int = serial()
    task_id: str = column(owner=todos.c.id, index=True)
    prerequisite_id: str = column(index=True)
    """No foreign key, so that a prerequisite that went with its session still blocks."""


dependencies = declare("dependencies", DependencyRow)


class AssignmentRow(Row):
    """That a task is, or once was, a member's to do."""

    seq: int = serial()
    id: str = column(unique=True)
    session_id: str = column(owner=sessions.c.id)
    task_id: str = column(index=True)
    """No foreign key, since a member must learn that it has lost a task that was deleted."""
    member_id: str
    assigned_by: str
    authorization: str
    set_aside: bool
    runtime_id: str | None = column(index=True)
    """Set while it lasts only for this runtime's turn, as one that was recorded from a request."""
    taken_up: int | None
    """Set once its member works under it. The highest in a session was taken up last."""
    created_at: str
    ended_at: str | None
    end_reason: str | None
    ended_after_input: int | None = column(BigInteger)
    """The `seq` of the last input whose turn may still have meant to work under it."""
    ended_after_delivery: int | None = column(BigInteger)
    """Likewise for deliveries, which may have waited for a turn when it ended."""


assignments = declare(
    "assignments", AssignmentRow, Index(None, "session_id", "member_id", "ended_at")
)


class TaskEvidenceRow(Row):
    """What somebody checked of a task."""

    seq: int = serial()
    id: str
    task_id: str = column(owner=todos.c.id, index=True)
    text: str = column(Document)
    actions: list[str]
    attachments: list[str]
    by: str
    verified: bool
    created_at: str


task_evidence = declare("task_evidence", TaskEvidenceRow)


class VerdictRow(Row):
    """The outcome of a task's review or checkpoint."""

    seq: int = serial()
    task_id: str = column(owner=todos.c.id, index=True)
    stage: Literal["review", "checkpoint"]
    accepted: bool
    reason: str = column(Document)
    criteria: list[str]
    evidence_ids: list[str]
    by: str
    authorization: str
    created_at: str


verdicts = declare("verdicts", VerdictRow)
