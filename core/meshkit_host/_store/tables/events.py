from sqlalchemy import BigInteger, Column, String, Table, UniqueConstraint

from meshkit_host._store.schema import Document, metadata
from meshkit_host._store.tables.sessions import session_column

session_events = Table(
    "session_events",
    metadata,
    Column("id", String, primary_key=True),
    session_column(),
    Column("seq", BigInteger, nullable=False),
    Column("type", String, nullable=False),
    Column("payload", Document, nullable=False),
    Column("at", String, nullable=False),
    UniqueConstraint("session_id", "seq"),
)
