"""The table of members' questions."""

from sqlalchemy import Index

from meshkit.wire import ClarificationStatus
from meshkit_host._store.schema import Document, Json, Row, column, counter, declare
from meshkit_host._store.tables.members import members
from meshkit_host._store.tables.sessions import sessions


class ClarificationRow(Row):
    """A member's question to a person."""

    id: str = column(primary_key=True)
    seq: int = counter("clarifications")
    session_id: str = column(owner=sessions.c.id)
    member_id: str = column(owner=members.c.id)
    message_id: str = column(unique=True)
    questions: list[Json]
    status: ClarificationStatus
    answer: str | None = column(Document)
    awaited_until: str | None
    """Until then the member's tool call waits, and takes the answer without a new turn."""
    created_at: str
    runtime_id: str | None = column(index=True)
    asked: Json | None
    """The `AgentQuestion`, if it came through the provider of that runtime, which waits."""


clarifications = declare("clarifications", ClarificationRow, Index(None, "session_id", "status"))
