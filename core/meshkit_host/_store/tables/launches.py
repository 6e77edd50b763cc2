from sqlalchemy import Boolean, Column, Float, PrimaryKeyConstraint, String, Table

from meshkit_host._store.schema import Document, metadata
from meshkit_host._store.tables.runtimes import runtime_column

# One for each process of a runtime.
launches = Table(
    "launches",
    metadata,
    Column("epoch", String, primary_key=True),
    runtime_column(),
    Column("operation", String, nullable=False),
    Column("fingerprint", String, nullable=False),
    Column("revisions", Document, nullable=False),
    Column("folder", String),
    # Its instructions, if the provider takes none and so they go with a turn.
    Column("instructions", Document),
    # Whether a turn that carried its opening words has completed.
    Column("briefed", Boolean, nullable=False),
    Column("launched_at", String, nullable=False),
)

controllers = Table(
    "controllers",
    metadata,
    runtime_column(),
    Column("id", String, nullable=False),
    Column("sha256", String, nullable=False),
    Column("name", String, nullable=False),
    Column("caller_id", String, nullable=False),
    Column("since", String, nullable=False),
    Column("lease_seconds", Float, nullable=False),
    Column("expires_at", String, nullable=False),
    PrimaryKeyConstraint("runtime_id"),
)
