"""The records on PostgreSQL: one writer at a time in each project, and steady reads."""

import itertools
import secrets
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any
from weakref import WeakValueDictionary

import psycopg
import sqlalchemy as sa
from cachetools import LRUCache

from meshkit_host._base.errors import OutcomeUnknown
from meshkit_host._base.fibers import Line, in_fiber, pause
from meshkit_host._store.postgres import dialect, locks
from meshkit_host._store.postgres.server import (
    BEGIN_READING,
    BEGIN_WRITING,
    LOCK_SECONDS,
    Lost,
    PostgresServer,
)
from meshkit_host._store.scopes import WHOLE_HOST
from meshkit_host._store.tables.sessions import sessions

_WRITERS, _READERS = 10, 4
_SPELL_SECONDS = 0.2
_FIRST_SPELL_FOR_HOST, _LONGEST_SPELL_FOR_HOST = 0.05, 0.8
_MIGRATION_SECONDS = 600
# Each connection numbers its commits here, to learn later whether one that got no reply was made.
# A transaction's own id wouldn't do: a server that crashed may give it out again.
_RECEIPTS = """
CREATE TABLE IF NOT EXISTS commit_receipts (
    writer TEXT PRIMARY KEY, number BIGINT NOT NULL, at TIMESTAMPTZ NOT NULL);
DELETE FROM commit_receipts WHERE at < now() - interval '7 days'
"""
_SIGN = """
INSERT INTO commit_receipts SELECT %s, %s, now() WHERE pg_current_xact_id_if_assigned() IS NOT NULL
ON CONFLICT (writer) DO UPDATE SET number = excluded.number, at = excluded.at
"""


