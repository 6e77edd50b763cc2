"""The table of the replies that a repeated request gets again."""

from meshkit_host._store.schema import Json, Row, column, declare


class StoredReplyRow(Row):
    """The reply to a request that had an `Idempotency-Key`."""

    scope: str = column(primary_key=True)
    key: str = column(primary_key=True)
    fingerprint: str
    reply: Json
    expires_at: str = column(index=True)


stored_replies = declare("stored_replies", StoredReplyRow)
