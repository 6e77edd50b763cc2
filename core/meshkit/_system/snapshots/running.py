"""The turns that run in a folder now, in any process. Use these while the store is locked."""

import fcntl
import os
from collections.abc import Container
from contextlib import suppress

import msgspec

from meshkit._schema.tracking import TrackedTurn
from meshkit._system.snapshots.store import Store, load, names_in, save, stores_folder
from meshkit._system.snapshots.taking import Snapshot, is_within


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


def mark_nested(store: Store, untracked: Container[str]) -> bool:
    """Mark the turns that run in folders above or below the store's, and say if there are any.

    A folder doesn't count if the outer one leaves it out, as this one does the `untracked` paths.
    """
    found, stores = False, stores_folder(store.home)
    for key in names_in(stores):
        with suppress(OSError):  # Its store isn't locked, and may go.
            turn_ids = names_in(stores / key / "open")
            if turn_ids and (other := Store.with_key(store.home, key)):
                for turn_id in turn_ids:
                    if _meets(store, untracked, other, turn_id):
                        mark_overlapped(other, turn_id)
                        found = True
    return found


def _meets(store: Store, untracked: Container[str], other: Store, turn_id: str) -> bool:
    if store.folder in other.folder.parents:
        inner = other.folder.relative_to(store.folder)
    elif other.folder in store.folder.parents and (its := beginning_of(other, turn_id)):
        inner = store.folder.relative_to(other.folder)
        untracked = {*its.hidden, *its.before.ignored}
    else:
        return False
    return not (is_within(str(inner), untracked) or is_abandoned(other, turn_id))


def is_overlapped(store: Store, turn_id: str) -> bool:
    return (store.path / "open" / f".overlapped-{turn_id}").exists()
