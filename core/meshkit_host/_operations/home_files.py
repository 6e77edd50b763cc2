"""Copying the home's files. Members can change theirs meanwhile, so no link is ever followed."""

import errno
import os
import shutil
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from meshkit_host._base.home import flush

_MAX_DEPTH = 200
_READING = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK  # Opening a pipe would wait for a writer.
_UNREADABLE = {errno.EACCES, errno.ELOOP, errno.ENAMETOOLONG, errno.ENXIO, errno.EINVAL}


@dataclass
class Copied:
    files: int = 0
    unreadable: list[str] = field(default_factory=list)


def copy_files(source: Path, target: Path, *, skip: Callable[[str], bool]) -> Copied:
    """Into the folder `target`, and onto its disk. `skip` is asked about the top level alone.

    Links are copied as links. Sockets and pipes are passed over.
    """
    copied = Copied()
    with _opened(source.resolve()) as folder:
        for name in os.listdir(folder):  # noqa: PTH208
            if not skip(name):
                _copy(folder, Path(name), target, copied)
    flush(target)
    return copied


def _copy(parent: int, path: Path, target: Path, copied: Copied) -> None:
    try:
        if len(path.parts) > _MAX_DEPTH:
            raise OSError(errno.ENAMETOOLONG, "too deep")
        kind = os.lstat(path.name, dir_fd=parent).st_mode
        if stat.S_ISLNK(kind):
            (target / path).symlink_to(os.readlink(path.name, dir_fd=parent))
            copied.files += 1
        elif stat.S_ISDIR(kind) or stat.S_ISREG(kind):
            with _opened(path.name, parent) as source:
                _copy_opened(source, path, target, copied)
    except FileNotFoundError:
        pass  # It has just been removed.
    except OSError as exc:
        if exc.errno not in _UNREADABLE:
            raise
        copied.unreadable.append(str(path))


def _copy_opened(source: int, path: Path, target: Path, copied: Copied) -> None:
    about, copy = os.fstat(source), target / path
    if stat.S_ISDIR(about.st_mode):
        copy.mkdir(mode=0o700)
        for name in os.listdir(source):
            _copy(source, path / name, target, copied)
    elif stat.S_ISREG(about.st_mode):
        with open(source, "rb", closefd=False) as reading, copy.open("xb") as writing:
            shutil.copyfileobj(reading, writing)
        copied.files += 1
    else:
        return
    with _opened(copy) as written:
        os.utime(written, ns=(about.st_atime_ns, about.st_mtime_ns))
        os.fchmod(written, about.st_mode & 0o777)
        os.fsync(written)


@contextmanager
def _opened(name: str | Path, parent: int | None = None) -> Iterator[int]:
    descriptor = os.open(name, _READING, dir_fd=parent)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
