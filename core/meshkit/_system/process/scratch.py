"""Private temporary folders. The owner holds a lock on each, so an unlocked one is abandoned."""

import contextlib
import fcntl
import os
import stat
import tempfile
from pathlib import Path

from meshkit._base.errors import LaunchError
from meshkit._system.process.leftovers import remove_tree

_PREFIX = "meshkit-scratch-"
_locks: dict[Path, int] = {}


def make_scratch() -> Path:
    """Make a folder that only this user can enter, and remove those of dead processes."""
    try:
        parent = scratch_home() or Path(tempfile.gettempdir()).resolve()
        own = {path.name for path in [*_locks]}
        for name in set(os.listdir(parent)) - own:  # noqa: PTH208 - a host has thousands.
            if name.startswith(_PREFIX):
                _remove_if_abandoned(parent / name)
        while True:
            path = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=parent))
            # Until it is locked, another process may take it for abandoned.
            with contextlib.suppress(FileNotFoundError, BlockingIOError):
                lock = _lock(path)
                if path.exists():
                    _locks[path] = lock
                    return path
                os.close(lock)
    except OSError as exc:
        raise LaunchError(
            f"can't make a temporary folder ({exc}); free some space or set TMPDIR"
        ) from exc


def remove_scratch(path: Path) -> None:
    remove_tree(str(path))
    if (lock := _locks.pop(path, None)) is not None:
        os.close(lock)


def is_scratch(path: Path | None) -> bool:
    """Whether this process made the folder with `make_scratch`."""
    return path in _locks


def scratch_home() -> Path | None:
    """The parent of this user's scratch folders, unless someone else has taken its name."""
    home = Path(tempfile.gettempdir()).resolve() / f"meshkit-{os.geteuid()}"
    with contextlib.suppress(FileExistsError):
        home.mkdir(mode=0o700)
    status = home.lstat()
    private = status.st_uid == os.geteuid() and not status.st_mode & 0o077
    return home if private and stat.S_ISDIR(status.st_mode) and os.access(home, os.W_OK) else None


def _lock(path: Path) -> int:
    lock = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        os.close(lock)
        raise
    return lock


def _remove_if_abandoned(path: Path) -> None:
    with contextlib.suppress(OSError):
        if path not in _locks and path.lstat().st_uid == os.geteuid():
            lock = _lock(path)
            remove_tree(str(path))
            os.close(lock)
