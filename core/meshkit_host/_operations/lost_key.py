"""Getting back into records whose key is lost."""

from contextlib import closing

import sqlalchemy as sa

from meshkit import InvalidOption
from meshkit_host._base import home as _home
from meshkit_host._base.settings import Settings
from meshkit_host._rules.agents.key import reset_key
from meshkit_host._store import snapshots
from meshkit_host._store.database import Transaction
from meshkit_host._store.opening import open_database
from meshkit_host._store.tables.cluster import hosts


def give_up_secrets(settings: Settings) -> list[str]:
    """Drop what is encrypted, while no host runs. Returns the agents that this disables."""
    if not settings.database:
        snapshots.require_files(settings.home)
    with _home.hold(settings.home), closing(open_database(settings)) as database:
        with database.read() as tx:  # First, since a migration may move things to this home.
            _require_no_host(settings, tx)
        database.migrate(settings.home)
        with database.write() as tx:
            _require_no_host(settings, tx)
            return reset_key(tx, settings.home)


def _require_no_host(settings: Settings, tx: Transaction) -> None:
    """Raise if a host is running on PostgreSQL: its home may be the right one."""
    if settings.database and tx.execute(sa.select(sa.func.to_regclass(hosts.name))).scalar():
        from meshkit_host._store.postgres.server import CLOCK

        if tx.count(hosts, hosts.c.expires_at > sa.literal_column(CLOCK)):
            raise InvalidOption("a host is running on this database; use its home, or stop it")
