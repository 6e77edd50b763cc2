"""The journal on PostgreSQL, in the rows of the SQLite one. It takes none of the records' locks."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

import psycopg

from meshkit import JournalError
from meshkit.hosting import Batch, SqliteJournal, StoredEvent
from meshkit_host._base.fibers import Line
from meshkit_host._store.postgres.server import (
    BEGIN_WRITING,
    CLOCK,
    Connection,
    Lost,
    PostgresServer,
)

T = TypeVar("T")

_CONNECTIONS = 4
_SCHEMA_LOCK = int.from_bytes(b"meshkitJ")
# A provider chooses the ids of events and conversations, which may hold NUL or be too long for an
# index. So they are found by `key`, a digest. The batches are compressed already.
SCHEMA = f"""
CREATE TABLE journal_format AS SELECT {Batch.FORMAT} AS version;
CREATE TABLE journal_batches (
    epoch TEXT COLLATE "C", last BIGINT, first BIGINT NOT NULL,
    size BIGINT NOT NULL, total BIGINT NOT NULL, at TEXT NOT NULL,
    changes BYTEA NOT NULL, records BYTEA NOT NULL,
    PRIMARY KEY (epoch, last));
ALTER TABLE journal_batches ALTER changes SET STORAGE EXTERNAL, ALTER records SET STORAGE EXTERNAL;
CREATE TABLE journal_events (
    epoch TEXT COLLATE "C", key BYTEA, born BIGINT NOT NULL, changed BIGINT NOT NULL,
    body BYTEA NOT NULL, seq BIGSERIAL,
    PRIMARY KEY (epoch, key));
CREATE INDEX journal_events_by_birth ON journal_events (epoch, born, seq);
CREATE TABLE journal_epochs (
    epoch TEXT COLLATE "C", key BYTEA, provider BYTEA NOT NULL, conversation BYTEA NOT NULL,
    seq BIGSERIAL,
    PRIMARY KEY (epoch, key));
CREATE INDEX journal_epochs_by_conversation ON journal_epochs (key)
"""
_INSERT = """
INSERT INTO journal_batches SELECT %(epoch)s, %(last)s, %(first)s, %(size)s, %(size)s + coalesce(
    (SELECT total FROM journal_batches WHERE epoch = %(epoch)s ORDER BY last DESC LIMIT 1), 0),
    %(at)s, %(changes)s, %(records)s
{fence} RETURNING total
"""
# The lock keeps the host from being removed, and its runtimes from being lost, until the commit.
_FENCE = (
    f"WHERE EXISTS (SELECT FROM hosts WHERE id = %(host)s AND expires_at > {CLOCK} FOR KEY SHARE)"
)
_IS_STORED = """
SELECT 1 FROM journal_batches WHERE epoch = %(epoch)s AND last = %(last)s
    AND at = %(at)s AND changes = %(changes)s AND records = %(records)s
"""
_UPSERT = """
INSERT INTO journal_events VALUES (%s, %s, %s, %s, %s) ON CONFLICT (epoch, key)
DO UPDATE SET born = excluded.born, changed = excluded.changed, body = excluded.body
"""
_INSERT_EPOCH = "INSERT INTO journal_epochs VALUES (%s, %s, %s, %s) ON CONFLICT DO NOTHING"
_TRIM = """
WITH oldest AS (
    SELECT first FROM journal_batches
    WHERE epoch = %(epoch)s AND (total - size >= %(floor)s OR total = %(total)s)
    ORDER BY last LIMIT 1),
batches AS (DELETE FROM journal_batches WHERE epoch = %(epoch)s AND last < (TABLE oldest))
DELETE FROM journal_events
WHERE epoch = %(epoch)s AND born < (TABLE oldest) AND changed < (TABLE oldest)
"""
_SPAN = """
SELECT (SELECT first FROM journal_batches WHERE epoch = %(epoch)s ORDER BY last LIMIT 1),
    (SELECT max(last) FROM journal_batches WHERE epoch = %(epoch)s)
