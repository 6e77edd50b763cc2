"""The table of the hosts that share a database."""

from meshkit_host._store.schema import Row, column, declare

HOSTS = "hosts"
"""The topic on which hosts hear that one has come or gone, or has been asked to stop a runtime."""


class HostRow(Row):
    """A host's lease on PostgreSQL. On SQLite, the lock on the home keeps other hosts out."""

    id: str = column(primary_key=True)
    url: str
    secret: str
    """Each lease has its own. A forwarded request must show it signed with the home's key."""
    machine: str
    home: str
    max_runtimes: int
    draining: bool
    joined_at: float
    """Seconds since 1970, by the database's clock."""
    expires_at: float


hosts = declare("hosts", HostRow)
