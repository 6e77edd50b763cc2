from sqlalchemy import Column, PrimaryKeyConstraint, String, Table

from meshkit_host._store.schema import Document, metadata
from meshkit_host._store.tables.sessions import session_column

requests = Table(
    "requests",
    metadata,
    session_column(),
    Column("caller_id", String, nullable=False),
    Column("request_id", String, nullable=False),
    Column("fingerprint", String, nullable=False),
    Column("reply", Document, nullable=False),
    PrimaryKeyConstraint("session_id", "caller_id", "request_id"),
)
