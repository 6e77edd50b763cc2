"""Reading and writing in folders that an agent can change at any moment.

No link is followed, so a path can't be made to lead out of the tree. Paths are real, absolute
strings, since a scan handles thousands.
"""

# ruff: noqa: PTH101, PTH120 - pathlib can't work relative to an open folder, and is slow.

import contextlib
import errno
import io
import os
import secrets
import shutil
import stat
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from typing import BinaryIO, TypeVar

from meshkit._system.untrusted_files import open_folder

T = TypeVar("T")
_ABSENT = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP, errno.ENAMETOOLONG)
_TEXT_LIMIT = 16 * 1024 * 1024


def is_within(path: str, folders: Iterable[str]) -> bool:
    """Whether `path` is one of the folders, or lies below one."""
    return any(path == folder or path.startswith(f"{folder.rstrip('/')}/") for folder in folders)


def overlaps(path: str, folders: Collection[str]) -> bool:
    """Whether `path` lies within any of the folders, or holds one."""
    return is_within(path, folders) or any(is_within(folder, [path]) for folder in folders)


class Files(contextlib.ExitStack):
    """Access to the files below `roots`. Until it closes, the user's own modes don't stop it.

    An agent can `chmod` a folder to keep a plant from being listed or removed.
    """

    def __init__(self, roots: Iterable[str]) -> None:
        super().__init__()
        self._roots = tuple(roots)

    def status(self, path: str) -> os.stat_result | None:
        """The file's status, or None if there is none."""
        return self._if_present(path, lambda: os.lstat(path))

    def entries(self, folder: str) -> list[os.DirEntry[str]]:
        return self._if_present(folder, lambda: list(os.scandir(folder))) or []

    def open(self, path: str) -> tuple[BinaryIO, os.stat_result] | None:
        """A file's content and status. A link holds its target, and a special file nothing."""

        def attempt() -> tuple[BinaryIO, os.stat_result] | None:
            with _parent(path) as (folder, name):
                status = os.lstat(name, dir_fd=folder)
                if stat.S_ISDIR(status.st_mode):
                    return None
                if stat.S_ISLNK(status.st_mode):
                    return io.BytesIO(os.fsencode(os.readlink(name, dir_fd=folder))), status
                if not stat.S_ISREG(status.st_mode):
                    return io.BytesIO(), status
                flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
                return os.fdopen(os.open(name, flags, dir_fd=folder), "rb"), status

        return self._if_present(path, attempt)

    def read(self, path: str) -> bytes:
        """The start of a file, which is all of any sane one. Empty if there is none."""
        if opened := self.open(path):
            with opened[0] as file:
                return file.read(min(opened[1].st_size + 1, _TEXT_LIMIT)) or b""
        return b""

    def write(self, path: str, content: BinaryIO, mode: int) -> None:
        """Put a file or a link in place at once, making its folders."""

        def attempt() -> None:
            _make_folder(os.path.dirname(path))
            with _parent(path) as (folder, name):
                draft = f".meshkit-{secrets.token_hex(8)}"
                try:
                    if stat.S_ISLNK(mode):
                        os.symlink(content.read(), draft, dir_fd=folder)
                    else:
                        with _create(draft, folder) as file:
                            shutil.copyfileobj(content, file)
                            os.fchmod(file.fileno(), mode & 0o777)
                    _remove_if_hollow(name, folder)
                    os.rename(draft, name, src_dir_fd=folder, dst_dir_fd=folder)
                finally:
                    with contextlib.suppress(FileNotFoundError):
                        os.unlink(draft, dir_fd=folder)

        self._insisting(path, attempt)

    def overwrite(self, path: str, content: bytes) -> None:
        """Change a file where it lies. Replacing it would undo the mounts over it."""

        def attempt() -> None:
            with _parent(path) as (folder, name):
                flags = os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW | os.O_NONBLOCK
                with os.fdopen(os.open(name, flags, 0o644, dir_fd=folder), "wb") as file:
                    file.write(content)
                    file.truncate()

        self._insisting(path, attempt)

    def remove(self, path: str, *, up_to: str) -> None:
        """Remove a file, and the folders below `up_to` that this leaves empty."""

        def attempt() -> None:
            with _parent(path) as (folder, name):
                os.unlink(name, dir_fd=folder)

        self._if_present(path, attempt)
        with contextlib.suppress(OSError):
            while (path := os.path.dirname(path)) != up_to and is_within(path, [up_to]):
                with _parent(path) as (folder, name):
                    os.rmdir(name, dir_fd=folder)

    @contextlib.contextmanager
    def git_lock(self, path: str) -> Iterator[None]:
        """Keep git from writing the file meanwhile. Raises `FileExistsError` if git is at it."""
        with _parent(f"{path}.lock") as (folder, name):
            self._insisting(path, lambda: _create(name, folder).close())
            try:
                yield
            finally:
                os.unlink(name, dir_fd=folder)

    def _if_present(self, path: str, attempt: Callable[[], T]) -> T | None:
        try:
            return self._insisting(path, attempt)
        except OSError as exc:
            if exc.errno not in _ABSENT:
                raise
            return None

    def _insisting(self, path: str, attempt: Callable[[], T]) -> T:
        try:
            return attempt()
        except PermissionError:
            parts = path.split("/")
            for length in range(2, len(parts) + 1):
                if is_within(step := "/".join(parts[:length]), self._roots):
                    with contextlib.suppress(OSError):
                        self._unlock(step)
            return attempt()

    def _unlock(self, path: str) -> None:
        with _parent(path) as (folder, name):
            handle = os.open(name, os.O_PATH | os.O_NOFOLLOW, dir_fd=folder)
        self.callback(os.close, handle)
        mode = os.fstat(handle).st_mode
        needed = 0o700 if stat.S_ISDIR(mode) else 0o600
        if not stat.S_ISLNK(mode) and mode & needed != needed:
            os.chmod(f"/proc/self/fd/{handle}", mode | needed)
            self.callback(os.chmod, f"/proc/self/fd/{handle}", mode)


@contextlib.contextmanager
def _parent(path: str) -> Iterator[tuple[int, str]]:
    """The open folder that holds `path`, and the name in it."""
    with open_folder(Path(path).parent, as_runtime=False) as folder:
        yield folder.descriptor, Path(path).name


def _make_folder(path: str) -> None:
    """Make a folder and those above it, with the user's usual mode."""
    if not os.path.lexists(path):
        _make_folder(os.path.dirname(path))
        with _parent(path) as (folder, name):
            os.mkdir(name, dir_fd=folder)


def _create(name: str, folder: int) -> BinaryIO:
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
    return os.fdopen(os.open(name, flags, 0o600, dir_fd=folder), "wb")


def _remove_if_hollow(name: str, folder: int) -> None:
    """Remove a folder that holds only folders, so that a file can take its name."""
    with contextlib.suppress(FileNotFoundError):
        if stat.S_ISDIR(os.lstat(name, dir_fd=folder).st_mode):
            for _, children, _, inner in os.fwalk(name, topdown=False, dir_fd=folder):
                for child in children:
                    os.rmdir(child, dir_fd=inner)
            os.rmdir(name, dir_fd=folder)
