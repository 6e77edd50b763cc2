from sqlalchemy import Boolean, Column, Double, Integer, String, Table

from meshkit_host._store.schema import metadata

HOSTS = "hosts"
"""The topic on which hosts hear that one has come or gone, or has been asked to stop a runtime."""

# A host on SQLite has no row, since the lock on its home keeps all others out.
hosts = Table(
    "hosts",
    metadata,
    Column("id", String, primary_key=True),
    Column("url", String, nullable=False),
    # What a forwarded request must show. Each lease has its own.
    Column("secret", String, nullable=False),
    Column("machine", String, nullable=False),
    Column("home", String, nullable=False),
    Column("max_runtimes", Integer, nullable=False),
    Column("draining", Boolean, nullable=False),
    # Seconds since 1970, by the database's clock.
    Column("joined_at", Double, nullable=False),
    Column("expires_at", Double, nullable=False),
)
