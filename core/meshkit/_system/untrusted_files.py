"""Files in folders that agents can write, where a name may turn into a link or a FIFO at any time.

So a path is walked one name at a time, by descriptor and through no link, and a file is judged
once it is open. Everything here blocks, and raises `OSError`.
"""

import errno
import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

_FOLDER = getattr(os, "O_PATH", os.O_RDONLY) | os.O_DIRECTORY | os.O_NOFOLLOW
_FILE = os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY


class Folder:
    """An open folder, whose entries are reached by name and never through a link."""

    def __init__(self, descriptor: int, *, as_runtime: bool) -> None:
        self.descriptor = descriptor
        """For `dir_fd`, while it is open."""
        self._as_runtime = as_runtime

    @contextmanager
    def entries(self) -> Iterator[Iterator[os.DirEntry[str]]]:
        """List what is in it. Any entry may be gone, or be something else, when it is opened."""
        with self._opened(".", os.O_RDONLY) as descriptor, os.scandir(descriptor) as entries:
            yield entries

    def status(self, name: str) -> os.stat_result:
        """Return the status of an entry itself, even if it is a link."""
        return os.stat(name, dir_fd=self.descriptor, follow_symlinks=False)

    def read_link(self, name: str) -> str:
        """Return where a symbolic link points."""
        return os.readlink(name, dir_fd=self.descriptor)

    def hard_link(self, name: str, path: Path) -> None:
        """Give an entry a second name at `path`."""
        os.link(name, path, src_dir_fd=self.descriptor, follow_symlinks=False)

    @contextmanager
    def folder(self, name: str, *, create: bool = False) -> Iterator["Folder"]:
        """Open a folder in this one. With `create`, make it if it is missing."""
        if create:
            with suppress(FileExistsError):
                os.mkdir(name, 0o700, dir_fd=self.descriptor)
        with self._opened(name, _FOLDER) as descriptor:
            if self._as_runtime:
                _require_access(name, os.fstat(descriptor), stat.S_IXOTH)
            yield Folder(descriptor, as_runtime=self._as_runtime)

    @contextmanager
    def file(self, name: str, flags: int = os.O_RDONLY) -> Iterator[int]:
        """Open a regular file, and give its descriptor. Anything else fails with `EINVAL`."""
        with self._opened(name, flags | _FILE) as descriptor:
            status = os.fstat(descriptor)
            if not stat.S_ISREG(status.st_mode):
                raise OSError(errno.EINVAL, "Not a regular file", name)
            if self._as_runtime:
                _require_access(name, status, stat.S_IROTH)
            yield descriptor

    def read(self, name: str, limit: int) -> bytes:
        """Return a file's content, and refuse one of more than `limit` bytes."""
        with self.file(name) as descriptor, open(descriptor, "rb", closefd=False) as file:
            if os.fstat(descriptor).st_size > limit or len(content := file.read(limit + 1)) > limit:
                raise OSError(errno.EFBIG, f"Larger than the limit of {limit:,} bytes", name)
            return content

    def replace(self, name: str, content: bytes) -> None:
        """Write a file that only the owner may read. A reader finds the old content or the new."""
        draft, here = f".{secrets.token_hex(8)}.new", self.descriptor
        try:
            with (
                self.file(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL) as descriptor,
                open(descriptor, "wb", closefd=False) as file,
            ):
                file.write(content)
                file.flush()
                os.fsync(descriptor)
            os.replace(draft, name, src_dir_fd=here, dst_dir_fd=here)
        except OSError as exc:
            with suppress(OSError):
                self.remove(draft)
            raise OSError(exc.errno, exc.strerror, name) from exc

    def remove(self, name: str) -> None:
        """Remove a file or a link."""
        os.unlink(name, dir_fd=self.descriptor)

    def still_names(self, name: str, descriptor: int) -> bool:
        """Return whether the name still leads to the file that is open as `descriptor`."""
        with suppress(FileNotFoundError):
            return os.path.samestat(self.status(name), os.fstat(descriptor))
        return False

    @contextmanager
    def _opened(self, name: str, flags: int) -> Iterator[int]:
        try:
            descriptor = os.open(name, flags, 0o600, dir_fd=self.descriptor)
        except OSError as exc:
            if exc.errno == errno.ELOOP:
                raise OSError(exc.errno, "Is a symbolic link", name) from None
            raise
        try:
            yield descriptor
        finally:
            os.close(descriptor)


@contextmanager
def open_folder(real_path: Path, *, as_runtime: bool = True) -> Iterator[Folder]:
    """Open the folder at an absolute path that has no link in it.

    Unless `as_runtime` is false, root too is refused what a runtime couldn't open.
    """
    with ExitStack() as opened:
        opened.callback(os.close, root := os.open("/", _FOLDER))
        folder = Folder(root, as_runtime=as_runtime)
        for name in real_path.parts[1:]:
            folder = opened.enter_context(folder.folder(name))
        yield folder


def _require_access(name: str, status: os.stat_result, bit_for_others: int) -> None:
    """Apply a file's mode to root, whose runtimes lack the capability to pass over it."""
    if os.geteuid() != 0:
        return
    in_group = status.st_gid in (os.getegid(), *os.getgroups())
    shift = 6 if status.st_uid == 0 else 3 if in_group else 0
    if not status.st_mode & (bit_for_others << shift):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), name)
