"""Copying the records and the journal between PostgreSQL and SQLite files.

The tables are whichever the migrations made, up to the source's own revision. So a new table needs
nothing here, and records can be copied before they are upgraded.
"""

import hashlib
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import psycopg
import sqlalchemy as sa

from meshkit import InvalidOption
from meshkit.hosting import Batch, SqliteJournal, StoredEvent
from meshkit_host._base.errors import StoreError
from meshkit_host._base.home import JOURNAL_FILE, RECORDS_FILE
from meshkit_host._store.database import Database, revision_of
from meshkit_host._store.postgres import journal
from meshkit_host._store.postgres.server import Connection
from meshkit_host._store.snapshots import open_existing

# A copy that held the leases would pass requests on to the hosts of the original.
_LEFT_BEHIND = {"alembic_version", "hosts"}
_ROWS_FETCHED = 32
_BYTES_INSERTED = 4 * 1024 * 1024
_UNHURRIED = "SET LOCAL idle_in_transaction_session_timeout = 0; SET LOCAL tcp_user_timeout = 0"
_BATCH_COLUMNS = "epoch, last, first, size, total, at, changes, records"
_FOREIGN_KEYS = """
SELECT conrelid::regclass::text, quote_ident(conname), pg_get_constraintdef(oid) FROM pg_constraint
WHERE contype = 'f' AND conrelid = ANY(%s::regclass[])
"""


def copy_out(source: Database, folder: Path) -> None:
    """Copy the database into new files in the folder, as it is at one moment."""
    with _failing_as("read", source), source.backend.read() as postgres:
        postgres.exec_driver_sql(_UNHURRIED)
        if (revision := revision_of(postgres)) is None:
            raise InvalidOption(f"{source.backend.name} holds no records; check MESHKIT_DATABASE")
        with closing(Database(folder / RECORDS_FILE)) as copy, copy.backend.migration() as sqlite:
            source.upgrade(sqlite, revision)
            for table in _tables(sqlite):
                _copy_table(table, postgres, sqlite)
        SqliteJournal(folder / JOURNAL_FILE).close()
        with closing(sqlite3.connect(folder / JOURNAL_FILE)) as file, file:
            _copy_journal_out(_driver(postgres), file, source)


def copy_in(folder: Path, target: Database) -> None:
    """Copy the folder's files into an empty database, in one transaction, and read them back."""
    files = sa.create_engine("sqlite://", creator=lambda: open_existing(folder / RECORDS_FILE))
    with (
        _failing_as("write", target),
        target.backend.migration() as postgres,
        files.connect() as sqlite,
        closing(open_existing(folder / JOURNAL_FILE)) as file,
    ):
        sqlite.detach()  # So that closing it closes the file.
        postgres.exec_driver_sql(_UNHURRIED)
        if revision_of(postgres) is not None:
            raise InvalidOption(
                f"{target.backend.name} has meshkit's tables already, and nothing is ever "
                "overwritten; make a new one with createdb"
            )
        if (revision := revision_of(sqlite)) is None:
            raise InvalidOption(f"{folder / RECORDS_FILE} holds no records")
        target.upgrade(postgres, revision)
        tables = _tables(sqlite)
        with _without_foreign_keys(_driver(postgres), tables):
            for table in tables:
                _copy_table(table, sqlite, postgres)
                _continue_numbering(table, postgres)
        for table in tables:
            if _digest(_rows(table, sqlite)) != _digest(_rows(table, postgres)):
                raise StoreError(f"the table {table.name} changed on its way; nothing was kept")
        _copy_journal_in(file, _driver(postgres))
        for table in tables:
            postgres.exec_driver_sql(f'ANALYZE "{table.name}"')


class _Verbatim(sa.TypeDecorator[str]):
    """A document, unparsed. SQLite gives one that is a number as a number."""

    impl = sa.String
    cache_ok = True

    def process_result_value(self, value: object, dialect: sa.Dialect) -> str | None:
        return None if value is None else str(value)


def _tables(sqlite: sa.Connection) -> list[sa.TableClause]:
    def column(name: str, kind: sa.types.TypeEngine[Any]) -> sa.ColumnClause[Any]:
        return sa.column(name, _Verbatim() if isinstance(kind, sa.JSON) else kind.as_generic())

    found = sa.inspect(sqlite)
    return [
        sa.table(name, *(column(c["name"], c["type"]) for c in found.get_columns(name)))
        for name in found.get_table_names()
        if name not in _LEFT_BEHIND
    ]


def _rows(table: sa.TableClause, source: sa.Connection) -> Iterator[Sequence[Any]]:
    with source.execute(table.select().execution_options(yield_per=_ROWS_FETCHED)) as rows:
        yield from rows


