from sqlalchemy import BigInteger, Column, String, Table, UniqueConstraint

from meshkit_host._store.schema import Document, metadata
from meshkit_host._store.tables.sessions import session_column

messages = Table(
    "messages",
    metadata,
    Column("id", String, primary_key=True),
    session_column(),
    Column("seq", BigInteger, nullable=False),
    Column("role", String, nullable=False),
    Column("text", Document, nullable=False),
    Column("producer", Document, nullable=False),
    # Its sender, if that is no member and held `work.assign` as it sent it.
    Column("assigner_id", String),
    Column("attachments", Document),
    Column("reply_to_message_id", String),
    Column("idempotency_key", String),
    # The batch of deliveries that it came of, or the message that it is a notice about.
    Column("cause", String, index=True),
    Column("created_at", String, nullable=False),
    UniqueConstraint("session_id", "seq"),
    UniqueConstraint("session_id", "idempotency_key"),
)
