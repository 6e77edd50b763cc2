from sqlalchemy import BigInteger, Column, String, Table, UniqueConstraint

from meshkit_host._store.schema import Document, metadata
from meshkit_host._store.tables.sessions import session_column

direct_messages = Table(
    "direct_messages",
    metadata,
    Column("id", String, primary_key=True),
    session_column(),
    # The ids of its two members, in sorted order.
    Column("pair", String, nullable=False),
    Column("seq", BigInteger, nullable=False),
    Column("message", Document, nullable=False),
    UniqueConstraint("session_id", "pair", "seq"),
)