def _copy_table(table: sa.TableClause, source: sa.Connection, target: sa.Connection) -> None:
    if target.execute(table.select().limit(1)).first():  # A migration put it there.
        target.execute(table.delete())
    names, batch, size = table.columns.keys(), [], 0
    for row in _rows(table, source):
        batch.append(dict(zip(names, row, strict=True)))
        size += 100 * len(row) + sum(len(value) for value in row if isinstance(value, str | bytes))
        if size > _BYTES_INSERTED:
            target.execute(table.insert(), batch)
            batch, size = [], 0
    if batch:
        target.execute(table.insert(), batch)


def _digest(rows: Iterable[Sequence[Any]]) -> int:
    """Return a checksum that is the same for the same rows in any order."""
    return sum(int.from_bytes(hashlib.sha256(repr(tuple(row)).encode()).digest()) for row in rows)


def _continue_numbering(table: sa.TableClause, postgres: sa.Connection) -> None:
    for column in table.columns:
        if isinstance(column.type, sa.Integer):  # With no sequence, or no rows, it does nothing.
            sequence = sa.func.pg_get_serial_sequence(table.name, column.name)
            postgres.execute(sa.select(sa.func.setval(sequence, sa.func.max(column))))


@contextmanager
def _without_foreign_keys(db: Connection, tables: Iterable[sa.TableClause]) -> Iterator[None]:
    """Drop the foreign keys for a block, so that rows can come in any order, then check them."""
    keys = db.execute(_FOREIGN_KEYS, ([table.name for table in tables],)).fetchall()
    for table, name, _ in keys:
        db.execute(f"ALTER TABLE {table} DROP CONSTRAINT {name}")
    yield
    for table, name, definition in keys:
        db.execute(f"ALTER TABLE {table} ADD CONSTRAINT {name} {definition}")


def _copy_journal_out(db: Connection, file: sqlite3.Connection, source: Database) -> None:
    def rows(query: str) -> Iterator[Any]:
        with db.cursor("journal", binary=True) as cursor:
            cursor.itersize = _ROWS_FETCHED
            yield from cursor.execute(query)

    [(version,)] = db.execute("TABLE journal_format")
    _require_format(version, source.backend.name)
    batches = rows(f"SELECT {_BATCH_COLUMNS} FROM journal_batches")
    file.executemany("INSERT INTO batches VALUES (?, ?, ?, ?, ?, ?, ?, ?)", batches)
    events = rows("SELECT epoch, born, changed, body FROM journal_events ORDER BY seq")
    file.executemany(
        "INSERT INTO events VALUES (?, ?, ?, ?, ?)",
        ((epoch, StoredEvent.unpack(*rest).event.id, *rest) for epoch, *rest in events),
    )
    epochs = rows("SELECT epoch, provider, conversation FROM journal_epochs ORDER BY seq")
    file.executemany(
        "INSERT INTO epochs VALUES (?, ?, ?)",
        ((epoch, provider.decode(), ref.decode()) for epoch, provider, ref in epochs),
    )


def _copy_journal_in(file: sqlite3.Connection, db: Connection) -> None:
    def load(into: str, rows: Iterable[Sequence[object]]) -> None:
        with db.cursor().copy(f"COPY {into} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)

    _require_format(file.execute("PRAGMA user_version").fetchone()[0], JOURNAL_FILE)
    db.execute(journal.SCHEMA)
    load("journal_batches", file.execute(f"SELECT {_BATCH_COLUMNS} FROM batches"))
    events = file.execute("SELECT epoch, id, born, changed, body FROM events ORDER BY rowid")
    load(
        "journal_events (epoch, key, born, changed, body)",
        ((epoch, journal.key(event_id), *rest) for epoch, event_id, *rest in events),
    )
    epochs = file.execute("SELECT epoch, provider, conversation FROM epochs ORDER BY rowid")
    load(
        "journal_epochs (epoch, key, provider, conversation)",
        (journal.epoch_row(*row) for row in epochs),
    )


def _require_format(version: int, place: str) -> None:
    if version > Batch.FORMAT:
        raise StoreError(f"{place} was written by a newer meshkit; upgrade to copy it")


def _driver(connection: sa.Connection) -> Connection:
    driver = connection.connection.driver_connection
    assert isinstance(driver, Connection)
    return driver


@contextmanager
def _failing_as(action: str, database: Database) -> Iterator[None]:
    backend = database.backend
    try:
        yield
    except InvalidOption:
        raise
    except (sa.exc.DBAPIError, psycopg.Error, ValueError) as exc:
        cause = getattr(exc, "orig", None) or exc
        if isinstance(cause, sqlite3.Error):
            raise cause from None
        raise StoreError(
            f"can't {action} {backend.name}: {backend.describe(cause)}; {backend.remedy}"
        ) from exc
