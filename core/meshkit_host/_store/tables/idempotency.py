"""The table of the replies that a repeated request gets again."""

from meshkit_host._store.schema import Json, Row, column, declare
from meshkit_host._store.tables.sessions import sessions


class StoredReplyRow(Row):
    """The reply to a request that had a key. It lasts until a time, or as long as a session."""

    scope: str = column(primary_key=True)
    """Whose key it is, and for what."""
    key: str = column(primary_key=True)
    fingerprint: str
    reply: Json
    expires_at: str | None = column(index=True)
    session_id: str | None = column(owner=sessions.c.id, index=True)


stored_replies = declare("stored_replies", StoredReplyRow)
