from contextlib import ExitStack, closing

import pytest

from meshkit_host._store.postgres.journal import PostgresJournal
from meshkit_host._store.postgres.server import Server
from tests.core.test_journal import JournalContract


@pytest.fixture
def open_journal(url):
    with ExitStack() as held:
        yield lambda **options: held.enter_context(closing(PostgresJournal(Server(url), **options)))


class TestPostgres(JournalContract):
    pass
