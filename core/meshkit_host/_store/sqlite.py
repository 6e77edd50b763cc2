"""The records in a SQLite file.

A write waits for the lock and for the disk in a thread. Statements wait for neither, so they run in
place.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from meshkit_host._base.errors import StoreError
from meshkit_host._base.fibers import Line, off_the_loop

_BUSY_SECONDS = 5


class SqliteBackend:
    remedy = "check the file and the free space on its disk"

    def __init__(self, path: Path) -> None:
        if not path.exists():
            path.touch(mode=0o600)
        self.name = str(path)
        url = sa.URL.create("sqlite", database=str(path))
        self.engine = sa.create_engine(
            url, hide_parameters=True, connect_args={"timeout": _BUSY_SECONDS}
        )
        self._writers, self._readers = Line(), Line()  # A reader never pauses, so none waits.
        # Writes keep to their own connection, since one that sees another's write drops its cache.
        self._for_reading = _Spare(self.engine, busy_seconds=_BUSY_SECONDS)
        self._for_writing = _Spare(self.engine, busy_seconds=0)
        sa.event.listen(self.engine, "connect", _prepare)

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        with self._readers.turn(), self._for_reading.lend() as (connection, driver):
            driver.execute("BEGIN")
            yield connection

    @contextmanager
    def write(self, scope: str) -> Iterator[sa.Connection]:
        with self._writers.turn(), self._for_writing.lend() as (connection, driver):
            try:
                _begin_writing(driver)
            except sqlite3.Error as exc:
                self._writers.turn_away(error := sa.exc.OperationalError(None, None, exc))
                raise error from None
            changes = driver.total_changes
            yield connection
            try:
                if driver.total_changes == changes:  # Then there is no disk to wait for.
                    driver.commit()
                else:
                    off_the_loop(driver.commit)
            except sqlite3.Error as exc:
                raise sa.exc.DBAPIError.instance(None, None, exc, sqlite3.Error) from exc

    def lock(self, connection: sa.Connection, name: str) -> None:
        pass

    @contextmanager
    def migration(self) -> Iterator[sa.Connection]:
        with self.engine.connect() as connection:
            # SQLite alters a table by copying and dropping it, which must not cascade.
            (driver := _driver(connection)).execute("PRAGMA foreign_keys = OFF")
            with connection.begin():
                driver.execute("BEGIN")
                yield connection
            driver.execute("PRAGMA foreign_keys = ON")

    def erase_old_rows(self, *tables: sa.Table) -> None:
        with self.engine.connect() as connection:
            connection.exec_driver_sql("VACUUM")
            if connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
                raise StoreError(f"another program is reading {self.name}; close it, and try again")

    def describe(self, error: BaseException) -> str:
        return str(error)

    def close(self) -> None:
        self._for_reading.close()
        self._for_writing.close()
        self.engine.dispose()


class _Spare:
    """Connections that are kept out of the pool, since a check-out costs more than a query."""

    def __init__(self, engine: sa.Engine, *, busy_seconds: float) -> None:
        self._engine = engine
        self._busy_seconds = busy_seconds
        self._idle: list[tuple[sa.Connection, sqlite3.Connection]] = []
        self._closed = False

    @contextmanager
    def lend(self) -> Iterator[tuple[sa.Connection, sqlite3.Connection]]:
        """Give a connection and its driver. What the block doesn't commit is undone."""
        try:
            connection, driver = self._idle.pop()
        except IndexError:
            driver = _driver(connection := self._engine.connect())
            connection.detach()
            _wait_if_busy(driver, self._busy_seconds)
        try:
            yield connection, driver
        finally:
            if not connection.invalidated:
                connection.rollback()
                driver.rollback()  # SQLAlchemy may have had no part in the transaction.
                self._idle.append((connection, driver))
            if self._closed:
                self.close()

    def close(self) -> None:
        self._closed = True
        while self._idle:
            self._idle.pop()[0].close()


def _prepare(driver: Any, _: object) -> None:
    driver.isolation_level = None  # The driver would leave reads and DDL outside transactions.
    # FULL, since a power cut must neither lose an acknowledged input nor have one sent again.
    for pragma in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON"):
        driver.execute(f"PRAGMA {pragma}")


def _driver(connection: sa.Connection) -> sqlite3.Connection:
    driver = connection.connection.dbapi_connection
    assert isinstance(driver, sqlite3.Connection)
    return driver


def _wait_if_busy(driver: sqlite3.Connection, seconds: float) -> None:
    driver.execute(f"PRAGMA busy_timeout = {seconds * 1000:.0f}")


def _begin_writing(driver: sqlite3.Connection) -> None:
    """Begin a write: in place, unless that means waiting for another program's."""
    with suppress(sqlite3.Error):
        driver.execute("BEGIN IMMEDIATE")
        return
    _wait_if_busy(driver, _BUSY_SECONDS)
    try:
        off_the_loop(lambda: driver.execute("BEGIN IMMEDIATE"))
    finally:
        _wait_if_busy(driver, 0)
