"""Which stores a host's settings name: two files in its home, or one PostgreSQL database."""

from meshkit._journal import Journal
from meshkit._sqlite_journal import SqliteJournal
from meshkit_host._home import JOURNAL_FILE, RECORDS_FILE
from meshkit_host._settings import Settings
from meshkit_host._store.database import Database


def open_database(settings: Settings) -> Database:
    return Database(settings.database or settings.home / RECORDS_FILE)


def open_journal(settings: Settings, database: Database) -> Journal:
    if database.server is None:
        return SqliteJournal(settings.home / JOURNAL_FILE, retention=settings.retention)
    from meshkit_host._store.postgres.journal import PostgresJournal

    return PostgresJournal(database.server, retention=settings.retention)
