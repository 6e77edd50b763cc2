"""Copying the home's files. Members can change theirs meanwhile, so no link is ever followed."""

import errno
import os
import shutil
import stat
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from meshkit.hosting import Folder, open_folder
from meshkit_host._base.home import flush

_MAX_DEPTH = 200
_SWAPPED = {errno.ELOOP, errno.ENOTDIR, errno.ENXIO, errno.EINVAL}
_UNREADABLE = {errno.EACCES, errno.ENAMETOOLONG, *_SWAPPED}


@dataclass
class Copied:
    """How many files and links were copied, and the paths that couldn't be read."""

    files: int = 0
    unreadable: list[str] = field(default_factory=list)


def copy_files(source: Path, target: Path, *, skip: Callable[[str], bool]) -> Copied:
    """Copy a folder's content into `target` and onto its disk, but for top-level names to `skip`.

    Links are copied as links. Sockets and pipes are passed over.
    """
    copied = Copied()
    with open_folder(source.resolve(), as_runtime=False) as folder:
        for name in _names_in(folder):
            if not skip(name):
                _copy(folder, Path(name), target, copied)
    flush(target)
    return copied


def _copy(parent: Folder, path: Path, target: Path, copied: Copied) -> None:
    copy = target / path
    try:
        if len(path.parts) > _MAX_DEPTH:
            raise OSError(errno.ENAMETOOLONG, "too deep")
        status = parent.status(path.name)
        if stat.S_ISLNK(status.st_mode):
            copy.symlink_to(parent.read_link(path.name))
            copied.files += 1
        elif stat.S_ISREG(status.st_mode):
            with (
                parent.file(path.name) as descriptor,
                open(descriptor, "rb", closefd=False) as reading,
                copy.open("xb") as writing,
            ):
                shutil.copyfileobj(reading, writing)
            _finish(copy, status)
            copied.files += 1
        elif stat.S_ISDIR(status.st_mode):
            with parent.folder(path.name) as folder:
                names = _names_in(folder)
                copy.mkdir(mode=0o700)
                for name in names:
                    _copy(folder, path / name, target, copied)
            _finish(copy, status)
    except FileNotFoundError:
        pass  # It has just been removed.
    except OSError as exc:
        if exc.errno not in _UNREADABLE:
            raise
        copied.unreadable.append(str(path))


def _names_in(folder: Folder) -> list[str]:
    with folder.entries() as entries:
        return [entry.name for entry in entries]


def _finish(copy: Path, original: os.stat_result) -> None:
    """Put a copy on the disk, with its original's times and mode."""
    os.utime(copy, ns=(original.st_atime_ns, original.st_mtime_ns))
    flush(copy)
    copy.chmod(original.st_mode & 0o777)  # Last, since the mode may forbid opening it.
