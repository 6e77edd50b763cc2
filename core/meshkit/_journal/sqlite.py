"""The journal on SQLite: one row a batch, and an index of events for paging."""

import os
import sqlite3
import weakref
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from meshkit._base.errors import JournalError
from meshkit._journal.protocol import Batch, EventRow, StoredEvent

_REMEMBERED_TOTALS = 4096
_SHORTENED_BYTES = 256 * 1024
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS batches (
    epoch TEXT NOT NULL, last INTEGER NOT NULL, first INTEGER NOT NULL,
    size INTEGER NOT NULL, total INTEGER NOT NULL, at TEXT NOT NULL,
    changes BLOB NOT NULL, records BLOB NOT NULL,
    UNIQUE (epoch, last));
CREATE TABLE IF NOT EXISTS events (
    epoch TEXT NOT NULL, id TEXT NOT NULL, born INTEGER NOT NULL, changed INTEGER NOT NULL,
    body BLOB NOT NULL,
    UNIQUE (epoch, id));
CREATE INDEX IF NOT EXISTS events_by_birth ON events (epoch, born);
CREATE TABLE IF NOT EXISTS epochs (
    epoch TEXT NOT NULL, provider TEXT NOT NULL, conversation TEXT NOT NULL,
    UNIQUE (provider, conversation, epoch));
