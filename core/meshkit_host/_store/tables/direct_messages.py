"""The table of direct messages."""

from sqlalchemy import BigInteger, UniqueConstraint

from meshkit_host._store.schema import Json, Row, column, declare
from meshkit_host._store.tables.sessions import sessions


class DirectMessageRow(Row):
    """A message in the private thread of two members."""

    id: str = column(primary_key=True)
    session_id: str = column(owner=sessions.c.id)
    pair: str
    """The ids of its two members, in sorted order."""
    seq: int = column(BigInteger)
    message: Json


direct_messages = declare(
    "direct_messages", DirectMessageRow, UniqueConstraint("session_id", "pair", "seq")
)
