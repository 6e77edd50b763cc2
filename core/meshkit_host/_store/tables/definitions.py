from sqlalchemy import Boolean, Column, Integer, PrimaryKeyConstraint, String, Table

from meshkit_host._store.schema import Document, metadata

revisions = Table(
    "revisions",
    metadata,
    Column("kind", String, nullable=False),
    Column("name", String, nullable=False),
    Column("number", Integer, nullable=False),
    Column("state", String, nullable=False),
    Column("current", Boolean, nullable=False),
    Column("based_on", Integer, nullable=False),
    Column("removal", Boolean, nullable=False),
    Column("content", Document),
    Column("sha256", String, nullable=False),
    # A skill's, so that a launch can list it without reading its files.
    Column("description", Document),
    Column("author", String, nullable=False),
    Column("created_at", String, nullable=False),
    Column("decided_by", String),
    Column("decided_at", String),
    PrimaryKeyConstraint("kind", "name", "number"),
)

personal_notes = Table(
    "personal_notes",
    metadata,
    Column("name", String, primary_key=True),
    Column("text", Document, nullable=False),
    Column("preference", Boolean, nullable=False),
    Column("audiences", Document, nullable=False),
    Column("updated_at", String, nullable=False),
)
