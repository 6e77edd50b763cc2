"""Transactions on the records.

Rules are plain functions that take a `Transaction`. A wait for the database pauses only the task's
fiber, so other tasks run during a transaction, as during an await. Inside one, never await and
never control a runtime, whose listener needs a transaction of its own.
"""

import asyncio
import functools
from collections.abc import Callable, Coroutine, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeVar, cast

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.util import CommandError
from greenlet import getcurrent

from meshkit_host._base.errors import ConnectionDropped, StoreError
from meshkit_host._base.fibers import in_fiber
from meshkit_host._base.known_secrets import KnownSecrets
from meshkit_host._base.logs import log
from meshkit_host._store.encryption import Cipher
from meshkit_host._store.notifier import ANYTHING, Notifier
from meshkit_host._store.prepared import Given, fetch, prepared, run_for_each
from meshkit_host._store.schema import Json, Query, R
from meshkit_host._store.scopes import usual_scope
from meshkit_host._store.sqlite import SqliteBackend
from meshkit_host._store.steps import Steps

if TYPE_CHECKING:
    from meshkit_host._store.postgres.server import PostgresServer

T = TypeVar("T")
_RECONNECTIONS = 8
_insert_into = functools.cache(lambda table: prepared(sa.insert(table).inline()))


class Transaction:
    """One transaction on the records, which every rule is given.

    Building a statement costs several times what running it does. So one that runs for each message
    or tool call is `prepared`, and its values are `given` to the methods below.
    """

    def __init__(self, connection: sa.Connection, database: "Database") -> None:
        self._database = database
        self.secrets = database.secrets
        self.execute = connection.execute
        self._connection = connection
        self.before_commit: Callable[[Transaction], object] | None = database.before_commit
        """The last step, if this is a write. It may raise, to have nothing committed."""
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

    def find(self, query: Query[R], /, **given: object) -> R | None:
        """Return the query's first row, if it has any."""
        return next(iter(fetch(self._connection, query, given, 1)), None)

    def one(self, query: Query[R], /, **given: object) -> R:
        """Return the query's only row. It is a bug if there isn't exactly one."""
        [row] = fetch(self._connection, query, given)
        return cast("R", row)

    def rows(self, query: Query[R], /, **given: object) -> list[R]:
        """Return all the query's rows."""
        return list(fetch(self._connection, query, given))

    def values(self, query: sa.Executable, /, **given: object) -> list[Any]:
        """Return the first column of each of the query's rows."""
        return [row[0] for row in fetch(self._connection, query, given)]

    def first(self, statement: sa.Executable, /, **given: object) -> tuple[Any, ...] | None:
        """Return the first row as a tuple to unpack. To read columns by name, use `find`."""
        return next(map(tuple, fetch(self._connection, statement, given, 1)), None)

    def all(self, statement: sa.Executable, /, **given: object) -> list[tuple[Any, ...]]:
        """Return the rows as tuples to unpack. To read columns by name, use `rows`."""
        return list(map(tuple, fetch(self._connection, statement, given)))

    def change(self, statement: sa.Executable, /, **given: object) -> None:
        fetch(self._connection, statement, given)

    def insert(self, table: sa.Table, /, **values: object) -> None:
        self.insert_all(table, [values])

    def insert_all(self, table: sa.Table, rows: Sequence[Given]) -> None:
        run_for_each(self._connection, _insert_into(table), rows)

    def count(self, table: sa.Table, *conditions: sa.ColumnElement[bool]) -> int:
        """Return how many of the table's rows meet all the conditions."""
        query = sa.select(sa.func.count()).select_from(table).where(*conditions)
        return self.execute(query).scalar_one()

    @contextmanager
    def rehearsal(self) -> Iterator[None]:
        """Undo whatever the block writes, which shows whether it would be refused."""
        with self._connection.begin_nested() as savepoint:
            yield
            savepoint.rollback()

    def lock(self, name: str) -> None:
        """Take turns with the writes to other projects that lock this name, until the commit."""
        self._database.backend.lock(self._connection, name)

    def notify(self, topic: str) -> None:
        """Wake the topic's readers, once this has committed."""
        self.topics.add(topic)


