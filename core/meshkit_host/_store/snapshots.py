"""A copy of the records and the journal as they were at one moment, as two SQLite files."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from meshkit import InvalidOption
from meshkit_host._base.errors import StoreError
from meshkit_host._base.home import JOURNAL_FILE, RECORDS_FILE

FILES = (RECORDS_FILE, JOURNAL_FILE)
_WRITER_SECONDS = 30


def consolidate(folder: Path) -> None:
    """Make each copy one file, which can be read where nothing can be written."""
    for name in FILES:
        with closing(sqlite3.connect(folder / name)) as copy:
            copy.execute("PRAGMA journal_mode = DELETE")


def contents_named(folder: Path) -> set[str]:
    """Return the digests of the contents that the copied records need from the home."""
    with closing(sqlite3.connect(folder / RECORDS_FILE)) as copy:
        columns = {column[1] for column in copy.execute("PRAGMA table_info(attachments)")}
        if not columns or "content" in columns:  # Older records have them inside.
            return set()
        return {sha256 for (sha256,) in copy.execute("SELECT sha256 FROM attachments")}


def require_files(home: Path) -> None:
    for name in FILES:
        if not (home / name).is_file():
            raise InvalidOption(
                f"there is no {name} in {home}; set MONAD_HOME to the host's home, "
                "and MESHKIT_DATABASE if that host is on PostgreSQL"
            )


def open_existing(path: Path) -> sqlite3.Connection:
    uri = f"{path.absolute().as_uri()}?mode=rw"
    return sqlite3.connect(
        uri, uri=True, isolation_level=None, timeout=_WRITER_SECONDS, check_same_thread=False
    )


@contextmanager
def failing_as(action: str) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as exc:
        raise StoreError(
            f"can't {action} the records and the journal: {exc}; "
            "check the files and the free space on their disks"
        ) from exc


def copy_from_files(home: Path, folder: Path) -> None:
    """Copy a home's two SQLite files into a folder, while hosts may write to them."""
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
