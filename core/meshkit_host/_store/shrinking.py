"""Giving the room of what was removed back to the disk, in steps so short that nobody waits.

This is for SQLite's files. PostgreSQL sees to its own.
"""

import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from anyio.to_thread import run_sync

from meshkit.hosting import Journal, SqliteJournal
from meshkit_host._base.settings import Settings
from meshkit_host._base.tasks import give_way
from meshkit_host._store.snapshots import FILES, failing_as, open_existing

_INCREMENTAL = 2
_PAGES_AT_ONCE = 128


def make_shrinkable(settings: Settings) -> None:
    """Rewrite each file that can't shrink yet. Call it before they are used. This blocks."""
    for path in _files(settings):
        # Without room it stays as it is, until a later start.
        with suppress(sqlite3.Error), closing(open_existing(path)) as file:
            roomy = shutil.disk_usage(path).free > 3 * path.stat().st_size
            if roomy and _pragma(file, "auto_vacuum") != _INCREMENTAL:
                file.executescript(
                    f"PRAGMA auto_vacuum = {_INCREMENTAL}; VACUUM; PRAGMA wal_checkpoint(TRUNCATE)"
                )


async def delete_epoch(journal: Journal, epoch: str) -> None:
    while isinstance(journal, SqliteJournal) and journal.shorten(epoch):
        await give_way()
    journal.delete(epoch)


async def shrink(settings: Settings) -> None:
    """Cut the files down to what they hold."""
    for path in _files(settings):
        with failing_as("shrink"), closing(open_existing(path)) as file:
            # A step then waits for no writer and flushes only the log's header, so it can run in
            # place, where it is never in the way of the journal's commits.
            for setting in ("busy_timeout = 0", "synchronous = NORMAL", "wal_autocheckpoint = 0"):
                file.execute(f"PRAGMA {setting}")
            while _pragma(file, "auto_vacuum") == _INCREMENTAL and _pragma(file, "freelist_count"):
                await run_sync(_pragma, file, "wal_checkpoint(PASSIVE)")
                _step(file)
                await give_way()
            await run_sync(_pragma, file, "wal_checkpoint(PASSIVE)")
            await run_sync(_pragma, file, "wal_checkpoint(TRUNCATE)")


def _step(file: sqlite3.Connection) -> None:
    try:
        file.executescript(f"PRAGMA incremental_vacuum({_PAGES_AT_ONCE})")
    except sqlite3.OperationalError as exc:
        if exc.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
            raise


def _files(settings: Settings) -> list[Path]:
    return [] if settings.database else [settings.home / name for name in FILES]


def _pragma(file: sqlite3.Connection, name: str) -> object:
    return file.execute(f"PRAGMA {name}").fetchall()[0][0]
