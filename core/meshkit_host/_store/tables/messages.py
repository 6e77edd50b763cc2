"""The table of messages."""

from sqlalchemy import BigInteger, UniqueConstraint

from meshkit.wire import MessageRole
from meshkit_host._store.schema import Document, Json, Row, column, declare
from meshkit_host._store.tables.sessions import sessions


class MessageRow(Row):
    """A message of a session."""

    id: str = column(primary_key=True)
    session_id: str = column(owner=sessions.c.id)
    seq: int = column(BigInteger)
    role: MessageRole
    text: str = column(Document)
    producer: Json
    assigner_id: str | None
    """Its sender, if that is no member and held `work.assign` as it sent it."""
    attachments: list[Json] | None
    reply_to_message_id: str | None
    idempotency_key: str | None
    cause: str | None = column(index=True)
    """The batch of deliveries that it came of, or the message that it is a notice about."""
    created_at: str


messages = declare(
    "messages",
    MessageRow,
    UniqueConstraint("session_id", "seq"),
    UniqueConstraint("session_id", "idempotency_key"),
)
