from sqlalchemy import BigInteger, Column, Index, LargeBinary, PrimaryKeyConstraint, String, Table

from meshkit_host._store.schema import metadata
from meshkit_host._store.tables.sessions import session_column

# A branch's copies keep their ids.
attachments = Table(
    "attachments",
    metadata,
    session_column(),
    Column("id", String, nullable=False),
    Column("position", BigInteger, nullable=False),
    Column("name", String, nullable=False),
    Column("mime", String, nullable=False),
    Column("size", BigInteger, nullable=False),
    Column("sha256", String, nullable=False),
    Column("path", String),
    Column("project_member_id", String),
    # Set for a direct message's, which only its publisher and this member may see.
    Column("recipient_id", String),
    Column("created_at", String, nullable=False),
    Column("content", LargeBinary, nullable=False),
    PrimaryKeyConstraint("session_id", "id"),
    Index(None, "session_id", "position", unique=True),
)
