from sqlalchemy import BigInteger, Boolean, Column, ForeignKey, Integer, String, Table

from meshkit_host._store.schema import Document, metadata

projects = Table(
    "projects",
    metadata,
    Column("id", String, primary_key=True),
    Column("title", String, nullable=False),
    Column("state", String, nullable=False),
    Column("archived", Boolean, nullable=False),
    Column("cwd", String),
    Column("model", String),
    Column("origin", Document),
    Column("member_templates", Document, nullable=False),
    Column("auto_invite_project_members", Boolean),
    Column("require_gating", Boolean),
    Column("position", BigInteger, nullable=False),
    Column("deleted_at", String),
    Column("created_at", String, nullable=False),
    Column("updated_at", String, nullable=False),
)

# It has one row. Whoever changes the order counts on it first, so such writers take turns.
project_order = Table(
    "project_order",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("revision", BigInteger, nullable=False),
)


def project_column(*, nullable: bool = False, index: bool = False) -> Column[str]:
    """For a table whose rows go when their project does."""
    owner = ForeignKey(projects.c.id, ondelete="CASCADE")
    return Column("project_id", String, owner, nullable=nullable, index=index)
