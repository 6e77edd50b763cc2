"""The table of runtimes' tokens."""

from sqlalchemy import PrimaryKeyConstraint

from meshkit_host._store.schema import Json, Row, column, declare
from meshkit_host._store.tables.runtimes import runtimes


class RuntimeTokenRow(Row):
    """The digest of the token with which a member's process calls its tools."""

    runtime_id: str = column(owner=runtimes.c.id, index=True)
    sha256: str
    epoch: str
    """The one epoch that it is good for."""
    reach: Json
    """The `Reach` of that epoch's process."""


runtime_tokens = declare("runtime_tokens", RuntimeTokenRow, PrimaryKeyConstraint("sha256"))
