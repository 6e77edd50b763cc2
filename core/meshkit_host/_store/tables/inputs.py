from sqlalchemy import BigInteger, Column, Index, Integer, String, Table

from meshkit_host._store.schema import Document, metadata
from meshkit_host._store.tables.runtimes import runtime_column
from meshkit_host._store.tables.sessions import session_column

inputs = Table(
    "inputs",
    metadata,
    Column("seq", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
    Column("id", String, nullable=False, unique=True),
    session_column(index=True),
    runtime_column(),
    Column("state", String, nullable=False),
    # Its sender, if that held `work.assign` as it sent it.
    Column("assigner_id", String),
    Column("turn_id", Document),
    Column("cursor", String),
    Column("outcome", String),
    Column("error", Document),
    Column("preview", Document, nullable=False),
    Column("created_at", String, nullable=False),
    Column("updated_at", String, nullable=False),
    # The whole `NewInput`, until its turn has ended and the conversation has it.
    Column("prompt", Document),
    Index(None, "runtime_id", "state"),
)
