"""The table of the replies to changes."""

from sqlalchemy import PrimaryKeyConstraint

from meshkit_host._store.schema import Json, Row, column, declare
from meshkit_host._store.tables.sessions import sessions


class RequestRow(Row):
    """The reply to a change that had a `requestId`."""

    session_id: str = column(owner=sessions.c.id)
    caller_id: str
    request_id: str
    fingerprint: str
    reply: Json


requests = declare(
    "requests", RequestRow, PrimaryKeyConstraint("session_id", "caller_id", "request_id")
)
