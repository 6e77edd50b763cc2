"""The contract of a journal. Another store passes it by overriding `open_journal`."""

import sqlite3

import pytest

import meshkit as mk
from meshkit._journal.protocol import Batch, Change
from meshkit._journal.sqlite import SqliteJournal

AT = "2026-01-01T00:00:00.000Z"


def upsert(name, born, changed=None, text=""):
    provenance = mk.Provenance((mk.Source(f"live:e:{born}"),))
    event = mk.Event(name, "assistant-message", False, provenance, text=text)
    return Change(changed or born, mk.Upsert(event))


def batch(first, count=1, size=10, changes=()):
    return Batch(first, AT, [b"x" * size] * count, list(changes))


class JournalContract:
    def test_batches_read_back_exactly_and_epochs_stay_apart(self, open_journal):
        journal = open_journal()
        ours = Batch(1, AT, [b"\xff\0\r\n", None], [upsert("a\0", 1, text="\0")])
        journal.append("e", ours)
        journal.append("other", batch(1, 5))
        assert journal.batches_after("e", 0, 1000) == [ours]
        assert journal.event("e", "a\0").event.text == "\0"
        assert [journal.span(epoch) for epoch in ("e", "other", "none")] == [(1, 2), (1, 5), (1, 0)]

    def test_reads_start_at_the_batch_that_holds_the_position(self, open_journal):
        journal = open_journal()
        for first in (1, 4, 7):
            journal.append("e", batch(first, 3))
        for position in range(12):
            after = [first for first in (1, 4, 7) if first + 2 > position]
            before = [first for first in (7, 4, 1) if first < position]
            assert [b.first for b in journal.batches_after("e", position, 1000)] == after
            assert [b.first for b in journal.batches_before("e", position, 1000)] == before
            assert [b.first for b in journal.batches_before("e", position, 0)] == before[:1]

    def test_a_batch_that_fails_leaves_nothing(self, open_journal):
        journal = open_journal()
        journal.append("e", batch(1))
        with pytest.raises(mk.JournalError):
            journal.append("e", batch(1, changes=[upsert("a", 1)]))
        assert journal.event("e", "a") is None
        journal.append("e", batch(2))

    def test_retention_drops_the_oldest_but_never_the_newest(self, open_journal):
        journal = open_journal(retention=3500)
        for first in range(1, 11):
            journal.append("e", batch(first, size=1000, changes=[upsert(f"m{first}", first)]))
        assert journal.span("e") == (8, 10)
        assert [s.born for s in journal.events_before("e", 99, 99, 10**6)] == [10, 9, 8]
        journal.append("e", batch(11, size=9000))
        assert journal.span("e") == (11, 11)

    def test_events_page_by_birth_in_their_latest_form(self, open_journal):
        journal = open_journal()
        journal.append("e", batch(1, changes=[upsert("a", 1), upsert("b", 1), upsert("gone", 1)]))
        later = [upsert("c", 2), upsert("a", 1, 2, "new"), Change(2, mk.Remove("gone"))]
        journal.append("e", batch(2, changes=later))

        def page(position, limit):
            stored = journal.events_before("e", position, limit, 10**6)
            return [(item.event.id, item.event.text) for item in stored]

        assert page(3, 1) == [("c", "")]
        assert page(2, 1) == [("b", ""), ("a", "new")]

    def test_epochs_are_listed_by_conversation_until_deleted(self, open_journal):
        journal = open_journal()
        for epoch, provider in (("z", "p"), ("a", "p"), ("z", "p"), ("m", "q")):
            journal.assign(epoch, provider, "c")
        journal.append("z", batch(1))
        assert journal.epochs("p", "c") == ["z", "a"]
        journal.delete("z")
        assert (journal.epochs("p", "c"), journal.span("z")) == (["a"], (1, 0))


class TestTemporaryFile(JournalContract):
    @pytest.fixture
    def open_journal(self):
        return SqliteJournal


class TestNamedFile(JournalContract):
    @pytest.fixture
    def open_journal(self, tmp_path):
        return lambda **options: SqliteJournal(tmp_path / "journal.db", **options)

    def test_it_is_private_and_opens_again(self, open_journal, tmp_path):
        open_journal().append("e", batch(1))
        assert open_journal().span("e") == (1, 1)
        assert {path.stat().st_mode & 0o077 for path in tmp_path.iterdir()} == {0}

    @pytest.mark.parametrize(
        ("statement", "cause"),
        [("PRAGMA user_version = 99", "newer meshkit"), ("CREATE TABLE t (x)", "another program")],
    )
    def test_a_file_that_is_not_ours_is_refused(self, open_journal, tmp_path, statement, cause):
        database = sqlite3.connect(tmp_path / "journal.db")
        database.execute(statement)
        database.close()
        with pytest.raises(mk.JournalError, match=cause):
            open_journal()


def test_shortening_drops_the_oldest_output_of_one_epoch_a_little_at_a_time():
    journal = SqliteJournal()
    for first in range(1, 9):
        for epoch in ("e", "other"):
            journal.append(epoch, batch(first, size=100_000, changes=[upsert(f"m{first}", first)]))
    assert journal.shorten("e")
    assert [stored.born for stored in journal.events_before("e", 99, 99, 10**6)] == [8, 7, 6, 5, 4]
    assert [journal.shorten(epoch) for epoch in ("e", "e", "none")] == [True, False, False]
    assert [journal.span(epoch) for epoch in ("e", "other")] == [(7, 8), (1, 8)]
    journal.close()