"""
# These step along an index a row at a time, so the server reads no more than it sends.
_BATCHES = """
WITH RECURSIVE page AS (
    (SELECT *, size AS taken FROM journal_batches
     WHERE epoch = %(epoch)s AND {start} ORDER BY last {order} LIMIT 1)
    UNION ALL
    SELECT next.*, taken + next.size FROM page, LATERAL (
        SELECT * FROM journal_batches
        WHERE epoch = %(epoch)s AND last {beyond} page.last ORDER BY last {order} LIMIT 1) next
    WHERE taken <= %(size)s)
SELECT first, at, records, changes FROM page ORDER BY last {order}
"""
_AFTER = _BATCHES.format(start="last > %(position)s", beyond=">", order="ASC")
_BEFORE = _BATCHES.format(
    start="""first < %(position)s AND last <= coalesce((SELECT min(last) FROM journal_batches
        WHERE epoch = %(epoch)s AND last >= %(position)s), %(position)s)""",
    beyond="<",
    order="DESC",
)
_EVENTS = """
WITH RECURSIVE page AS (
    (SELECT body, born, changed, seq, 1 AS count, length(body)::bigint AS taken FROM journal_events
     WHERE epoch = %(epoch)s AND born < %(position)s ORDER BY born DESC, seq DESC LIMIT 1)
    UNION ALL
    SELECT next.*, count + 1, taken + length(next.body) FROM page, LATERAL (
        SELECT body, born, changed, seq FROM journal_events
        WHERE epoch = %(epoch)s AND (born, seq) < (page.born, page.seq)
        ORDER BY born DESC, seq DESC LIMIT 1) next
    WHERE next.born = page.born OR (count < %(limit)s AND taken <= %(size)s))
