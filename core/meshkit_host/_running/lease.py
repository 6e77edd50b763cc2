"""A host's lease on PostgreSQL. Why no runtime ever runs twice:

1. Its row in `hosts` expires by the database's clock. A renewal extends only an unexpired row.
2. Each write of the records, and each append to the journal, commits only while that row is there
   and unexpired, and keeps it from being removed until then.
3. Its providers' watchdogs hold a deadline. It moves only after a renewal has committed, counts
   from before that was sent, and falls short of the lease. So they kill before the row expires.
4. A runtime is lost only once its host's row is gone, and resumes only once it has ended.

A host that lets the deadline pass has lapsed. It gives up its runtimes, and takes a new lease.
"""

import asyncio
import json
import threading
from collections.abc import Callable, Mapping
from contextlib import closing, suppress

import psycopg
import sqlalchemy as sa

from meshkit.hosting import Deadline
from meshkit_host._base.errors import Lapsed
from meshkit_host._base.tasks import tried_again
from meshkit_host._store.database import Database, Transaction
from meshkit_host._store.notifier import ANYTHING
from meshkit_host._store.postgres.server import CLOCK, Connection, PostgresServer
from meshkit_host._store.prepared import prepared
from meshkit_host._store.scopes import WHOLE_HOST
from meshkit_host._store.tables.cluster import HOSTS, hosts

_RENEWALS_PER_LEASE = 12
HUNG_SECONDS = 120.0
"""A host whose event loop stands still for this long lets its lease run out."""
_SAFE_SHARE = 5 / 6
_RETRY_SECONDS = 0.1
_MAX_PAYLOAD = 7900  # PostgreSQL's limit is 8,000 bytes.
_NOW = sa.literal_column(CLOCK, sa.Double)
_RENEW = f"UPDATE hosts SET expires_at = {CLOCK} + %s WHERE secret = %s AND expires_at > {CLOCK}"
# Each host listens under its id, so that none is woken for what it wrote itself.
_NOTIFY_IF_HELD = prepared(
    sa.text(f"""
SELECT (SELECT count(pg_notify(id, :payload)) FROM hosts WHERE id <> :id) AS told
FROM hosts WHERE id = :id AND expires_at > {CLOCK}
""").columns(told=sa.Integer)
)
# A host that froze in the middle of a write still holds its locks.
_DISCONNECT_EXPIRED = f"""
SELECT pg_terminate_backend(pid) FROM pg_stat_activity
WHERE datname = current_database() AND usename = current_user
    AND application_name <> current_setting('application_name')
    AND application_name IN (SELECT 'meshkit ' || id FROM hosts WHERE expires_at <= {CLOCK})
"""


class Lease:
    """Takes and renews a host's lease. Make it first, so that every connection bears its id."""

    def __init__(
        self, database: Database, server: PostgresServer, host_id: str, seconds: float
    ) -> None:
        self._database = database
        self._server = server
        self._host_id = server.host_id = host_id
        self._seconds = seconds
        self.interval = min(1.0, seconds / _RENEWALS_PER_LEASE)
        """How many seconds pass between two renewals."""
        self._loop = asyncio.get_running_loop()
        self._loop_ran_at = Deadline.now()
        self._term = (Deadline(0), "")
        self.released = threading.Event()
        # A thread, so that a busy event loop doesn't cost the host its lease.
        self._keeper = threading.Thread(target=self._keep, name="meshkit lease", daemon=True)

    @property
    def deadline(self) -> Deadline:
        return self._term[0]

    @property
    def secret(self) -> str:
        return self._term[1]

    def take(self, secret: str, about: Mapping[str, object]) -> None:
        """Begin a new lease. Nothing that ran under an earlier one may be left."""
        with self._database.write(WHOLE_HOST) as tx:
            tx.before_commit = self._announce
            began = self._loop_ran_at = Deadline.now()
            tx.execute(hosts.delete().filter_by(id=self._host_id))
            times = {"joined_at": _NOW, "expires_at": _NOW + self._seconds}
            tx.execute(hosts.insert().values(id=self._host_id, secret=secret, **about, **times))
            tx.notify(HOSTS)
        self._term = (Deadline(began + _SAFE_SHARE * self._seconds), secret)
        self._database.before_commit = self._fence
        self._database.notifier.notify_all()  # A host that has no row is told of nothing.
        if self._keeper.ident is None:
            self._keeper.start()

    def release(self) -> None:
        """End the lease. The host's providers must have ended."""
        self.released.set()
        try:
            with self._database.write(HOSTS) as tx:
                tx.before_commit = None
                tx.notify(HOSTS)
                self._announce(tx)
                tx.execute(hosts.delete().filter_by(id=self._host_id))
        finally:
            self.deadline.move(0)

    def remove_expired(self) -> list[str]:
        expired = hosts.c.expires_at <= _NOW
        with self._database.read() as tx:
            if not tx.count(hosts, expired):
                return []
        with self._database.write(WHOLE_HOST) as tx:  # So no write of theirs is about to commit.
            tx.execute(sa.text(_DISCONNECT_EXPIRED))
            tx.notify(HOSTS)
            return tx.values(hosts.delete().where(expired).returning(hosts.c.id))

    def _fence(self, tx: Transaction) -> None:
        deadline = self.deadline
        if not (deadline.remaining and self._announce(tx)):
            deadline.move(0)
            raise Lapsed

    def _announce(self, tx: Transaction) -> bool:
        """Have the commit wake the other hosts' readers. False if the lease is over."""
        if len(payload := json.dumps([*tx.topics])) > _MAX_PAYLOAD:
            payload = ""
        return bool(tx.first(_NOTIFY_IF_HELD, payload=payload, id=self._host_id))

    def _keep(self) -> None:
        while not self.released.wait(_RETRY_SECONDS):
            with (
                tried_again("renewing the lease"),
                suppress(psycopg.Error),
                closing(self._server.connect()) as connection,
            ):
                connection.execute(f'LISTEN "{self._host_id}"')
                self._hear("")  # Whatever was sent while nobody listened is gone.
                while not self.released.is_set():
                    self._renew(connection)
                    self._server.heard()
                    for notice in connection.notifies(timeout=self.interval):
                        self._hear(notice.payload)

    def _renew(self, connection: Connection) -> None:
        (deadline, secret), began = self._term, Deadline.now()
        self._on_the_loop(self._note_running)
        if deadline.remaining and began - self._loop_ran_at < HUNG_SECONDS:
            renewed = connection.execute(_RENEW, (self._seconds, secret)).rowcount
            deadline.move(began + _SAFE_SHARE * self._seconds if renewed else 0)
        connection.execute(_DISCONNECT_EXPIRED)

    def _hear(self, payload: str) -> None:
        notifier = self._database.notifier
        try:
            topics = [*json.loads(payload), ANYTHING]
        except (ValueError, TypeError):
            self._on_the_loop(notifier.notify_all)
        else:
            self._on_the_loop(lambda: notifier.notify(topics))

    def _note_running(self) -> None:
        self._loop_ran_at = Deadline.now()

    def _on_the_loop(self, call: Callable[[], None]) -> None:
        with suppress(RuntimeError):  # It has closed.
            self._loop.call_soon_threadsafe(call)
