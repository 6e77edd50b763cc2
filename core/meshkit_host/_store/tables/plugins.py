from sqlalchemy import Column, String, Table

from meshkit_host._store.schema import Document, metadata

plugin_records = Table(
    "plugin_records",
    metadata,
    Column("plugin", String, primary_key=True),
    Column("kind", String, primary_key=True),
    Column("key", String, primary_key=True),
    Column("value", Document, nullable=False),
)
