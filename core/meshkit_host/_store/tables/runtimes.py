from sqlalchemy import BigInteger, Boolean, Column, ForeignKey, Index, Integer, String, Table

from meshkit_host._store.schema import Document, metadata
from meshkit_host._store.tables.sessions import session_column

runtimes = Table(
    "runtimes",
    metadata,
    Column("id", String, primary_key=True),
    session_column(index=True),
    Column("member_id", String),
    # Set for a member's runtime beside its current one. It names the runtime's own folder.
    Column("extra", String),
    Column("agent_name", String, nullable=False, index=True),
    Column("provider", String, nullable=False),
    Column("role", String, nullable=False),
    # The `LaunchPlan` of its latest epoch, frozen. It holds the agent's secrets.
    Column("plan", Document, nullable=False),
    Column("state", String, nullable=False, index=True),
    Column("termination", Document),
    Column("epoch", String),
    # The host of its latest epoch. Any other asks that one to stop it through `stop_requested`.
    Column("host_id", String),
    Column("stop_requested", Boolean),
    Column("pid", Integer),
    Column("confined", Boolean, nullable=False, default=False),
    Column("controls", Document, nullable=False, default=[]),
    Column("features", Document, nullable=False, default=[]),
    Column("conversation", String, index=True),
    # Whether a turn may have reached the provider, and whether one has completed there.
    Column("prompted", Boolean, nullable=False, default=False),
    Column("established", Boolean, nullable=False, default=False),
    Column("in_turn", Boolean, nullable=False, default=False),
    Column("usage", Document),
    Column("revision", BigInteger, nullable=False, default=0),
    Column("started_at", String, nullable=False),
    Column("updated_at", String, nullable=False),
    Index(None, "started_at", "id"),
)


def runtime_column() -> Column[str]:
    """For a table whose rows go when their runtime does."""
    owner = ForeignKey(runtimes.c.id, ondelete="CASCADE")
    return Column("runtime_id", String, owner, nullable=False, index=True)


# Which of the journal's epochs are whose, so that they can be removed with their session.
runtime_epochs = Table(
    "runtime_epochs",
    metadata,
    Column("id", String, primary_key=True),
    runtime_column(),
    # It rises with each epoch of a runtime.
    Column("position", Integer, nullable=False, server_default="0"),
)
