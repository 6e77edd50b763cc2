"""Removing what a runtime leaves on disk.

The watchdog loads this file without the package, so it imports only the standard library.
"""

import contextlib
import fcntl
import os
import shutil
import stat

PLACEHOLDER_MTIME = 315_964_802
"""Marks a placeholder. Whoever writes to one changes the time, and so makes it their own."""


def release_placeholders(directory: int) -> None:
    """Give up the shared lock on an open directory. Its last holder removes the placeholders."""
    with contextlib.suppress(OSError):
        try:
            fcntl.flock(directory, fcntl.LOCK_EX | fcntl.LOCK_NB)
            for name in os.listdir(directory):
                with contextlib.suppress(OSError):
                    status = os.lstat(name, dir_fd=directory)
                    if status.st_mtime == PLACEHOLDER_MTIME:
                        remove = os.rmdir if stat.S_ISDIR(status.st_mode) else os.unlink
                        remove(name, dir_fd=directory)
        finally:
            fcntl.flock(directory, fcntl.LOCK_UN)


def remove_tree(path: str) -> None:
    """Remove as much as can be, including read-only folders such as Go's module cache."""
    with contextlib.suppress(RecursionError):
        shutil.rmtree(path, ignore_errors=True)
        if os.path.islink(path):  # noqa: PTH114
            return
        _make_writable(path, None)
        with contextlib.suppress(OSError):
            for _, folders, _, parent in os.fwalk(path):
                for name in folders:
                    _make_writable(name, parent)
        shutil.rmtree(path, ignore_errors=True)


def _make_writable(name: str, parent: int | None) -> None:
    with contextlib.suppress(OSError):
        if stat.S_ISDIR(os.lstat(name, dir_fd=parent).st_mode):
            os.chmod(name, 0o700, dir_fd=parent)
