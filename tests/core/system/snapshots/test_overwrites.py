import pytest

from tests.core.system.snapshots.folders import ADA, BOB, GIT

COMMIT = f"git add .; {GIT} commit -qm work"


@pytest.mark.parametrize(
    ("adas", "bobs", "overwrites"),
    [
        ("echo ada >> file", "echo bob > file", True),
        ("echo ada >> file", "git checkout -q file", True),
        ("echo ada >> file", "rm file", True),
        ("sed -i 1d file", "git checkout -q file", True),
        ("echo ada >> file", f"echo bob > file; {COMMIT}", True),
        ("echo ada >> file", "echo bob >> file", False),
        (f"echo ada >> file; {COMMIT}", "echo bob > file", False),
        (f"git switch -qc ada; echo ada >> file; {COMMIT}", "git switch -q -", False),
    ],
)
def test_only_losing_an_uncommitted_change_is_an_overwrite(work, adas, bobs, overwrites):
    work.sh(f"git init -q; seq 3 > file; {COMMIT}")
    work.turn(adas, ADA)

    found = [(one.colleague, one.paths) for one in work.turn(bobs, BOB).overwrote]

    assert found == [(ADA, ["file"])] * overwrites


def test_ones_own_change_is_no_colleagues_but_an_older_one_still_counts(work):
    work.turn("echo ada > file", ADA)
    work.turn("echo bob >> file", BOB)

    assert work.turn("sed -i /bob/d file", BOB).overwrote == []
    assert [one.colleague for one in work.turn("echo > file", BOB).overwrote] == [ADA]


def test_an_overwrite_of_what_was_written_meanwhile_is_found(work):
    begun = work.begin(BOB)
    work.turn("echo ada > file", ADA)
    work.sh("echo bob > file")

    assert [one.colleague for one in work.end(begun).overwrote] == [ADA]


def test_a_member_that_only_talked_meanwhile_is_neither_author_nor_culprit(work):
    begun = work.begin(BOB)
    work.turn("echo first > file", ADA)
    assert work.end(begun, ran_tools=False).overwrote == []

    assert work.turn("echo second > file", ADA).overwrote == []
    assert [one.colleague for one in work.turn("echo bob > file", BOB).overwrote] == [ADA]


def test_the_one_that_watched_a_change_can_overwrite_it_later(work):
    begun = work.begin(BOB)
    work.turn("echo ada > file", ADA)
    work.end(begun, ran_tools=False)

    assert [one.colleague for one in work.turn("echo bob > file", BOB).overwrote] == [ADA]
