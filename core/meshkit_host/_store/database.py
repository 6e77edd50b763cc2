"""Transactions on the records.

They are short and run on the event loop, like the journal's, so rules are plain functions that take
a `Transaction`, and what a runtime reports is recorded in the order that it happened. Inside one,
never await and never control a runtime, whose listener needs a transaction of its own.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeVar, cast

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.util import CommandError

from meshkit_host._base.errors import ConnectionDropped, StoreError
from meshkit_host._base.known_secrets import KnownSecrets
from meshkit_host._store.encryption import Cipher
from meshkit_host._store.notifier import ANYTHING, Notifier
from meshkit_host._store.schema import Json, Query, R
from meshkit_host._store.sqlite import SqliteBackend

if TYPE_CHECKING:
    from meshkit_host._store.postgres.server import PostgresServer

T = TypeVar("T")
_RECONNECTIONS = 8


class Transaction:
    """One transaction on the records, which every rule is given."""

    def __init__(self, connection: sa.Connection, database: "Database") -> None:
        self._database = database
        self.secrets = database.secrets
        self.execute = connection.execute
        self._savepoint = connection.begin_nested
        self.topics: set[str] = set()
        self.undo: list[Callable[[], object]] = []
        """For `persist`: what takes back the changes that it has made outside the records."""
        self.owed: list[Json] = []
        """The audit records that it couldn't write. They are kept once it has committed."""

    @property
    def cipher(self) -> Cipher:
        """What encrypts and decrypts agents' secrets."""
        assert self._database.cipher, "the records haven't been unlocked"
        return self._database.cipher

    def find(self, query: Query[R]) -> R | None:
        """Return the query's first row, if it has any."""
        return cast("R | None", self.execute(query).first())

    def one(self, query: Query[R]) -> R:
        """Return the query's only row. It is a bug if there isn't exactly one."""
        return cast("R", self.execute(query).one())

    def rows(self, query: Query[R]) -> list[R]:
        """Return all the query's rows."""
        return cast("list[R]", self.execute(query).all())

    def values(self, query: sa.Executable) -> list[Any]:
        """Return the first column of each of the query's rows."""
        return list(self.execute(query).scalars())

    def first(self, statement: sa.Executable) -> tuple[Any, ...] | None:
        """Return the first row as a tuple to unpack. To read columns by name, use `find`."""
        row = self.execute(statement).first()
        return None if row is None else tuple(row)

    def all(self, statement: sa.Executable) -> list[tuple[Any, ...]]:
        """Return the rows as tuples to unpack. To read columns by name, use `rows`."""
        return list(map(tuple, self.execute(statement)))

    def count(self, table: sa.Table, *conditions: sa.ColumnElement[bool]) -> int:
        """Return how many of the table's rows meet all the conditions."""
        query = sa.select(sa.func.count()).select_from(table).where(*conditions)
        return self.execute(query).scalar_one()

    @contextmanager
    def rehearsal(self) -> Iterator[None]:
        """Undo whatever the block writes, which shows whether it would be refused."""
        with self._savepoint() as savepoint:
            yield
            savepoint.rollback()

    def notify(self, topic: str) -> None:
        """Wake the topic's readers, once this has committed."""
        self.topics.add(topic)


class Backend(Protocol):
    """What differs between databases."""

    engine: sa.Engine
    name: str
    remedy: str

    def transaction(self, *, writing: bool) -> AbstractContextManager[sa.Connection]:
        """Open a transaction. Writers go one at a time, and a reader sees one moment throughout."""

    def migration(self) -> AbstractContextManager[sa.Connection]: ...

    def erase_old_rows(self, *tables: sa.Table) -> None:
        """Rewrite the files of these tables at least, so that no earlier value is left in them."""

    def describe(self, error: BaseException) -> str:
        """Return the driver's error, without the data that it may quote."""


class Database:
    def __init__(self, location: Path | str) -> None:
        """Open the records at a SQLite file's path, or a PostgreSQL URL."""
        self.notifier = Notifier()
        self.secrets = KnownSecrets()
        """What is redacted from the audit records that its transactions write."""
        self.cipher: Cipher | None = None
        """The key to agents' secrets, once the records are unlocked."""
        self.server: PostgresServer | None = None
        """The PostgreSQL server, for whatever needs a connection of its own."""
        if isinstance(location, Path):
            self.backend: Backend = SqliteBackend(location)
        else:
            from meshkit_host._store.postgres.backend import PostgresBackend

            self.backend = PostgresBackend(location)
            self.server = self.backend.server
        self.engine = self.backend.engine
        self.before_commit: Callable[[Transaction], None] | None = None
        """The last step of every write. It may raise, to have nothing committed."""
        self.keep_owed: Callable[[list[Json]], None] | None = None
        """Takes the audit records that are owed. A host sets it."""
        self._in_use = False

    def read(self) -> AbstractContextManager[Transaction]:
        """Open one consistent view of the records. It works on a full disk too."""
        return self._transaction(writing=False)

    def write(self) -> AbstractContextManager[Transaction]:
        return self._transaction(writing=True)

    def persist(self, change: Callable[[Transaction], T]) -> T:
        """Make a write that no client would repeat, again if its connection drops on the way."""
        for _ in range(_RECONNECTIONS):
            undo: list[Callable[[], object]] = []
            with suppress(ConnectionDropped), self.write() as tx:
                undo = tx.undo
                return change(tx)
            for step in reversed(undo):
                step()
        with self.write() as tx:
            return change(tx)

    def migrate(self) -> None:
        with self.failing_as("open"), self.backend.migration() as connection:
            self.upgrade(connection, "head")

    def upgrade(self, connection: sa.Connection, revision: str) -> None:
        try:
            command.upgrade(migration_config(connection), revision)
        except CommandError as exc:
            raise StoreError(
                f"the records for {self.backend.name} were written by a newer meshkit; "
                "upgrade to open them"
            ) from exc

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def _transaction(self, *, writing: bool) -> Iterator[Transaction]:
        if self._in_use:
            raise RuntimeError("a transaction is open already: pass it on, and don't await in it")
        self._in_use = True
        try:
            with (
                self.failing_as("write" if writing else "read"),
                self.backend.transaction(writing=writing) as connection,
            ):
                yield (transaction := Transaction(connection, self))
                if writing and self.before_commit:
                    self.before_commit(transaction)
        finally:
            self._in_use = False
        if transaction.owed and self.keep_owed:
            self.keep_owed(transaction.owed)
        self.notifier.notify([*transaction.topics, ANYTHING] if writing else transaction.topics)

    @contextmanager
    def failing_as(self, action: str) -> Iterator[None]:
        try:
            yield
        except sa.exc.DatabaseError as exc:
            is_bug = isinstance(exc, sa.exc.IntegrityError | sa.exc.ProgrammingError)
            # No free space would mend a bug. But on opening, it is a privilege that is missing.
            if is_bug and action != "open":
                raise
            cause = self.backend.describe(exc.orig or exc)
            raise (ConnectionDropped if exc.connection_invalidated else StoreError)(
                f"can't {action} the records in {self.backend.name}: {cause}; {self.backend.remedy}"
            ) from exc


def revision_of(connection: sa.Connection) -> str | None:
    """Return the last migration that the records have had, if they exist."""
    return MigrationContext.configure(connection).get_current_revision()


def migration_config(connection: sa.Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "meshkit_host._store:migrations")
    return config
