"""The table of deliveries."""

from sqlalchemy import BigInteger, Index, UniqueConstraint

from meshkit.wire import DeliveryState
from meshkit_host._store.schema import Document, Json, Row, column, declare, serial
from meshkit_host._store.tables.members import members
from meshkit_host._store.tables.sessions import sessions


class DeliveryRow(Row):
    """One message on its way to one member."""

    seq: int = serial()
    id: str = column(unique=True)
    session_id: str = column(owner=sessions.c.id)
    member_id: str = column(owner=members.c.id)
    message_id: str
    message_seq: int = column(BigInteger)
    private_message: Json | None
    """The whole `Message`, if it is for this member alone and so not among the session's."""
    state: DeliveryState
    starts_turn: bool
    hops: int
    """How many members in a row have passed the word on since a person spoke."""
    cause: str | None = column(index=True)
    """The batch in whose turn its message was written."""
    guidance: str | None = column(Document)
    """For the turn that this starts. It is cleared when that is over."""
    batch: str | None = column(index=True)
    """The input that carried it with others, or a failed launch."""
    runtime_id: str | None
    turn: Json | None
    error_summary: str | None = column(Document)
    created_at: str
    updated_at: str


deliveries = declare(
    "deliveries",
    DeliveryRow,
    UniqueConstraint("message_id", "member_id"),
    Index(None, "session_id", "seq"),
    Index(None, "member_id", "session_id", "state", "starts_turn", "seq"),
    Index(None, "state", "starts_turn"),
)
