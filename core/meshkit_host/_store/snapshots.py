"""A copy of the records and the journal as they were at one moment, as two SQLite files."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from meshkit import InvalidOption
from meshkit_host._base.errors import StoreError
from meshkit_host._base.home import JOURNAL_FILE, RECORDS_FILE
from meshkit_host._base.settings import Settings
from meshkit_host._store.opening import open_database

FILES = (RECORDS_FILE, JOURNAL_FILE)
_WRITER_SECONDS = 30


def take(settings: Settings, folder: Path) -> None:
    """Hosts may run meanwhile. Nothing is migrated, so the copy suits the meshkit that wrote it."""
    with failing_as("copy"):
        if settings.database:
            from meshkit_host._store.postgres.transfer import copy_out

            with closing(open_database(settings)) as database:
                copy_out(database, folder)
        else:
            _copy_files(settings.home, folder)
        for name in FILES:  # One file each, which can be read where nothing can be written.
            with closing(sqlite3.connect(folder / name)) as copy:
                copy.execute("PRAGMA journal_mode = DELETE")


def require_files(home: Path) -> None:
    for name in FILES:
        if not (home / name).is_file():
            raise InvalidOption(
                f"there is no {name} in {home}; set MONAD_HOME to the host's home, "
                "and MESHKIT_DATABASE if that host is on PostgreSQL"
            )


def open_existing(path: Path) -> sqlite3.Connection:
    uri = f"{path.absolute().as_uri()}?mode=rw"
    return sqlite3.connect(uri, uri=True, isolation_level=None, timeout=_WRITER_SECONDS)


@contextmanager
def failing_as(action: str) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as exc:
        raise StoreError(
            f"can't {action} the records and the journal: {exc}; "
            "check the files and the free space on their disks"
        ) from exc


def _copy_files(home: Path, folder: Path) -> None:
    require_files(home)
    with ExitStack() as held:
        sources = {name: held.enter_context(closing(open_existing(home / name))) for name in FILES}
        # The records stand still while both views open, which makes them views of one moment.
        with closing(open_existing(home / RECORDS_FILE)) as writer:
            writer.execute("BEGIN IMMEDIATE")
            for source in sources.values():
                source.execute("BEGIN").execute("SELECT count(*) FROM sqlite_master").fetchall()
        for name, source in sources.items():
            (folder / name).touch(mode=0o600)
            with closing(sqlite3.connect(folder / name)) as copy:
                source.backup(copy)
