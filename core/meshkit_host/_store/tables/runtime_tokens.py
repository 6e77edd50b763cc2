from sqlalchemy import Column, PrimaryKeyConstraint, String, Table

from meshkit_host._store.schema import Document, metadata
from meshkit_host._store.tables.runtimes import runtime_column

runtime_tokens = Table(
    "runtime_tokens",
    metadata,
    runtime_column(),
    Column("sha256", String, nullable=False),
    # The one epoch that it is good for.
    Column("epoch", String, nullable=False),
    # The `Reach` of that epoch's process.
    Column("reach", Document, nullable=False),
    PrimaryKeyConstraint("sha256"),
)
