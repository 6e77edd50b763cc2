"""Listing what was set aside, and putting it back."""

from collections.abc import Iterable

from meshkit._system.sandbox.git import Git
from meshkit._system.worktree.files import Files
from meshkit._system.worktree.private_config import save_keys
from meshkit._system.worktree.record import SetAside, open_record, record_folder


def list_set_aside() -> list[SetAside]:
    """Every change that is set aside, in any tree, oldest first."""
    with open_record(record_folder()) as record:
        return record.all_set_aside()


def restore_set_aside(items: Iterable[SetAside]) -> list[SetAside]:
    """Put changes back, and accept them, so that no running agent's check undoes them again.

    Returns what it has set aside in turn: the files that had been changed since.
    """
    with open_record(record_folder()) as record:
        waiting = {item.id for item in record.all_set_aside()}
        # Removals first, since a file may stand where a folder belongs.
        for item in sorted(items, key=lambda item: (item.version is not None, item.id)):
            if item.id not in waiting:
                continue
            path, project = str(item.path), item.watched.project
            with Files([project]) as files:
                if item.keys:
                    save_keys(path, item.keys, record, files, Git([project]))
                    record.accept(path, record.read(path, item.watched, files, None))
                else:
                    present = record.read(path, item.watched, files, None)
                    if present and present.version.digest not in (item.left, item.digest):
                        batch = f"{item.batch}-replaced"
                        record.set_aside(
                            batch, path, item.watched, present.version, None, item.version
                        )
                        record.commit()
                    record.put(path, item.watched, item.version, files)
            record.forget(item)
            record.commit()
        return [item for item in record.all_set_aside() if item.id not in waiting]
