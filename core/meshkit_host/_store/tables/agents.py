from sqlalchemy import Column, String, Table

from meshkit_host._store.schema import Document, metadata

agents = Table(
    "agents",
    metadata,
    Column("name", String, primary_key=True),
    Column("profile", Document, nullable=False),
    Column("updated_at", String, nullable=False),
)
DISABLED = ~agents.c.profile["enabled"].as_boolean()
