"""Removing what a runtime leaves on disk.

The watchdog loads this file without the package, at each runtime's end. So it imports only what is
quick to load: `shutil` and `contextlib` would cost more than all the rest of its work.
"""

# ruff: noqa: PTH208

import fcntl
import os
import stat

PLACEHOLDER_MTIME = 315_964_802
"""Marks a placeholder. Whoever writes to one changes the time, and so makes it their own."""


def release_placeholders(directory: int) -> None:
    """Give up the shared lock on an open directory. Its last holder removes the placeholders."""
    try:
        try:
            fcntl.flock(directory, fcntl.LOCK_EX | fcntl.LOCK_NB)
            for name in os.listdir(directory):
                _remove_placeholder(name, directory)
        finally:
            fcntl.flock(directory, fcntl.LOCK_UN)
    except OSError:
        return


def _remove_placeholder(name: str, parent: int) -> None:
    try:
        status = os.lstat(name, dir_fd=parent)
        if status.st_mtime == PLACEHOLDER_MTIME:
            remove = os.rmdir if stat.S_ISDIR(status.st_mode) else os.unlink
            remove(name, dir_fd=parent)
    except OSError:
        return


def remove_tree(path: str, parent: int | None = None) -> None:
    """Remove as much as can be, including read-only folders such as Go's module cache.

    It follows no link. `parent` is the open folder that holds the path, below the top.
    """
    try:
        status = os.lstat(path, dir_fd=parent)
        if not stat.S_ISDIR(status.st_mode):
            if parent is not None:
                os.unlink(path, dir_fd=parent)
            return
        if ~status.st_mode & stat.S_IRWXU and os.geteuid() in (0, status.st_uid):
            os.chmod(path, 0o700, dir_fd=parent)
        folder = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=parent)
        try:
            for name in os.listdir(folder):
                remove_tree(name, folder)
        finally:
            os.close(folder)
        os.rmdir(path, dir_fd=parent)
    except (OSError, RecursionError):
        return
