from sqlalchemy import BigInteger, Boolean, Column, ForeignKey, String, Table

from meshkit_host._store.schema import Document, metadata
from meshkit_host._store.tables.projects import project_column

sessions = Table(
    "sessions",
    metadata,
    Column("id", String, primary_key=True),
    project_column(nullable=True, index=True),
    Column("title", String, nullable=False),
    Column("state", String, nullable=False),
    Column("archived", Boolean, nullable=False),
    Column("cwd", String),
    Column("origin", Document),
    Column("last_event_seq", BigInteger, nullable=False, default=0),
    Column("last_message_seq", BigInteger, nullable=False, default=0),
    Column("activity_at", String),
    Column("deleted_at", String, index=True),
    Column("created_at", String, nullable=False, index=True),
    Column("updated_at", String, nullable=False),
)


def session_column(*, index: bool = False) -> Column[str]:
    """For a table whose rows go when their session does."""
    owner = ForeignKey(sessions.c.id, ondelete="CASCADE")
    return Column("session_id", String, owner, nullable=False, index=index)
