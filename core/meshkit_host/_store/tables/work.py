from sqlalchemy import BigInteger, Boolean, Column, ForeignKey, Index, Integer, String, Table

from meshkit_host._store.schema import Document, metadata
from meshkit_host._store.tables.plan import todos
from meshkit_host._store.tables.projects import project_column
from meshkit_host._store.tables.sessions import session_column, sessions


def _seq() -> Column[int]:
    return Column("seq", BigInteger().with_variant(Integer, "sqlite"), primary_key=True)


def _task() -> Column[str]:
    owner = ForeignKey(todos.c.id, ondelete="CASCADE")
    return Column("task_id", String, owner, nullable=False, index=True)


def _session_if_any() -> Column[str]:
    return Column("session_id", String, ForeignKey(sessions.c.id, ondelete="CASCADE"), index=True)


missions = Table(
    "missions",
    metadata,
    _seq(),
    Column("id", String, nullable=False, unique=True),
    project_column(index=True),
    _session_if_any(),
    Column("parent_id", String),
    Column("title", Document, nullable=False),
    Column("goal", Document),
    Column("criteria", Document, nullable=False),
    Column("owner_id", String, nullable=False),
    Column("status", String, nullable=False),
    Column("proposal", Document),
    Column("version", Integer, nullable=False),
    Column("created_at", String, nullable=False),
    Column("updated_at", String, nullable=False),
)

decisions = Table(
    "decisions",
    metadata,
    _seq(),
    Column("id", String, nullable=False, unique=True),
    project_column(index=True),
    _session_if_any(),
    Column("mission_id", String),
    Column("task_id", String),
    Column("text", Document, nullable=False),
    Column("deviation", Boolean, nullable=False),
    Column("affects", Document, nullable=False),
    Column("status", String, nullable=False),
    Column("by", String, nullable=False),
    Column("answered_by", String),
    Column("reason", Document),
    Column("created_at", String, nullable=False),
)

dependencies = Table(
    "dependencies",
    metadata,
    _seq(),
    _task(),
    # No foreign key, so that a prerequisite that went with its session still blocks.
    Column("prerequisite_id", String, nullable=False, index=True),
)

assignments = Table(
    "assignments",
    metadata,
    _seq(),
    Column("id", String, nullable=False, unique=True),
    session_column(),
    # No foreign key, since a member must learn that it has lost a task that was deleted.
    Column("task_id", String, nullable=False, index=True),
    Column("member_id", String, nullable=False),
    Column("assigned_by", String, nullable=False),
    Column("authorization", String, nullable=False),
    Column("set_aside", Boolean, nullable=False),
    # Set while it lasts only for this runtime's turn, as one that was recorded from a request.
    Column("runtime_id", String, index=True),
    # When its member last began to work under it.
    Column("taken_up_at", String),
    Column("created_at", String, nullable=False),
    Column("ended_at", String),
    Column("end_reason", String),
    Index(None, "session_id", "member_id", "ended_at"),
)

task_evidence = Table(
    "task_evidence",
    metadata,
    _seq(),
    Column("id", String, nullable=False),
    _task(),
    Column("text", Document, nullable=False),
    Column("actions", Document, nullable=False),
    Column("attachments", Document, nullable=False),
    Column("by", String, nullable=False),
    Column("verified", Boolean, nullable=False),
    Column("created_at", String, nullable=False),
)

verdicts = Table(
    "verdicts",
    metadata,
    _seq(),
    _task(),
    Column("stage", String, nullable=False),
    Column("accepted", Boolean, nullable=False),
    Column("reason", Document, nullable=False),
    Column("criteria", Document, nullable=False),
    Column("evidence_ids", Document, nullable=False),
    Column("by", String, nullable=False),
    Column("authorization", String, nullable=False),
    Column("created_at", String, nullable=False),
)
