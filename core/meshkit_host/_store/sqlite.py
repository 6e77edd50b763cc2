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
        sa.event.listen(self.engine, "connect", _prepare)

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        with self._readers.turn(), self.engine.connect() as connection, connection.begin():
            _driver(connection).execute("BEGIN")
            yield connection

    @contextmanager
    def write(self, scope: str) -> Iterator[sa.Connection]:
        with self._writers.turn(), self.engine.connect() as connection:
            if not _begin_at_once(driver := _driver(connection)):
                try:
                    off_the_loop(lambda: driver.execute("BEGIN IMMEDIATE"))
                except sqlite3.Error as exc:
                    self._writers.turn_away(error := sa.exc.OperationalError(None, None, exc))
                    raise error from None
            changes = driver.total_changes
            with connection.begin() as transaction:
                yield connection
                if driver.total_changes != changes:  # Or there is no disk to wait for.
                    off_the_loop(transaction.commit)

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


def _prepare(driver: Any, _: object) -> None:
    driver.isolation_level = None  # The driver would leave reads and DDL outside transactions.
    # FULL, since a power cut must neither lose an acknowledged input nor have one sent again.
    for pragma in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON"):
        driver.execute(f"PRAGMA {pragma}")


def _driver(connection: sa.Connection) -> sqlite3.Connection:
    driver = connection.connection.driver_connection
    assert isinstance(driver, sqlite3.Connection)
    return driver


def _begin_at_once(driver: sqlite3.Connection) -> bool:
    """Begin a write, unless that means waiting for another program's."""
    driver.execute("PRAGMA busy_timeout = 0")
    with suppress(sqlite3.Error):
        driver.execute("BEGIN IMMEDIATE")
    driver.execute(f"PRAGMA busy_timeout = {_BUSY_SECONDS * 1000}")
    return driver.in_transaction
