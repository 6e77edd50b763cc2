"""Transactions on the records.

They are short and run on the event loop, like the journal's, so rules are plain functions that take
a `Transaction`, and what a runtime reports is recorded in the order that it happened. Inside one,
never await and never control a runtime, whose listener needs a transaction of its own.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.util import CommandError

from meshkit_host._errors import StoreError
from meshkit_host._store.notifier import ANYTHING, Notifier

Row = Any
"""A table's row, with its columns as attributes."""


class Transaction:
    def __init__(self, connection: sa.Connection) -> None:
        self.execute = connection.execute
        self._savepoint = connection.begin_nested
        self.topics: set[str] = set()

    def first(self, statement: sa.Executable) -> Row | None:
        return self.execute(statement).first()

    def all(self, statement: sa.Executable) -> list[Row]:
        return list(self.execute(statement))

    def count(self, table: sa.Table, *conditions: sa.ColumnElement[bool]) -> int:
        query = sa.select(sa.func.count()).select_from(table).where(*conditions)
        return self.execute(query).scalar_one()

    @contextmanager
    def rehearsal(self) -> Iterator[None]:
        """Whatever the block writes is undone, which shows whether it would be refused."""
        with self._savepoint() as savepoint:
            yield
            savepoint.rollback()

    def notify(self, topic: str) -> None:
        """Wake the topic's readers, once this has committed."""
        self.topics.add(topic)


class Database:
    def __init__(self, path: Path) -> None:
        self.notifier = Notifier()
        self.engine = _sqlite_engine(path)
        self._path = path
        self._in_use = False

    def read(self) -> AbstractContextManager[Transaction]:
        """One consistent view. It works on a full disk too."""
        return self._transaction(writing=False)

    def write(self) -> AbstractContextManager[Transaction]:
        return self._transaction(writing=True)

    def migrate(self) -> None:
        with self._failing_as("open"), self.engine.connect() as connection:
            # SQLite alters a table by copying and dropping it, which must not cascade.
            driver: Any = connection.connection.driver_connection
            driver.execute("PRAGMA foreign_keys = OFF")
            try:
                with connection.begin():
                    command.upgrade(migration_config(connection), "head")
            except CommandError as exc:
                raise StoreError(
                    f"{self._path} was written by a newer meshkit; upgrade to open it"
                ) from exc
            driver.execute("PRAGMA foreign_keys = ON")

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def _transaction(self, *, writing: bool) -> Iterator[Transaction]:
        if self._in_use:
            raise RuntimeError("a transaction is open already: pass it on, and don't await in it")
        self._in_use = True
        try:
            with (
                self._failing_as("write" if writing else "read"),
                self.engine.connect().execution_options(writing=writing) as connection,
                connection.begin(),
            ):
                yield (transaction := Transaction(connection))
        finally:
            self._in_use = False
        self.notifier.notify([*transaction.topics, ANYTHING] if writing else transaction.topics)

    @contextmanager
    def _failing_as(self, action: str) -> Iterator[None]:
        try:
            yield
        except (sa.exc.IntegrityError, sa.exc.ProgrammingError):
            raise  # These are bugs, which no free space would mend.
        except sa.exc.DatabaseError as exc:
            raise StoreError(
                f"can't {action} the records in {self._path}: {exc.orig}; "
                "check the file and the free space on its disk"
            ) from exc


def migration_config(connection: sa.Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "meshkit_host._store:migrations")
    return config


def _sqlite_engine(path: Path) -> sa.Engine:
    if not path.exists():
        path.touch(mode=0o600)
    engine = sa.create_engine(sa.URL.create("sqlite", database=str(path)), hide_parameters=True)

    @sa.event.listens_for(engine, "connect")
    def prepare(driver: Any, _: object) -> None:
        driver.isolation_level = None  # The driver would leave reads and DDL outside transactions.
        # FULL, since a power cut must neither lose an acknowledged input nor have one sent again.
        for pragma in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON"):
            driver.execute(f"PRAGMA {pragma}")

    @sa.event.listens_for(engine, "begin")
    def begin(connection: sa.Connection) -> None:
        writing = connection.get_execution_options().get("writing")
        connection.exec_driver_sql("BEGIN IMMEDIATE" if writing else "BEGIN")

    return engine
