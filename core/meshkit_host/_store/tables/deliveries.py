from sqlalchemy import BigInteger, Boolean, Column, Index, Integer, String, Table, UniqueConstraint

from meshkit_host._store.schema import Document, metadata
from meshkit_host._store.tables.members import member_column
from meshkit_host._store.tables.sessions import session_column

deliveries = Table(
    "deliveries",
    metadata,
    Column("seq", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
    Column("id", String, nullable=False, unique=True),
    session_column(),
    member_column(),
    Column("message_id", String, nullable=False),
    Column("message_seq", BigInteger, nullable=False),
    # The whole `Message`, if it is for this member alone and so not among the session's.
    Column("private_message", Document),
    Column("state", String, nullable=False),
    Column("starts_turn", Boolean, nullable=False),
    # How many members in a row have passed the word on since a person spoke.
    Column("hops", Integer, nullable=False),
    # The batch in whose turn its message was written.
    Column("cause", String, index=True),
    # For the turn that this starts. It is cleared when that is over.
    Column("guidance", Document),
    # The input that carried it with others, or a failed launch.
    Column("batch", String, index=True),
    Column("runtime_id", String),
    Column("turn", Document),
    Column("error_summary", Document),
    Column("created_at", String, nullable=False),
    Column("updated_at", String, nullable=False),
    UniqueConstraint("message_id", "member_id"),
    Index(None, "session_id", "seq"),
    Index(None, "member_id", "session_id", "state", "starts_turn", "seq"),
    Index(None, "state", "starts_turn"),
)
