"""The records on PostgreSQL, with SQLite's meaning: one writer at a time, and steady reads."""

import secrets
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

import psycopg
import sqlalchemy as sa

from meshkit_host._base.errors import OutcomeUnknown
from meshkit_host._store.postgres import dialect
from meshkit_host._store.postgres.server import (
    BEGIN_READING,
    BEGIN_WRITING,
    WRITE_LOCK,
    Lost,
    PostgresServer,
)

_LOCK = f"SELECT pg_advisory_xact_lock({WRITE_LOCK})"
# Each writer numbers its commits here, to learn afterwards whether one that got no reply was made.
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
            dialect.URL, creator=self.server.connect, hide_parameters=True, use_native_hstore=False
        )
        self._writer = secrets.token_hex(16)
        self._commits = 0

    @contextmanager
    def transaction(self, *, writing: bool) -> Iterator[sa.Connection]:
        with self._begin(f"{BEGIN_WRITING}; {_LOCK}" if writing else BEGIN_READING) as connection:
            yield connection
            if writing:
                self._commit(connection)
            else:
                connection.commit()  # A rollback would drop the prepared statements.

    @contextmanager
    def migration(self) -> Iterator[sa.Connection]:
        # Another host's migration may take long, and so may the steps of this one.
        with self._begin(f"BEGIN; SET LOCAL lock_timeout = '10min'; {_LOCK}") as connection:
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

    def _commit(self, connection: sa.Connection) -> None:
        self._commits += 1
        # This also fails if the transaction has, which COMMIT would pass over in silence.
        wrote = connection.exec_driver_sql(_SIGN, (self._writer, self._commits)).rowcount
        try:
            connection.commit()
        except sa.exc.DBAPIError as exc:
            if not exc.connection_invalidated or (wrote and not self._was_committed()):
                raise

    def _was_committed(self) -> bool:
        def look() -> bool:
            with closing(self.server.connect()) as connection:
                try:
                    connection.execute(f"{BEGIN_WRITING}; {_LOCK}")  # Now the other has ended.
                    query = "SELECT 1 FROM commit_receipts WHERE writer = %s AND number = %s"
                    return bool(connection.execute(query, (self._writer, self._commits)).rowcount)
                except psycopg.Error as exc:
                    raise Lost(str(exc)) if connection.closed else exc from None

        try:
            return self.server.patiently(look)
        except psycopg.Error as exc:
            raise OutcomeUnknown(
                f"{self.name} went away during a commit, so the change may or may not have been "
                "made; look before you repeat it"
            ) from exc
