"""The table of sessions."""

from sqlalchemy import BigInteger

from meshkit.wire import CheckoutKind, SessionState
from meshkit_host._store.schema import Json, Row, column, counter, declare
from meshkit_host._store.tables.projects import projects


class SessionRow(Row):
    """A session, alone or in a project."""

    id: str = column(primary_key=True)
    seq: int = counter("sessions")
    project_id: str | None = column(owner=projects.c.id, index=True)
    title: str
    state: SessionState
    archived: bool
    cwd: str | None
    checkout: CheckoutKind | None
    origin: Json | None
    last_event_seq: int = column(BigInteger, default=0)
    last_message_seq: int = column(BigInteger, default=0)
    activity_at: str | None
    deleted_at: str | None = column(index=True)
    created_at: str = column(index=True)
    updated_at: str


sessions = declare("sessions", SessionRow)
