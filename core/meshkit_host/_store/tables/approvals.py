from sqlalchemy import Column, String, Table

from meshkit_host._store.schema import Document, metadata
from meshkit_host._store.tables.runtimes import runtime_column
from meshkit_host._store.tables.sessions import session_column

# Only those that wait. The session's event log has what became of the others.
approvals = Table(
    "approvals",
    metadata,
    Column("id", String, primary_key=True),
    session_column(index=True),
    runtime_column(),
    Column("requested_at", String, nullable=False),
    Column("brief", Document, nullable=False),
    Column("detail", Document, nullable=False),
)
