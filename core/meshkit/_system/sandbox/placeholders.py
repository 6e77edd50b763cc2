"""Mount points for what is protected in a provider's state or a git directory, and is missing.

Only what exists can be mounted over, so a placeholder stands in its place while a sandbox runs.
Removing it would undo the mount in every sandbox, so each holds a shared lock on the parent folder
and the last to leave removes it. A placeholder is known by its modification time.
"""

import contextlib
import errno
import fcntl
import os
import tempfile
import time
from pathlib import Path

_LOCK_TIMEOUT = 10
# What a reader takes to mean the same as no file at all.
_NEUTRAL = {".json": b"{}\n", ".jsonc": b"{}\n"}
_GIT_FILES = {"commondir": b"./\n", "config": b""}


class Placeholders:
    def __init__(self, private: Path, *, mark: int) -> None:
        self.locks: dict[Path, int] = {}
        """The locked folders' descriptors, which the caller releases."""
        self._private = private
        self._mark = mark

    def hold(self, path: Path) -> tuple[Path | None, Path | None]:
        """Where to mount so that `path` can't be written, and what, if not that place itself."""
        # One launch at a time, or another could take a placeholder not yet marked for real.
        turn = os.open(self._private.parent, os.O_RDONLY)
        try:
            _lock(turn, self._private.parent, fcntl.LOCK_EX)
            return self._hold(path)
        finally:
            fcntl.flock(turn, fcntl.LOCK_UN)  # A fork may share the descriptor.
            os.close(turn)

    def _hold(self, path: Path) -> tuple[Path | None, Path | None]:
        target = next((p for p in (*reversed(path.parents), path) if not self._is_real(p)), None)
        if target is None:
            return path, None
        if not target.parent.is_dir():
            return target.parent, None
        content = _neutral_content(path) if target == path else None
        try:
            if target.parent not in self.locks:
                self.locks[target.parent] = os.open(target.parent, os.O_RDONLY)
                _lock(self.locks[target.parent], target.parent, fcntl.LOCK_SH)
            with contextlib.suppress(FileExistsError):
                self._make(target, content)
        except OSError as exc:
            if exc.errno not in (errno.EROFS, errno.EACCES):
                raise
            # The program can't make it either, unless it owns the folder and may change its mode.
            owned = exc.errno == errno.EACCES and target.parent.stat().st_uid == os.geteuid()
            return target.parent if owned else None, None
        if self._is_real(target):
            return self._hold(path) if target.exists() else (None, None)
        folder = Path(tempfile.mkdtemp(dir=self._private))
        if not target.is_dir():
            (folder / "file").write_bytes(content or b"")
            return target, folder / "file"
        return target, folder

    def _is_real(self, path: Path) -> bool:
        try:
            return path.lstat().st_mtime != self._mark
        except (FileNotFoundError, NotADirectoryError):
            return False

    def _make(self, path: Path, content: bytes | None) -> None:
        if content is None:
            path.mkdir(mode=0o700)
        else:
            with path.open("xb") as file:
                file.write(content)
        os.utime(path, (self._mark, self._mark))


def _lock(lock: int, folder: Path, kind: int) -> None:
    deadline = time.monotonic() + _LOCK_TIMEOUT
    while True:
        try:
            fcntl.flock(lock, kind | fcntl.LOCK_NB)
            return
        except BlockingIOError:
            if time.monotonic() > deadline:
                raise OSError(errno.EBUSY, "another program locks it", str(folder)) from None
            time.sleep(0.002)


def _neutral_content(path: Path) -> bytes | None:
    """None for a folder, which is what a name with no extension is taken for."""
    if path.suffix:
        return _NEUTRAL.get(path.suffix, b"")
    return b"" if path.name.startswith(".env") else _GIT_FILES.get(path.name)