class PostgresBackend:
    remedy = "check the URL, that the server is running, and the free space on its disk"

    def __init__(self, url: str) -> None:
        self.server = PostgresServer(url)
        self.name = self.server.name
        self.describe = self.server.describe
        self.engine = sa.create_engine(
            dialect.URL,
            creator=self.server.connect,
            hide_parameters=True,
            use_native_hstore=False,
            pool_size=_WRITERS + _READERS,
            max_overflow=-1,  # The pool's own limit would block.
            pool_reset_on_return=None,
        )
        sa.event.listen(self.engine, "reset", _roll_back_or_discard)
        self._writers, self._readers = Line(_WRITERS), Line(_READERS)
        # A project's writers wait here first, so one that is held up ties up a single connection.
        self._lines: WeakValueDictionary[str, Line] = WeakValueDictionary()
        self._projects: LRUCache[str, str] = LRUCache(10_000)
        self._commits = itertools.count(1)

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        with self._readers.turn(), self._begin(BEGIN_READING) as connection:
            yield connection
            connection.commit()  # A rollback would drop the prepared statements.

    @contextmanager
    def write(self, scope: str) -> Iterator[sa.Connection]:
        line = self._lines.setdefault(self._likely_project(scope), Line())
        with line.turn(), ExitStack() as held:
            try:
                connection = held.enter_context(self._locked(scope, LOCK_SECONDS))
            except sa.exc.OperationalError as exc:
                line.turn_away(exc)  # Or each would wait as long again.
                raise
            yield connection
            self._commit(connection, scope)

    def lock(self, connection: sa.Connection, name: str) -> None:
        connection.exec_driver_sql(locks.for_name(name))

    @contextmanager
    def migration(self) -> Iterator[sa.Connection]:
        # Another host's migration may take long, and so may the steps of this one.
        with self._locked(WHOLE_HOST, _MIGRATION_SECONDS, begin="BEGIN") as connection:
            connection.exec_driver_sql(_RECEIPTS)
            yield connection
            connection.commit()

    def erase_old_rows(self, *tables: sa.Table) -> None:
        with self.engine.connect() as connection:
            # The planner's statistics quote values, and setting a column's type drops them.
            for column in (c for table in tables for c in table.c if isinstance(c.type, sa.JSON)):
                retype = f"ALTER {column.name} TYPE {dialect.TEXT_TYPE}"
                connection.exec_driver_sql(f"ALTER TABLE {column.table.name} {retype}")
            names = ", ".join(table.name for table in tables)
            connection.exec_driver_sql(f"VACUUM FULL {names}, pg_statistic")

    def close(self) -> None:
        self.engine.dispose()

    def _likely_project(self, scope: str) -> str:
        """Return the line to wait in. It may be out of date, since the locks alone decide."""
        if not (in_fiber() and scope.startswith("ses_")):
            return scope
        if (project := self._projects.get(scope)) is None:
            with self.read() as connection:
                found = connection.scalar(sa.select(sessions.c.project_id).filter_by(id=scope))
            project = self._projects[scope] = found or scope
        return project

    @contextmanager
    def _locked(
        self, scope: str, patience: float, *, begin: str = BEGIN_WRITING
    ) -> Iterator[sa.Connection]:
        """Begin a transaction that has the scope to itself.

        Whoever waits for a lock ties up a connection, and whoever waits for the host's holds up
        every later write. So the wait is made in short spells, between which others get by.
        """
        give_up_at = time.monotonic() + patience
        for seconds in _spells(scope):
            lock = f"{_wait_at_most(seconds)}; {locks.for_scope(scope)}; {_wait_at_most(patience)}"
            with self._writers.turn():
                try:
                    connection = self._begin(f"{begin}; {lock}")
                except sa.exc.OperationalError as exc:
                    taken = isinstance(exc.orig, psycopg.errors.LockNotAvailable)
                    if not taken or time.monotonic() > give_up_at:
                        raise
                    continue
                with connection:
                    yield connection
                return

    def _begin(self, statements: str) -> sa.Connection:
        def attempt() -> sa.Connection:
            try:
                with ExitStack() as on_failure:
                    connection = on_failure.enter_context(self.engine.connect())
                    connection.exec_driver_sql(statements)
                    on_failure.pop_all()
            except sa.exc.DBAPIError as exc:
                if exc.connection_invalidated or isinstance(exc.orig, Lost):
                    raise Lost(str(exc.orig)) from None
                raise
            return connection

        try:
            return self.server.patiently(attempt)
        except Lost as exc:
            raise sa.exc.OperationalError(None, None, exc) from None

    def _commit(self, connection: sa.Connection, scope: str) -> None:
        receipt = (connection.info.setdefault("writer", secrets.token_hex(16)), next(self._commits))
        # This also fails if the transaction has, which COMMIT would pass over in silence.
        wrote = connection.exec_driver_sql(_SIGN, receipt).rowcount
        try:
            connection.commit()
        except sa.exc.DBAPIError as exc:
            if not exc.connection_invalidated or (
                wrote and not self._was_committed(receipt, scope)
            ):
                raise

    def _was_committed(self, receipt: tuple[str, int], scope: str) -> bool:
        def look() -> bool:
            with closing(self.server.connect()) as connection:
                try:
                    # Once this has the lock, the other has ended.
                    connection.execute(f"{BEGIN_WRITING}; {locks.for_scope(scope)}")
                    query = "SELECT 1 FROM commit_receipts WHERE writer = %s AND number = %s"
                    return bool(connection.execute(query, receipt).rowcount)
                except psycopg.Error as exc:
                    raise Lost(str(exc)) if connection.closed else exc from None

        try:
            return self.server.patiently(look)
        except psycopg.Error as exc:
            raise OutcomeUnknown(
                f"{self.name} went away during a commit, so the change may or may not have been "
                "made; look before you repeat it"
            ) from exc


def _roll_back_or_discard(driver: Any, pooled: sa.pool.ConnectionPoolEntry, _: object) -> None:
    """Reset a connection as the pool would, but log no error for one that its server has ended."""
    try:
        driver.rollback()
    except psycopg.OperationalError as exc:
        pooled.invalidate(exc)


def _spells(scope: str) -> Iterator[float]:
    """Yield for how long to wait for the scope's lock, try after try."""
    if scope != WHOLE_HOST:
        yield from itertools.repeat(_SPELL_SECONDS)
    seconds = _FIRST_SPELL_FOR_HOST
    while True:
        yield seconds
        pause(2 * seconds)
        seconds = min(2 * seconds, _LONGEST_SPELL_FOR_HOST)


def _wait_at_most(seconds: float) -> str:
    return f"SET LOCAL lock_timeout = {seconds * 1000:.0f}"
