from sqlalchemy import BigInteger, Boolean, Column, ForeignKey, Index, String, Table, Text

from meshkit_host._store.schema import Document, metadata
from meshkit_host._store.tables.sessions import session_column, sessions

# Where each chain ends, so that writers take turns and a lost tail shows.
audit_chains = Table(
    "audit_chains",
    metadata,
    Column("scope", String, primary_key=True),
    Column("length", BigInteger, nullable=False),
    Column("head", String, nullable=False),
)

# Only ever inserted into. It has no foreign key, since it outlives what it speaks of.
audit_records = Table(
    "audit_records",
    metadata,
    Column("scope", String, primary_key=True),
    Column("seq", BigInteger, primary_key=True, autoincrement=False),
    Column("action_id", String, nullable=False),
    Column("member_id", String),
    # An `AuditEntry`, as the very JSON that was hashed.
    Column("body", Text, nullable=False),
    Column("hash", String, nullable=False),
    Index(None, "action_id", "seq"),
)

# It holds what was said and done, so it goes when its session does.
audit_evidence = Table(
    "audit_evidence",
    metadata,
    Column("id", String, primary_key=True),
    Column("scope", String, nullable=False),
    Column("session_id", String, ForeignKey(sessions.c.id, ondelete="CASCADE"), index=True),
    # Whose conversation it comes from.
    Column("member_id", String),
    Column("body", Text, nullable=False),
)

# The tool calls whose latest record isn't their last.
open_actions = Table(
    "open_actions",
    metadata,
    Column("id", String, primary_key=True),
    session_column(index=True),
    Column("member_id", String, nullable=False),
    Column("runtime_id", String, nullable=False, index=True),
    Column("task_id", String),
    Column("outcome", String, nullable=False),
    Column("blocking", Boolean, nullable=False),
    # Its latest `AuditRecord`.
    Column("record", Document, nullable=False),
)
