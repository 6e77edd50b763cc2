from sqlalchemy import Boolean, Column, Integer, String, Table, UniqueConstraint, false

from meshkit_host._store.schema import Document, metadata
from meshkit_host._store.tables.sessions import session_column

todos = Table(
    "todos",
    metadata,
    Column("id", String, primary_key=True),
    session_column(),
    Column("position", Integer, nullable=False),
    Column("text", Document, nullable=False),
    # A `TaskStatus`.
    Column("status", String, nullable=False, index=True),
    Column("assignee_project_member_id", String),
    Column("mission_id", String, index=True),
    Column("criteria", Document),
    Column("review", Boolean, nullable=False, server_default=false()),
    Column("checkpoint", Boolean, nullable=False, server_default=false()),
    Column("submitted_by", String),
    Column("recorded_from", String),
    Column("pause", Document),
    Column("version", Integer, nullable=False),
    Column("created_by", Document, nullable=False),
    Column("updated_by", Document, nullable=False),
    Column("created_at", String, nullable=False),
    Column("updated_at", String, nullable=False),
    UniqueConstraint("session_id", "position"),
)
