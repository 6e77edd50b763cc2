from sqlalchemy import (
    BigInteger,
    Column,
    ForeignKey,
    Integer,
    PrimaryKeyConstraint,
    String,
    Table,
    UniqueConstraint,
)

from meshkit_host._store.schema import Document, metadata
from meshkit_host._store.tables.projects import project_column
from meshkit_host._store.tables.sessions import session_column

members = Table(
    "members",
    metadata,
    Column("id", String, primary_key=True),
    project_column(),
    # Its place in the roster, from 1.
    Column("seq", BigInteger, nullable=False),
    Column("template_id", String),
    Column("agent_name", String, nullable=False),
    Column("type", String, nullable=False),
    Column("display_name", String, nullable=False),
    Column("custom_prompt", Document),
    Column("launch_overrides", Document, nullable=False),
    Column("working_directory_override", String),
    Column("lifecycle", String, nullable=False),
    Column("role", String, nullable=False),
    # The permissions that are taken away from its role, here and in a binding.
    Column("without", Document),
    Column("created_at", String, nullable=False),
    Column("updated_at", String, nullable=False),
    UniqueConstraint("project_id", "template_id"),
)


def member_column(*, index: bool = False) -> Column[str]:
    """For a table whose rows go when their member does, which is with its project."""
    owner = ForeignKey(members.c.id, ondelete="CASCADE")
    return Column("member_id", String, owner, nullable=False, index=index)


bindings = Table(
    "bindings",
    metadata,
    session_column(),
    member_column(index=True),
    Column("lifecycle", String, nullable=False),
    Column("without", Document),
    Column("last_delivered_seq", BigInteger, nullable=False, default=0),
    Column("last_visible_seq", BigInteger, nullable=False, default=0),
    # Its current runtime, running or not. Deliveries go to this one, and Resume carries it on.
    Column("runtime_id", String, unique=True),
    # How many runtimes it may have. One place is always kept for the current one.
    Column("concurrency", Integer, nullable=False, server_default="1"),
    # Until when Fresh holds it. A host that dies meanwhile must not hold it for ever.
    Column("replacing_until", String),
    Column("replacing_host_id", String),
    Column("created_at", String, nullable=False),
    Column("updated_at", String, nullable=False),
    PrimaryKeyConstraint("session_id", "member_id"),
)
