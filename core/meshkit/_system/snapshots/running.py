"""The turns that run in a folder now, in any process. Use these while the store is locked."""

import fcntl
import os

import msgspec

from meshkit._schema.tracking import TrackedTurn
from meshkit._system.snapshots.store import Store, load, names_in, save
from meshkit._system.snapshots.taking import Snapshot


class Beginning(msgspec.Struct, frozen=True):
    """All that it takes to end a turn, even in another process after a crash."""

    turn: TrackedTurn
    before: Snapshot
    hidden: list[str]
    at_ns: int
    merges: int = 0


def announce(store: Store, beginning: Beginning) -> int:
    """Note that a turn runs, for as long as the returned descriptor is open."""
    save(path := store.path / "open" / beginning.turn.id, beginning)
    lock = os.open(path, os.O_RDWR)
    fcntl.flock(lock, fcntl.LOCK_EX)
    return lock


def withdraw(store: Store, turn_id: str) -> None:
    (store.path / "open" / turn_id).unlink(missing_ok=True)
    (store.path / "open" / f".overlapped-{turn_id}").unlink(missing_ok=True)


def open_turns(store: Store) -> list[str]:
    """List the ids of the turns that have begun and not ended."""
    return names_in(store.path / "open")


def beginning_of(store: Store, turn_id: str) -> Beginning | None:
    return load(store.path / "open" / turn_id, Beginning)


def is_abandoned(store: Store, turn_id: str) -> bool:
    """Whether the process that ran an open turn is gone."""
    try:
        with (store.path / "open" / turn_id).open("r+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, FileNotFoundError):
        return False
    return True


def mark_overlapped(store: Store, *turn_ids: str) -> None:
    for turn_id in turn_ids:
        (store.path / "open" / f".overlapped-{turn_id}").touch()


def is_overlapped(store: Store, turn_id: str) -> bool:
    return (store.path / "open" / f".overlapped-{turn_id}").exists()
