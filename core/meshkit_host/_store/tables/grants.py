"""The tables of delegations and access requests."""

from typing import Literal

from sqlalchemy import UniqueConstraint

from meshkit.wire import (
    MemberRole,
    RequestState,
)
from meshkit_host._store.schema import Document, Row, column, counter, declare
from meshkit_host._store.tables.projects import projects
from meshkit_host._store.tables.sessions import sessions


class DelegationRow(Row):
    """What a coordinator may do in a session without asking the operator."""

    id: str = column(primary_key=True)
    seq: int = counter("delegations")
    session_id: str = column(owner=sessions.c.id)
    holder_id: str
    """A member or a token."""
    agents: list[str]
    max_role: MemberRole
    registrations_left: int
    assignees: list[str] | Literal["all"]
    granted_by: str
    created_at: str
    expires_at: str | None


delegations = declare("delegations", DelegationRow, UniqueConstraint("session_id", "holder_id"))


class AccessRequestRow(Row):
    """A wish that goes beyond a delegation, and the answer to it."""

    id: str = column(primary_key=True)
    seq: int = counter("access_requests")
    project_id: str = column(owner=projects.c.id)
    session_id: str = column(owner=sessions.c.id, index=True)
    requester_id: str
    kind: Literal["register", "assign"]
    wanted: dict[str, str]
    summary: str = column(Document)
    why_asked: str
    state: RequestState = column(index=True)
    created_at: str
    answered_by: str | None
    answered_at: str | None
    reason: str | None = column(Document)


access_requests = declare("access_requests", AccessRequestRow)
