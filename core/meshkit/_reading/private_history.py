"""Showing a history hook a member's private conversations, and nothing that they link to.

The hook runs outside the sandbox, and the member can write to the folder at any time. A check for
links would be out of date by the time a file is opened, so the hook gets a folder of its own, with
a hard link to each regular file.
"""

from __future__ import annotations

import errno
import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from meshkit._base.errors import HistoryError, MeshkitError
from meshkit._system.untrusted_files import Folder, open_folder

if TYPE_CHECKING:
    from meshkit._schema.launch import Launch

MAX_ENTRIES = 50_000
MAX_DEPTH = 32


@contextmanager
def without_links(launch: Launch) -> Iterator[Launch]:
    """Give the launch with a mirror of its private conversations, if it has any. This blocks."""
    if (private := launch.private_conversations) is None:
        yield launch
        return
    # A hidden folder is out of every runtime's reach, and on the same file system.
    near = next((path for path in launch.hidden if private.is_relative_to(path.resolve())), None)
    try:
        scratch = tempfile.TemporaryDirectory(prefix=".history-", dir=near)
    except OSError as exc:
        raise _unreadable(private, exc) from exc
    with scratch as name:
        mirror = Path(name).resolve()
        try:
            with open_folder(private, as_runtime=False) as folder:
                _mirror(folder, mirror, iter(range(MAX_ENTRIES)), MAX_DEPTH)
        except OSError as exc:
            raise _unreadable(private, exc) from exc
        try:
            yield launch.model_copy(update={"private_conversations": mirror})
        except MeshkitError as exc:
            exc.args = tuple(
                text.replace(str(mirror), str(private)) if isinstance(text, str) else text
                for text in exc.args
            )
            raise


def _mirror(folder: Folder, into: Path, budget: Iterator[int], depth: int) -> None:
    with folder.entries() as entries:
        for entry in entries:
            if next(budget, None) is None or not depth:
                limits = f"{MAX_ENTRIES:,} files, {MAX_DEPTH} folders deep"
                raise OSError(errno.E2BIG, f"it is past the limit of {limits}")
            # The provider is at work in here, so whatever was listed may be gone.
            with suppress(FileNotFoundError, NotADirectoryError):
                if entry.is_dir(follow_symlinks=False):
                    with folder.folder(entry.name) as inner:
                        (into / entry.name).mkdir(exist_ok=True)
                        _mirror(inner, into / entry.name, budget, depth - 1)
                elif entry.is_file(follow_symlinks=False):
                    _keep(folder, entry.name, into / entry.name)


def _keep(folder: Folder, name: str, kept: Path) -> None:
    try:
        folder.hard_link(name, kept)
    except FileExistsError:
        return
    except OSError:  # Another file system, or one with no hard links.
        with folder.file(name) as descriptor, open(descriptor, "rb", closefd=False) as source:
            with kept.open("xb") as copy:
                shutil.copyfileobj(source, copy)
            status = os.fstat(descriptor)
            os.utime(kept, ns=(status.st_atime_ns, status.st_mtime_ns))
    else:
        if not stat.S_ISREG(kept.lstat().st_mode):  # It was swapped after it was listed.
            kept.unlink()


def _unreadable(folder: Path, exc: OSError) -> HistoryError:
    return HistoryError(f"can't read the conversations in {folder}: {exc.strerror}; mend it")
