"""The table of attachments."""

from sqlalchemy import BigInteger, Index, PrimaryKeyConstraint

from meshkit_host._store.schema import Row, column, declare
from meshkit_host._store.tables.sessions import sessions


class AttachmentRow(Row):
    """A file that came with a message. A branch's copies keep their ids."""

    session_id: str = column(owner=sessions.c.id)
    id: str
    position: int = column(BigInteger)
    name: str
    mime: str
    size: int = column(BigInteger)
    sha256: str = column(index=True)
    """It names the file that has the content: see `contents`."""
    path: str | None
    project_member_id: str | None
    recipient_id: str | None
    """Set for a direct message's, which only its publisher and this member may see."""
    created_at: str


attachments = declare(
    "attachments",
    AttachmentRow,
    PrimaryKeyConstraint("session_id", "id"),
    Index(None, "session_id", "position", unique=True),
)
