"""The table of sessions' event logs."""

from sqlalchemy import BigInteger, UniqueConstraint

from meshkit_host._store.schema import Json, Row, column, declare
from meshkit_host._store.tables.sessions import sessions


class SessionEventRow(Row):
    """An entry of a session's event log."""

    id: str = column(primary_key=True)
    session_id: str = column(owner=sessions.c.id)
    seq: int = column(BigInteger)
    type: str
    payload: Json
    at: str


session_events = declare("session_events", SessionEventRow, UniqueConstraint("session_id", "seq"))