PRAGMA user_version = {Batch.FORMAT};
COMMIT;
"""
_UPSERT = """
INSERT INTO events VALUES (?, ?, ?, ?, ?) ON CONFLICT (epoch, id)
DO UPDATE SET born = excluded.born, changed = excluded.changed, body = excluded.body
"""
_INSERT = "INSERT INTO batches VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
_BATCHES = "SELECT size, first, at, records, changes FROM batches WHERE epoch = :epoch"


class SqliteJournal:
    """A journal in the file at `path`. Each epoch keeps its newest `retention` bytes.

    With no path it is a temporary file that only this object can reach. The system removes that
    one when the object is closed or the process ends, however it ends.
    """

    RETENTION = 256 * 1024 * 1024
    """The default for `retention`."""

    def __init__(
        self, path: str | os.PathLike[str] | None = None, *, retention: int = RETENTION
    ) -> None:
        self._name = "the temporary journal" if path is None else f"the journal {os.fspath(path)}"
        self._retention = retention
        self._totals: dict[str, int] = {}  # Bytes ever written. An epoch has only one writer.
        with self._failing_as("open"):
            if path is not None:
                Path(path).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                if not Path(path).exists():
                    Path(path).touch(mode=0o600)
            self._db = sqlite3.connect(path or "", isolation_level=None, check_same_thread=False)
            self._close = weakref.finalize(self, self._db.close)
            self._prepare(durable=path is not None)

    def _prepare(self, *, durable: bool) -> None:
        (version,) = self._db.execute("PRAGMA user_version").fetchone()
        if version > Batch.FORMAT:
            raise JournalError(f"{self._name} was written by a newer meshkit; upgrade to open it")
        if version == 0 and self._db.execute("SELECT 1 FROM sqlite_master").fetchone():
            raise JournalError(f"{self._name} is another program's database; name a new file")
        self._db.execute("PRAGMA page_size = 8192")
        self._db.execute(f"PRAGMA journal_mode = {'WAL' if durable else 'MEMORY'}")
        # A commit then outlives a crash of the process, though the last few may not a power cut.
        self._db.execute("PRAGMA synchronous = NORMAL")
        # Some builds overwrite freed pages by default, which doubles the writing once trimming.
        self._db.execute("PRAGMA secure_delete = FAST")
        if version == 0:
            self._db.executescript(_SCHEMA)

    def append(self, epoch: str, batch: Batch) -> None:
        size, changes, records = batch.pack()
        try:
            total = size + (self._totals.get(epoch) or self._total(epoch))
            row = (epoch, batch.last, batch.first, size, total, batch.at, changes, records)
            indexed = batch.index_rows()
            if not indexed and total <= self._retention:
                # Most batches only add text, and one statement is the quickest commit.
                self._db.execute(_INSERT, row)
            else:
                with self._db as db:
                    db.execute("BEGIN IMMEDIATE")
                    db.execute(_INSERT, row)
                    for event_id, event in indexed:
                        self._index(epoch, event_id, event)
                    if total > self._retention:
                        self._trim(epoch, total)
        except sqlite3.Error as exc:
            raise self._failure("write", exc) from exc
        if len(self._totals) > _REMEMBERED_TOTALS:
            self._totals.clear()
        self._totals[epoch] = total

    def _total(self, epoch: str) -> int:
        newest = self._db.execute(
            "SELECT total FROM batches WHERE epoch = ? ORDER BY last DESC LIMIT 1", (epoch,)
        ).fetchone()
        return int(newest[0]) if newest else 0

    def _index(self, epoch: str, event_id: str, row: EventRow | None) -> None:
        if row:
            self._db.execute(_UPSERT, (epoch, event_id, *row))
        else:
            self._db.execute("DELETE FROM events WHERE epoch = ? AND id = ?", (epoch, event_id))

    def _trim(self, epoch: str, total: int) -> None:
        (oldest,) = self._db.execute(
            "SELECT first FROM batches WHERE epoch = ? AND (total - size >= ? OR total = ?)"
            " ORDER BY last LIMIT 1",
            (epoch, total - self._retention, total),
        ).fetchone()
        self._drop_before(epoch, oldest)

    def _drop_before(self, epoch: str, oldest: int) -> None:
        self._db.execute("DELETE FROM batches WHERE epoch = ? AND last < ?", (epoch, oldest))
        self._db.execute(
            "DELETE FROM events WHERE epoch = ? AND born < ? AND changed < ?",
            (epoch, oldest, oldest),
        )

    def span(self, epoch: str) -> tuple[int, int]:
        with self._failing_as("read"):
            oldest, newest = self._db.execute(
                "SELECT (SELECT first FROM batches WHERE epoch = ? ORDER BY last LIMIT 1),"
                " (SELECT max(last) FROM batches WHERE epoch = ?)",
                (epoch, epoch),
            ).fetchone()
        return oldest or 1, newest or 0

    def batches_after(self, epoch: str, position: int, size: int) -> list[Batch]:
        return self._batches(f"{_BATCHES} AND last > :at ORDER BY last", epoch, position, size)

    def batches_before(self, epoch: str, position: int, size: int) -> list[Batch]:
        # Bounding `last` by the batch that holds the position lets the index do the seeking.
        query = f"""{_BATCHES} AND first < :at AND last <= coalesce(
            (SELECT min(last) FROM batches WHERE epoch = :epoch AND last >= :at), :at)
            ORDER BY last DESC"""
        return self._batches(query, epoch, position, size)

    def _batches(self, query: str, epoch: str, position: int, size: int) -> list[Batch]:
        batches, values = [], {"epoch": epoch, "at": position}
        with self._failing_as("read"), closing(self._db.execute(query, values)) as rows:
            for taken, first, at, records, changes in rows:
                batches.append(Batch.unpack(first, at, records, changes))
                if (size := size - taken) < 0:
                    break
        return batches

    def event(self, epoch: str, event_id: str) -> StoredEvent | None:
        try:  # Each new event asks, and `_failing_as` would cost as much as the query.
            row = self._db.execute(
                "SELECT born, changed, body FROM events WHERE epoch = ? AND id = ?",
                (epoch, event_id),
            ).fetchone()
            return None if row is None else StoredEvent.unpack(*row)
        except (sqlite3.Error, ValueError) as exc:
            raise self._failure("read", exc) from exc

    def events_before(self, epoch: str, position: int, limit: int, size: int) -> list[StoredEvent]:
        query = (
            "SELECT body, born, changed FROM events WHERE epoch = ? AND born < ?"
            " ORDER BY born DESC, rowid DESC"
        )
        events: list[StoredEvent] = []
        with self._failing_as("read"), closing(self._db.execute(query, (epoch, position))) as rows:
            for body, born, changed in rows:
                if events and born != events[-1].born and (len(events) >= limit or size < 0):
                    break
                events.append(StoredEvent.unpack(born, changed, body))
                size -= len(body)
        return events

    def assign(self, epoch: str, provider: str, conversation: str) -> None:
        with self._failing_as("write"):
            self._db.execute(
                "INSERT OR IGNORE INTO epochs VALUES (?, ?, ?)", (epoch, provider, conversation)
            )

    def epochs(self, provider: str, conversation: str) -> list[str]:
        with self._failing_as("read"):
            rows = self._db.execute(
                "SELECT epoch FROM epochs WHERE provider = ? AND conversation = ? ORDER BY rowid",
                (provider, conversation),
            )
            return [epoch for (epoch,) in rows]

    def shorten(self, epoch: str) -> bool:
        """Drop a little of an epoch's oldest output, and return whether it had so much.

        Repeat it before `delete` where nothing may block for long.
        """
        with self._failing_as("write"), self._db as db:
            db.execute("BEGIN IMMEDIATE")
            kept = db.execute(
                "SELECT first FROM batches WHERE epoch = :epoch AND total > :size +"
                " (SELECT total FROM batches WHERE epoch = :epoch ORDER BY last LIMIT 1)"
                " ORDER BY last LIMIT 1",
                {"epoch": epoch, "size": _SHORTENED_BYTES},
            ).fetchone()
            if kept:
                self._drop_before(epoch, kept[0])
        return kept is not None

    def delete(self, epoch: str) -> None:
        with self._failing_as("write"), self._db as db:
            db.execute("BEGIN IMMEDIATE")
            for table in ("batches", "events", "epochs"):
                db.execute(f"DELETE FROM {table} WHERE epoch = ?", (epoch,))

    def close(self) -> None:
        self._close()

    @contextmanager
    def _failing_as(self, action: str) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, ValueError) as exc:
            raise self._failure(action, exc) from exc

    def _failure(self, action: str, cause: Exception) -> JournalError:
        return JournalError(
            f"can't {action} {self._name}: {cause}; check the file and the free space on its disk"
        )