class Backend(Protocol):
    """What differs between databases."""

    engine: sa.Engine
    name: str
    remedy: str

    def read(self) -> AbstractContextManager[sa.Connection]:
        """Open a transaction that sees one moment throughout."""

    def write(self, scope: str) -> AbstractContextManager[sa.Connection]:
        """Open a transaction that has at least this scope to itself."""

    def lock(self, connection: sa.Connection, name: str) -> None: ...

    def migration(self) -> AbstractContextManager[sa.Connection]: ...

    def erase_old_rows(self, *tables: sa.Table) -> None:
        """Rewrite the files of these tables at least, so that no earlier value is left in them."""

    def describe(self, error: BaseException) -> str:
        """Return the driver's error, without the data that it may quote."""

    def close(self) -> None: ...


class Database:
    def __init__(self, location: Path | str) -> None:
        """Open the records at a SQLite file's path, or a PostgreSQL URL."""
        self.notifier = Notifier()
        self.steps = Steps()
        self.secrets = KnownSecrets()
        """What is redacted from the audit records that its transactions write."""
        self.cipher: Cipher | None = None
        """The key to agents' secrets, once the records are unlocked."""
        self.identity = ""
        """What tells these records from any others, once they are unlocked."""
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
        """The last step of every write, unless it sets its own."""
        self.keep_owed: Callable[[list[Json]], None] | None = None
        """Takes the audit records that are owed. A host sets it."""
        self.loop: asyncio.AbstractEventLoop | None = None
        """The event loop of the host that serves these records, which must never wait for them."""
        self._users: set[object] = set()

    def read(self) -> AbstractContextManager[Transaction]:
        """Open one consistent view of the records. It works on a full disk too."""
        return self._transaction(None)

    def write(self, scope: str | None = None) -> AbstractContextManager[Transaction]:
        """Open a write that has the scope to itself. The default is the request's: see `scopes`."""
        return self._transaction(scope or usual_scope.get())

    def persist(self, change: Callable[[Transaction], T], scope: str | None = None) -> T:
        """Make a write that no client would repeat, again if its connection drops on the way."""
        for _ in range(_RECONNECTIONS):
            undo: list[Callable[[], object]] = []
            with suppress(ConnectionDropped), self.write(scope) as tx:
                undo = tx.undo
                return change(tx)
            for step in reversed(undo):
                step()
        with self.write(scope) as tx:
            return change(tx)

    async def within(self, seconds: float, work: Coroutine[Any, Any, T]) -> T:
        """Await work that uses the records, but raise if the database keeps it waiting.

        Nothing cuts a fiber's pause short, so the work has a task of its own, and ends by itself.
        """
        task = asyncio.create_task(work)
        task.add_done_callback(lambda _: task.cancelled() or task.exception())  # None is logged.
        await asyncio.wait([task], timeout=seconds if self.server else None)
        if not task.done():
            raise StoreError(f"{self.backend.name} doesn't answer; check that it is running")
        return task.result()

    def migrate(self, home: Path | None = None) -> None:
        """Bring the records up to date. Only new ones need no `home`, to move files to."""
        with self.failing_as("open"), self.backend.migration() as connection:
            self.upgrade(connection, "head", home)

    def upgrade(self, connection: sa.Connection, revision: str, home: Path | None = None) -> None:
        try:
            command.upgrade(migration_config(connection, home), revision)
        except CommandError as exc:
            raise StoreError(
                f"the records for {self.backend.name} were written by a newer meshkit; "
                "upgrade to open them"
            ) from exc

    def close(self) -> None:
        self.backend.close()

    @contextmanager
    def _transaction(self, scope: str | None) -> Iterator[Transaction]:
        if (user := getcurrent()) in self._users:
            raise RuntimeError("a transaction is open already: pass it on, and don't await in it")
        if not in_fiber() and self._is_on_the_loop():
            log.error("the event loop waits for the records; use them in a task", stack_info=True)
        writing = scope is not None
        self._users.add(user)
        try:
            with (
                self.failing_as("write" if writing else "read"),
                self.backend.read() if scope is None else self.backend.write(scope) as connection,
            ):
                yield (transaction := Transaction(connection, self))
                if writing and transaction.before_commit:
                    transaction.before_commit(transaction)
                if scope is not None:
                    self.steps.note_commit(scope)
        finally:
            self._users.remove(user)
        if transaction.owed and self.keep_owed:
            self.keep_owed(transaction.owed)
        self.notifier.notify([*transaction.topics, ANYTHING] if writing else transaction.topics)

    def _is_on_the_loop(self) -> bool:
        with suppress(RuntimeError):
            return asyncio.get_running_loop() is self.loop
        return False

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


def migration_config(connection: sa.Connection, home: Path | None = None) -> Config:
    config = Config(attributes={"connection": connection, "home": home})
    config.set_main_option("script_location", "meshkit_host._store:migrations")
    return config
