from sqlalchemy import Boolean, Column, ForeignKey, String, Table, UniqueConstraint

from meshkit_host._store.schema import Document, metadata
from meshkit_host._store.tables.members import member_column
from meshkit_host._store.tables.projects import project_column
from meshkit_host._store.tables.sessions import session_column, sessions

tokens = Table(
    "tokens",
    metadata,
    Column("id", String, primary_key=True),
    Column("sha256", String, nullable=False, unique=True),
    Column("name", String, nullable=False),
    project_column(index=True),
    Column("session_id", String, ForeignKey(sessions.c.id, ondelete="CASCADE")),
    Column("role", String, nullable=False),
    Column("without", Document, nullable=False),
    Column("conversations", Boolean, nullable=False),
    Column("created_at", String, nullable=False),
    Column("expires_at", String),
)

conversation_grants = Table(
    "conversation_grants",
    metadata,
    Column("id", String, primary_key=True),
    session_column(),
    # A member or a token.
    Column("reader_id", String, nullable=False),
    member_column(),
    Column("granted_by", String, nullable=False),
    Column("created_at", String, nullable=False),
    UniqueConstraint("session_id", "reader_id", "member_id"),
)
