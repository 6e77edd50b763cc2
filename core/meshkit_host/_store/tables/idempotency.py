from sqlalchemy import Column, String, Table

from meshkit_host._store.schema import Document, metadata

stored_replies = Table(
    "stored_replies",
    metadata,
    Column("scope", String, primary_key=True),
    Column("key", String, primary_key=True),
    Column("fingerprint", String, nullable=False),
    Column("reply", Document, nullable=False),
    Column("expires_at", String, nullable=False, index=True),
)
