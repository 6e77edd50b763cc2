"""Keeping the snapshots within bounds. Everything here blocks."""

import secrets
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from meshkit._base.errors import ChangesError
from meshkit._schema.tracking import TrackedTurn
from meshkit._system.process.leftovers import remove_tree
from meshkit._system.snapshots.running import beginning_of, is_abandoned, open_turns
from meshkit._system.snapshots.store import (
    Store,
    groups_folder,
    load,
    names_in,
    save,
    stores_folder,
)
from meshkit._system.snapshots.taking import latest_in

MAX_TURNS = 1000
MAX_KEPT_BYTES = 2**30
_DAY = 24 * 60 * 60
_MEMBERS_SECONDS = 30 * _DAY
_EMBEDDED_SECONDS = _DAY
_SWEEP_SECONDS = 60 * 60
_GROWTH_BEFORE_PRUNING = 128 * 2**20


def keep_in_bounds(store: Store) -> None:
    """Prune a locked store, if it has grown by enough to be worth that."""
    many = len(names_in(store.path / "turns")) > MAX_TURNS * 1.1
    if many or latest_in(store).growth > _GROWTH_BEFORE_PRUNING:
        _prune(store)


def stores_of(home: Path, group: str) -> Iterator[Store]:
    stores = (Store.with_key(home, key) for key in names_in(groups_folder(home) / group))
    return filter(None, stores)


def forget_group(home: Path, group: str) -> None:
    """Remove a group's turns from the snapshots, with all that only they needed. This blocks."""
    home = home.resolve()
    for store in stores_of(home, group):
        with store.locked():
            for file in store.turn_files():
                if (turn := load(file, TrackedTurn)) and turn.author and turn.author.group == group:
                    file.unlink()
            for turn_id in open_turns(store):
                begun = beginning_of(store, turn_id)
                if begun and begun.turn.author and begun.turn.author.group == group:
                    (store.path / "open" / turn_id).unlink()
            if store.turn_files() or open_turns(store):
                _prune(store)
            else:
                _remove(store)
    remove_tree(str(groups_folder(home) / group))


def sweep_snapshots(home: Path) -> None:
    """Remove old turns, and the stores that have none left. This blocks, at most once an hour."""
    home = home.resolve()
    with suppress(OSError):  # With no snapshots, or on a full disk.
        mark = stores_folder(home) / ".swept"
        if mark.exists() and _age(mark) < _SWEEP_SECONDS:
            return
        mark.touch()
        for leftover in mark.parent.glob(".removed-*"):
            remove_tree(str(leftover))
        for store in filter(None, (Store.with_key(home, key) for key in names_in(mark.parent))):
            with suppress(ChangesError), store.locked():
                _sweep(store)


def _sweep(store: Store) -> None:
    expired = [file for file in store.turn_files() if _has_expired(file)]
    for file in expired:
        file.unlink()
    idle = _age(store.path / "open")  # It changes as each turn begins and ends.
    abandoned = idle > _MEMBERS_SECONDS
    running = [one for one in open_turns(store) if not (abandoned and is_abandoned(store, one))]
    if not (running or store.turn_files()) and idle > _DAY:
        _remove(store)
    elif expired:
        _prune(store)


def _has_expired(file: Path) -> bool:
    if (age := _age(file)) < _EMBEDDED_SECONDS:
        return False
    turn = load(file, TrackedTurn)
    return turn is None or turn.author is None or age > _MEMBERS_SECONDS


def _prune(store: Store) -> None:
    """Drop the oldest turns that are over the bounds, and then every object that nothing needs."""
    needed: set[str] = set()
    size = 0
    files = [*store.turn_files(), *filter(Path.exists, [store.unfinished_undo])]
    for count, file in enumerate(reversed(files)):
        turn = load(file, TrackedTurn)
        versions = [one for edit in turn.edits for one in (edit.old, edit.new)] if turn else []
        blobs = {version.blob for version in versions if version} - needed
        paths = {blob: path for blob in blobs if (path := store.blob_path(blob)).exists()}
        size += sum(path.stat().st_blocks * 512 for path in paths.values())
        if count >= MAX_TURNS or (count and size > MAX_KEPT_BYTES):
            file.unlink()
        else:
            needed.update(paths)
    latest = latest_in(store)
    begun = filter(None, (beginning_of(store, turn_id) for turn_id in open_turns(store)))
    trees = {latest.snapshot.tree, *(beginning.before.tree for beginning in begun)}
    refs = store.path / "packed-refs"
    try:
        refs.write_text("".join(f"{one} refs/kept/{one}\n" for one in sorted(needed | trees)))
        store.git().run("prune", "--expire=now")
    finally:
        refs.unlink(missing_ok=True)  # Each later git would read them all.
    latest.growth = 0
    save(store.local("latest"), latest)


def _remove(store: Store) -> None:
    # By a rename first, so that a crash leaves no half of a store in use.
    remove_tree(str(store.path.rename(store.path.with_name(f".removed-{secrets.token_hex(8)}"))))


def _age(path: Path) -> float:
    return time.time() - path.stat().st_mtime
