from sqlalchemy import Column, Integer, String, Table, UniqueConstraint

from meshkit_host._sessions.tables import session_column
from meshkit_host._store.schema import Document, metadata

todos = Table(
    "todos",
    metadata,
    Column("id", String, primary_key=True),
    session_column(),
    Column("position", Integer, nullable=False),
    Column("text", Document, nullable=False),
    Column("status", String, nullable=False),
    Column("assignee_project_member_id", String),
    Column("version", Integer, nullable=False),
    Column("created_by", Document, nullable=False),
    Column("updated_by", Document, nullable=False),
    Column("created_at", String, nullable=False),
    Column("updated_at", String, nullable=False),
    UniqueConstraint("session_id", "position"),
)
