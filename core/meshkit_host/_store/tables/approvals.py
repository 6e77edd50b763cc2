"""The table of approvals that wait."""

from meshkit_host._store.schema import Json, Row, column, counter, declare
from meshkit_host._store.tables.runtimes import runtimes
from meshkit_host._store.tables.sessions import sessions


class ApprovalRow(Row):
    """A tool call that waits for approval. The session's event log has those answered."""

    id: str = column(primary_key=True)
    seq: int = counter("approvals")
    session_id: str = column(owner=sessions.c.id, index=True)
    runtime_id: str = column(owner=runtimes.c.id, index=True)
    requested_at: str
    brief: Json
    detail: Json


approvals = declare("approvals", ApprovalRow)
