import os
import time

import pytest

from meshkit import UndoRefused
from meshkit._system.snapshots import retention
from meshkit._system.snapshots.store import blob_id
from meshkit.hosting import Author, TrackedFolder, forget_group, sweep_snapshots
from tests.core.system.snapshots.folders import ADA, Workshop

OTHER = Author("another", "cy")


def holds(work, text):
    return work.store.blob_path(blob_id(f"{text}\n".encode())).exists()


def age(work, days):
    then = time.time() - days * 24 * 60 * 60
    for path in (work.home / "snapshots").rglob("*"):
        os.utime(path, (then, then))


@pytest.mark.parametrize(("bound", "value"), [("MAX_TURNS", 1), ("MAX_KEPT_BYTES", 1)])
def test_the_oldest_turns_go_with_their_content(work, monkeypatch, bound, value):
    monkeypatch.setattr(retention, bound, value)
    monkeypatch.setattr(retention, "_GROWTH_BEFORE_PRUNING", 0)
    first, _, last = (work.turn(f"echo {text} > file") for text in ("one", "two", "three"))

    assert work.turns() == [last]
    assert not holds(work, "one")
    with pytest.raises(UndoRefused, match="no longer kept"):
        work.undo(first.id)
    work.undo(last.id)
    assert work.sh("cat file") == "two\n"


def test_forgetting_a_group_spares_other_groups_and_running_turns(work):
    work.turn("echo secret > file", ADA)
    work.turn("echo mine > file", ADA)
    kept = work.turn("touch kept", OTHER)
    begun = work.begin(OTHER)
    work.sh("echo its > file")
    work.turn(":", ADA)

    forget_group(work.home, ADA.group)

    assert (work.turns(), holds(work, "secret")) == ([kept], False)
    assert TrackedFolder.of_group(work.home, ADA.group) == []
    work.undo(work.end(begun).id, ["file"])
    assert work.sh("cat file") == "mine\n"
    forget_group(work.home, OTHER.group)
    assert [path for path in work.home.rglob("*") if path.is_file()] == []


def test_an_embedded_agents_turns_last_a_day_and_a_members_a_month(work, tmp_path):
    embedded = Workshop(tmp_path, "embedded")
    embedded.turn("touch file")
    turn = work.turn("touch file", ADA)

    age(work, days=2)
    sweep_snapshots(work.home)
    assert (embedded.store.path.exists(), work.turns()) == (False, [turn])

    age(work, days=31)
    sweep_snapshots(work.home)
    assert not work.store.path.exists()
    assert work.turn("rm file", ADA).paths == ["file"]
