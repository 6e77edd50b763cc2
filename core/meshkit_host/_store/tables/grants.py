from sqlalchemy import Column, Integer, String, Table, UniqueConstraint

from meshkit_host._store.schema import Document, metadata
from meshkit_host._store.tables.projects import project_column
from meshkit_host._store.tables.sessions import session_column

delegations = Table(
    "delegations",
    metadata,
    Column("id", String, primary_key=True),
    session_column(),
    # A member or a token.
    Column("holder_id", String, nullable=False),
    Column("agents", Document, nullable=False),
    Column("max_role", String, nullable=False),
    Column("registrations_left", Integer, nullable=False),
    Column("assignees", Document, nullable=False),
    Column("granted_by", String, nullable=False),
    Column("created_at", String, nullable=False),
    Column("expires_at", String),
    UniqueConstraint("session_id", "holder_id"),
)

access_requests = Table(
    "access_requests",
    metadata,
    Column("id", String, primary_key=True),
    project_column(),
    session_column(index=True),
    Column("requester_id", String, nullable=False),
    Column("kind", String, nullable=False),
    Column("wanted", Document, nullable=False),
    Column("summary", Document, nullable=False),
    Column("why_asked", String, nullable=False),
    Column("state", String, nullable=False, index=True),
    Column("created_at", String, nullable=False),
    Column("answered_by", String),
    Column("answered_at", String),
    Column("reason", Document),
)
