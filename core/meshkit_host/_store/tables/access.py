"""The tables of limited tokens and conversation grants."""

from sqlalchemy import UniqueConstraint

from meshkit.wire import MemberRole
from meshkit_host._store.schema import Row, column, counter, declare
from meshkit_host._store.tables.members import members
from meshkit_host._store.tables.projects import projects
from meshkit_host._store.tables.sessions import sessions


class TokenRow(Row):
    """A limited token. Only the digest of its secret is kept."""

    id: str = column(primary_key=True)
    seq: int = counter("tokens")
    sha256: str = column(unique=True)
    name: str
    project_id: str = column(owner=projects.c.id, index=True)
    session_id: str | None = column(owner=sessions.c.id)
    role: MemberRole
    without: list[str]
    conversations: bool
    created_at: str
    expires_at: str | None


tokens = declare("tokens", TokenRow)


class ConversationGrantRow(Row):
    """Leave for one reader to see one member's conversations in one session."""

    id: str = column(primary_key=True)
    seq: int = counter("conversation_grants")
    session_id: str = column(owner=sessions.c.id)
    reader_id: str
    """A member or a token."""
    member_id: str = column(owner=members.c.id)
    granted_by: str
    created_at: str


conversation_grants = declare(
    "conversation_grants",
    ConversationGrantRow,
    UniqueConstraint("session_id", "reader_id", "member_id"),
)
