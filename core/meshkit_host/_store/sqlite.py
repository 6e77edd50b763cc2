"""The records in a SQLite file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from meshkit_host._base.errors import StoreError


class SqliteBackend:
    remedy = "check the file and the free space on its disk"

    def __init__(self, path: Path) -> None:
        if not path.exists():
            path.touch(mode=0o600)
        self.name = str(path)
        url = sa.URL.create("sqlite", database=str(path))
        self.engine = sa.create_engine(url, hide_parameters=True)
        sa.event.listen(self.engine, "connect", _prepare)
        sa.event.listen(self.engine, "begin", _begin)

    @contextmanager
    def transaction(self, *, writing: bool) -> Iterator[sa.Connection]:
        with (
            self.engine.connect().execution_options(writing=writing) as connection,
            connection.begin(),
        ):
            yield connection

    @contextmanager
    def migration(self) -> Iterator[sa.Connection]:
        with self.engine.connect() as connection:
            # SQLite alters a table by copying and dropping it, which must not cascade.
            driver: Any = connection.connection.driver_connection
            driver.execute("PRAGMA foreign_keys = OFF")
            with connection.begin():
                yield connection
            driver.execute("PRAGMA foreign_keys = ON")

    def erase_old_rows(self, *tables: sa.Table) -> None:
        with self.engine.connect().execution_options(outside_transaction=True) as connection:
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


def _begin(connection: sa.Connection) -> None:
    options = connection.get_execution_options()
    if not options.get("outside_transaction"):
        connection.exec_driver_sql("BEGIN IMMEDIATE" if options.get("writing") else "BEGIN")
