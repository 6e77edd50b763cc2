"""Which stores a host's settings name: two files in its home, or one PostgreSQL database."""

from pathlib import Path

from meshkit import InvalidOption
from meshkit.hosting import Journal, SqliteJournal
from meshkit_host._base.home import JOURNAL_FILE, MOVED_FOLDER, RECORDS_FILE, RESTORING_FILE
from meshkit_host._base.settings import Settings
from meshkit_host._store.database import Database


def require_whole(home: Path) -> None:
    """Refuse a home that a restore has begun to fill and hasn't finished."""
    if (home / RESTORING_FILE).exists():
        raise InvalidOption(f"a restore into {home} didn't finish; run `meshkit restore` again")


def open_database(settings: Settings) -> Database:
    """Return the records that the settings name, neither migrated nor unlocked yet."""
    require_whole(settings.home)
    if not settings.database and (moved := settings.home / MOVED_FOLDER).exists():
        raise InvalidOption(
            f"the records have moved to PostgreSQL, and the old files to {moved}; "
            "name the database in MESHKIT_DATABASE"
        )
    return Database(settings.database or settings.home / RECORDS_FILE)


def open_journal(settings: Settings, database: Database) -> Journal:
    """Return the journal that lies beside these records."""
    if database.server is None:
        return SqliteJournal(settings.home / JOURNAL_FILE, retention=settings.retention)
    from meshkit_host._store.postgres.journal import PostgresJournal

    return PostgresJournal(database.server, retention=settings.retention)
