"""The tables of runtimes and their epochs."""

from sqlalchemy import BigInteger, Index

from meshkit.wire import LifecycleState, RuntimeRole
from meshkit_host._store.schema import Document, Json, Row, column, counter, declare
from meshkit_host._store.tables.sessions import sessions


class RuntimeRow(Row):
    """A runtime: one conversation with an agent, over any number of processes."""

    id: str = column(primary_key=True)
    seq: int = counter("runtimes")
    session_id: str = column(owner=sessions.c.id, index=True)
    member_id: str | None
    extra: str | None
    """Set for a member's runtime beside its current one. It names the runtime's own folder."""
    agent_name: str = column(index=True)
    provider: str
    role: RuntimeRole
    plan: Json
    """The `LaunchPlan` of its latest epoch, frozen, without its agent's secrets."""
    secrets: str | None
    """Those secrets, encrypted, if there are any."""
    state: LifecycleState = column(index=True)
    termination: Json | None
    epoch: str | None
    host_id: str | None
    """The host of its latest epoch. Any other asks that one to stop it through `stop_requested`."""
    stop_requested: bool | None
    pid: int | None
    confined: bool = column(default=False)
    controls: list[str] = column(default=[])
    features: list[str] = column(default=[])
    conversation: str | None = column(index=True)
    prompted: bool = column(default=False)
    """Whether a turn may have reached the provider, and whether one has completed there."""
    established: bool = column(default=False)
    in_turn: bool = column(default=False)
    usage: Json | None
    model: str | None = column(Document)
    unpriced: str | None = column(Document)
    """Why its cost can't be known, if its model has no price."""
    retrying: Json | None
    """The `Diagnostic` of a model request that its turn waits to repeat."""
    context: Json | None
    carryover: Json | None
    """The `Carryover` that its next process begins with."""
    failure: Json | None
    """The `Diagnostic` of its latest turn, if that failed."""
    revision: int = column(BigInteger, default=0)
    started_at: str
    updated_at: str


runtimes = declare("runtimes", RuntimeRow, Index(None, "started_at", "id"))


class RuntimeEpochRow(Row):
    """Whose an epoch of the journal is, so that it can be removed with its session."""

    id: str = column(primary_key=True)
    runtime_id: str = column(owner=runtimes.c.id, index=True)
    position: int = column(server_default="0")
    """It rises with each epoch of a runtime."""


runtime_epochs = declare("runtime_epochs", RuntimeEpochRow)
