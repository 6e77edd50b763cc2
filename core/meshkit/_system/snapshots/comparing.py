"""From snapshots to edits, and from several turns' edits to their sum."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from msgspec.structs import replace

from meshkit._schema.tracking import Edit, Version, printable
from meshkit._system.snapshots.store import Store
from meshkit._system.snapshots.taking import Snapshot, is_within, lineage


def edits_between(store: Store, before: Snapshot, after: Snapshot, began_ns: int) -> list[Edit]:
    """Return what a turn changed. A file that it only brought into view wasn't its to add."""
    if before.tree == after.tree:
        return []
    output = store.git().run("diff-tree", "-r", "-z", "--no-renames", before.tree, after.tree)
    fields = os.fsdecode(output).split("\0")[:-1]
    origins = {inode: path for path, inode in before.ignored.items()}
    edits: dict[str, Edit] = {}
    for facts, path in zip(fields[::2], fields[1::2], strict=True):
        old_mode, new_mode, old_blob, new_blob, _ = facts[1:].split()
        old, new = _version(old_mode, old_blob), _version(new_mode, new_blob)
        if old is None and (path in before.left_out or is_within(path, before.ignored)):
            continue
        if new and origins and (origin := _moved_from(store, path, origins, began_ns)):
            # Undo must not delete the only copy of an ignored file, so it moves that back.
            # If its place is taken, it stays here, or else the undo is refused.
            if old is None and os.path.lexists(store.folder / origin):
                continue
            if not _is_same_file(store, origin, path):
                edits.setdefault(origin, Edit(origin, new, None, path in after.private))
        edits[path] = Edit(path, old, new, path in before.private)
    return [edits[path] for path in sorted(edits)]


def summed(turns: Iterable[Sequence[Edit]]) -> list[Edit]:
    """Join successive edits of each file, but for where somebody else changed it in between."""
    runs: dict[str, list[Edit]] = {}
    for edit in (edit for edits in turns for edit in edits):
        run = runs.setdefault(edit.path, [])
        joined = replace(run.pop(), new=edit.new) if run and run[-1].new == edit.old else edit
        if joined.old != joined.new:
            run.append(joined)
    return [edit for path in sorted(runs) for edit in runs[path]]


def among(edits: Iterable[Edit], paths: Iterable[str]) -> Iterator[Edit]:
    """Yield the edits of these files, and of all in these folders."""
    wanted = set(map(os.path.normpath, paths))
    for edit in edits:
        if "." in wanted or is_within(edit.path, wanted) or printable(edit.path) in wanted:
            yield edit


def _version(mode: str, blob: str) -> Version | None:
    return Version(mode, blob) if int(mode) else None


def _is_same_file(store: Store, one: str, other: str) -> bool:
    with suppress(OSError):
        return os.path.samestat(os.lstat(store.folder / one), os.lstat(store.folder / other))
    return False


def _moved_from(store: Store, path: str, origins: dict[int, str], began_ns: int) -> str | None:
    """Return the ignored path that a file had before the turn, if it was only moved."""
    with suppress(OSError):
        # An inode may be used again, but then for a file that is newer.
        if os.lstat(store.folder / path).st_mtime_ns <= began_ns:
            for step in lineage(path):
                if origin := origins.get(os.lstat(store.folder / step).st_ino):
                    return origin + path.removeprefix(step)
    return None