SELECT body, born, changed FROM page ORDER BY count
"""
_DELETE = """
WITH batches AS (DELETE FROM journal_batches WHERE epoch = %(epoch)s),
events AS (DELETE FROM journal_events WHERE epoch = %(epoch)s)
DELETE FROM journal_epochs WHERE epoch = %(epoch)s
"""
_LAST_POSITION = 2**63 - 1  # A larger number would be compared without the index.


def key(*names: str) -> bytes:
    return hashlib.sha256("\0".join(names).encode(errors="surrogatepass")).digest()


class PostgresJournal:
    """A `Journal` on PostgreSQL. Each call waits out a restart of the server, and is made once."""

    def __init__(self, server: PostgresServer, *, retention: int = SqliteJournal.RETENTION) -> None:
        self._server = server
        self._retention = retention
        self._insert = _INSERT.format(fence=_FENCE if server.host_id else "")
        self._idle: list[Connection] = []
        self._users = Line(_CONNECTIONS)
        self._closed = False
        try:
            self._run("open", self._prepare)
        except BaseException:
            self.close()
            raise

    def _prepare(self, db: Connection) -> None:
        with _transaction(db):
            db.execute(f"SELECT pg_advisory_xact_lock({_SCHEMA_LOCK})")
            tables = "SELECT 1 FROM pg_tables WHERE schemaname = current_schema AND tablename = %s"
            if not db.execute(tables, ("journal_format",)).rowcount:
                db.execute(SCHEMA)
            [(version,)] = db.execute("TABLE journal_format")
        if version > Batch.FORMAT:
            raise JournalError(
                f"{self._server.name} was written by a newer meshkit; upgrade to open it"
            )

    def append(self, epoch: str, batch: Batch) -> None:
        size, changes, records = batch.pack()
        row = {"epoch": epoch, "first": batch.first, "last": batch.last, "at": batch.at}
        row |= {"size": size, "changes": changes, "records": records, "host": self._server.host_id}
        indexed = batch.index_rows()
        attempts = 0

        def insert(db: Connection) -> int:
            if (inserted := db.execute(self._insert, row).fetchone()) is None:
                raise JournalError("can't write the journal: this host's lease has run out")
            return int(inserted[0])

        def write(db: Connection) -> None:
            nonlocal attempts
            attempts += 1
            try:
                if indexed:
                    with _transaction(db):
                        total = insert(db)
                        for event_id, event in indexed:
                            _index(db, epoch, event_id, event)
                else:  # Most batches only add text, and one statement is the quickest commit.
                    total = insert(db)
            except psycopg.errors.UniqueViolation:
                if attempts > 1 and db.execute(_IS_STORED, row).rowcount:
                    return  # An earlier attempt committed, and only its reply was lost.
                raise
            if total > self._retention:
                with suppress(psycopg.Error):  # The batch is in, and the next one trims again.
                    bounds = {"epoch": epoch, "total": total, "floor": total - self._retention}
                    db.execute(_TRIM, bounds)

        self._run("write", write)

    def span(self, epoch: str) -> tuple[int, int]:
        [(oldest, newest)] = self._read(_SPAN, epoch=epoch)
        return oldest or 1, newest or 0

    def batches_after(self, epoch: str, position: int, size: int) -> list[Batch]:
        return self._batches(_AFTER, epoch, position, size)

    def batches_before(self, epoch: str, position: int, size: int) -> list[Batch]:
        return self._batches(_BEFORE, epoch, position, size)

    def _batches(self, query: str, epoch: str, position: int, size: int) -> list[Batch]:
        rows = self._read(query, epoch=epoch, position=min(position, _LAST_POSITION), size=size)
        with self._failing_as("read"):
            return [Batch.unpack(*row) for row in rows]

    def event(self, epoch: str, event_id: str) -> StoredEvent | None:
        query = (
            "SELECT body, born, changed FROM journal_events"
            " WHERE epoch = %(epoch)s AND key = %(key)s"
        )
        return next(iter(self._events(query, epoch=epoch, key=key(event_id))), None)

    def events_before(self, epoch: str, position: int, limit: int, size: int) -> list[StoredEvent]:
        position = min(position, _LAST_POSITION)
        return self._events(_EVENTS, epoch=epoch, position=position, limit=limit, size=size)

    def _events(self, query: str, **values: object) -> list[StoredEvent]:
        rows = self._read(query, **values)
        with self._failing_as("read"):
            return [StoredEvent.unpack(born, changed, body) for body, born, changed in rows]

    def assign(self, epoch: str, provider: str, conversation: str) -> None:
        self._run(
            "write", lambda db: db.execute(_INSERT_EPOCH, epoch_row(epoch, provider, conversation))
        )

    def epochs(self, provider: str, conversation: str) -> list[str]:
        query = "SELECT epoch FROM journal_epochs WHERE key = %(key)s ORDER BY seq"
        return [epoch for (epoch,) in self._read(query, key=key(provider, conversation))]

    def delete(self, epoch: str) -> None:
        self._run("write", lambda db: db.execute(_DELETE, {"epoch": epoch}))

    def close(self) -> None:
        self._closed = True
        self._close_idle()

    def _close_idle(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def _read(self, query: str, **values: object) -> list[Any]:
        return self._run("read", lambda db: db.execute(query, values, binary=True).fetchall())

    def _run(self, action: str, work: Callable[[Connection], T]) -> T:
        def attempt() -> T:
            connection = self._idle.pop() if self._idle else self._server.connect()
            try:
                return work(connection)
            except psycopg.Error as exc:
                if connection.broken:
                    raise Lost(str(exc)) from None
                raise
            finally:
                self._idle.append(connection)
                if self._closed or connection.broken:  # The others have most likely broken too.
                    self._close_idle()

        with self._users.turn(), self._failing_as(action):
            return self._server.patiently(attempt)

    @contextmanager
    def _failing_as(self, action: str) -> Iterator[None]:
        try:
            yield
        except (psycopg.Error, ValueError) as exc:
            raise JournalError(
                f"can't {action} the journal in {self._server.name}: {self._server.describe(exc)}; "
                "check that the server is running, and the free space on its disk"
            ) from exc


def epoch_row(epoch: str, provider: str, conversation: str) -> tuple[str, bytes, bytes, bytes]:
    return epoch, key(provider, conversation), provider.encode(), conversation.encode()


def _index(db: Connection, epoch: str, event_id: str, row: tuple[int, int, bytes] | None) -> None:
    if row:
        db.execute(_UPSERT, (epoch, key(event_id), *row))
    else:
        query = "DELETE FROM journal_events WHERE epoch = %s AND key = %s"
        db.execute(query, (epoch, key(event_id)))


@contextmanager
def _transaction(db: Connection) -> Iterator[None]:
    db.execute(BEGIN_WRITING)
    try:
        yield
    except BaseException:
        with suppress(psycopg.Error):
            db.rollback()
        raise
    db.commit()
