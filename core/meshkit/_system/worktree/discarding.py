"""Deleting a folder in which agents have worked, with all that is recorded about it."""

import contextlib
from pathlib import Path

from meshkit._system.process.leftovers import remove_tree
from meshkit._system.sandbox.ledger import forget, ledger_folder
from meshkit._system.worktree.record import open_record, record_folder
from meshkit._system.worktree.watchers import all_watchers


def discard_folder(folder: Path) -> None:
    """Delete a folder, what was set aside from it, and the sandbox's records of it. This blocks.

    Stop the agents that work in it first.
    """
    folder = folder.resolve()
    forget(folder)
    remove_tree(str(folder))
    with open_record(record_folder()) as record:
        for item in record.all_set_aside():
            if item.path.is_relative_to(folder):
                record.forget(item)
        running = all_watchers(record.folder)
        record.prune(lambda root: any(other.overlaps((root,)) for other in running))
        if not running and record.is_empty():
            remove_tree(str(record.folder))
    _remove_empty_folders()


def _remove_empty_folders() -> None:
    state, home = ledger_folder().parent, Path.home().resolve()
    for folder in (*state.glob("*"), state, *state.parents):
        if home in folder.parents:
            with contextlib.suppress(OSError):
                folder.rmdir()
