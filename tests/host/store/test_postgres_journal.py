import random
from contextlib import ExitStack, closing

import pytest

import meshkit as mk
from meshkit._journal.protocol import Change
from meshkit._journal.sqlite import SqliteJournal
from meshkit_host._store.postgres.journal import PostgresJournal
from meshkit_host._store.postgres.server import PostgresServer
from tests import postgres
from tests.core.journal.test_journal import JournalContract, batch, upsert
from tests.host.store.cutting import relayed


@pytest.fixture
def open_journal(url):
    with ExitStack() as held:
        yield lambda **options: held.enter_context(
            closing(PostgresJournal(PostgresServer(url), **options))
        )


class TestPostgres(JournalContract):
    pass


def test_it_answers_as_the_sqlite_journal_does(open_journal):
    chance = random.Random(1)
    journals = [open_journal(retention=9000), SqliteJournal(retention=9000)]
    names = ["", "a\0", "é", chance.randbytes(6000).hex(), *"bcdefgh"]
    first = 1
    for _ in range(120):
        changes = [
            upsert(
                name, chance.randint(max(1, first - 4), first), first, "x" * chance.randrange(99)
            )
            if chance.random() < 0.8
            else Change(first, mk.Remove(name))
            for name in chance.choices(names, k=chance.randrange(4))
        ]
        added = batch(first, chance.randint(1, 3), chance.randrange(300), changes)
        first = added.last + 1
        at = chance.choice([0, 2**63 - 1, *range(max(0, first - 20), first + 2)])
        size, limit, name = chance.randrange(3000), chance.randint(1, 5), chance.choice(names)
        answers = []
        for journal in journals:
            journal.append("e", added)
            journal.assign(f"e{first % 7}", "p", name)
            pages = journal.batches_after("e", at, size), journal.batches_before("e", at, size)
            events = journal.events_before("e", at, limit, size), journal.event("e", name)
            answers.append((journal.span("e"), pages, events, journal.epochs("p", name)))
        assert answers[0] == answers[1]


@pytest.mark.parametrize("delivered", [True, False])
@pytest.mark.parametrize("indexed", [True, False])
def test_a_batch_whose_commit_gets_no_reply_is_stored_once(url, indexed, delivered):
    ours = batch(1, changes=[upsert("a", 1)] * indexed)
    with relayed(url) as cutter, closing(PostgresJournal(PostgresServer(cutter.url))) as journal:
        cutter.cut_at(b"COMMIT" if indexed else b"INSERT INTO", delivered=delivered)
        journal.append("e", ours)
        assert cutter.marker is None
        assert journal.batches_after("e", 0, 1000) == [ours]


def test_a_newer_format_is_refused(open_journal, url):
    postgres.shared().administer("UPDATE journal_format SET version = 99", postgres.name_in(url))
    with pytest.raises(mk.JournalError, match="newer meshkit"):
        open_journal()
