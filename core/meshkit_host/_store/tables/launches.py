"""The tables of launches and control leases."""

from sqlalchemy import Float, PrimaryKeyConstraint

from meshkit.wire import Operation
from meshkit_host._store.schema import Document, Json, Row, column, declare
from meshkit_host._store.tables.runtimes import runtimes


class LaunchRow(Row):
    """One process of a runtime, and what it was launched with."""

    epoch: str = column(primary_key=True)
    runtime_id: str = column(owner=runtimes.c.id, index=True)
    operation: Operation
    fingerprint: str
    revisions: list[Json]
    folder: str | None
    instructions: str | None = column(Document)
    """Its instructions, if the provider takes none and so they go with a turn."""
    briefed: bool
    """Whether a turn that carried its opening words has completed."""
    launched_at: str


launches = declare("launches", LaunchRow)


class ControllerRow(Row):
    """The lease of the connection that controls a runtime."""

    runtime_id: str = column(owner=runtimes.c.id, index=True)
    id: str
    sha256: str
    name: str
    caller_id: str
    since: str
    lease_seconds: float = column(Float)
    expires_at: str


controllers = declare("controllers", ControllerRow, PrimaryKeyConstraint("runtime_id"))
