from sqlalchemy import Column, Index, String, Table

from meshkit_host._store.schema import Document, metadata
from meshkit_host._store.tables.members import member_column
from meshkit_host._store.tables.sessions import session_column

clarifications = Table(
    "clarifications",
    metadata,
    Column("id", String, primary_key=True),
    session_column(),
    member_column(),
    Column("message_id", String, nullable=False, unique=True),
    Column("questions", Document, nullable=False),
    Column("status", String, nullable=False),
    Column("answer", Document),
    # Until then the member's tool call waits, and takes the answer without a new turn.
    Column("awaited_until", String),
    Column("created_at", String, nullable=False),
    Index(None, "session_id", "status"),
)
