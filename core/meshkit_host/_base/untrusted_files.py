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
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor

    @contextmanager
    def folder(self, name: str, *, create: bool = False) -> Iterator["Folder"]:
        if create:
            with suppress(FileExistsError):
                os.mkdir(name, 0o700, dir_fd=self._descriptor)
        with self._opened(name, _FOLDER) as descriptor:
            _require_access(name, os.fstat(descriptor), stat.S_IXOTH)
            yield Folder(descriptor)

    @contextmanager
    def file(self, name: str, flags: int = os.O_RDONLY) -> Iterator[int]:
        with self._opened(name, flags | _FILE) as descriptor:
            status = os.fstat(descriptor)
            if not stat.S_ISREG(status.st_mode):
                raise OSError(errno.EINVAL, "Not a regular file", name)
            _require_access(name, status, stat.S_IROTH)
            yield descriptor

    def read(self, name: str, limit: int) -> bytes:
        with self.file(name) as descriptor, open(descriptor, "rb", closefd=False) as file:
            if os.fstat(descriptor).st_size > limit or len(content := file.read(limit + 1)) > limit:
                raise OSError(errno.EFBIG, f"Larger than the limit of {limit:,} bytes", name)
            return content

    def replace(self, name: str, content: bytes) -> None:
        """A reader finds the old content or the new. Only the owner may read it."""
        draft, here = f".{secrets.token_hex(8)}.new", self._descriptor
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
        os.unlink(name, dir_fd=self._descriptor)

    def still_names(self, name: str, descriptor: int) -> bool:
        with suppress(FileNotFoundError):
            named = os.stat(name, dir_fd=self._descriptor, follow_symlinks=False)
            return os.path.samestat(named, os.fstat(descriptor))
        return False

    @contextmanager
    def _opened(self, name: str, flags: int) -> Iterator[int]:
        try:
            descriptor = os.open(name, flags, 0o600, dir_fd=self._descriptor)
        except OSError as exc:
            if exc.errno == errno.ELOOP:
                raise OSError(exc.errno, "Is a symbolic link", name) from None
            raise
        try:
            yield descriptor
        finally:
            os.close(descriptor)


@contextmanager
def open_folder(real_path: Path) -> Iterator[Folder]:
    with ExitStack() as opened:
        opened.callback(os.close, root := os.open("/", _FOLDER))
        folder = Folder(root)
        for name in real_path.parts[1:]:
            folder = opened.enter_context(folder.folder(name))
        yield folder


def _require_access(name: str, status: os.stat_result, bit_for_others: int) -> None:
    """A host that runs as root can open anything, but its runtimes have no such capability."""
    if os.geteuid() != 0:
        return
    in_group = status.st_gid in (os.getegid(), *os.getgroups())
    shift = 6 if status.st_uid == 0 else 3 if in_group else 0
    if not status.st_mode & (bit_for_others << shift):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), name)
