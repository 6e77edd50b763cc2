"""Letting a program replace a file of its state whose folder it may not write.

A file that is mounted by itself can't be renamed over, which is how most programs save a token.
So its folder is replaced by a private one that holds a copy, and a change to either is passed on.
A hard link won't do: Codex refuses a sign-in that has one, outside the sandbox too.
"""

import contextlib
import errno
import fcntl
import json
import os
import shutil
import stat
import tempfile
import threading
import uuid
from collections.abc import Iterator
from pathlib import Path

from meshkit._system.sandbox.ledger import has_ledger, ledger_folder
from meshkit._system.untrusted_files import open_folder

_INTERVAL = 0.05
_LARGEST = 1024 * 1024
_LOGS_AND_DATABASES = (".jsonl", ".log", ".db", ".sqlite", ".sqlite3")
_Stamp = list[int] | None
"""A file's inode, time and size."""


def takes_a_stand_in(file: Path) -> bool:
    """Whether a file is saved whole. Those who add to a log or a database need the real one."""
    return file.suffix not in _LOGS_AND_DATABASES and file.stat().st_size <= _LARGEST


class StandIns:
    """Those of one sandbox. They are kept in step until `resources` is closed."""

    def __init__(self, private: Path, resources: contextlib.ExitStack) -> None:
        # The ledger is hidden from every sandbox, and outlasts a crash.
        self._parent = ledger_folder() if has_ledger() else private.resolve()
        self._resources = resources
        self._folder: Path | None = None
        for folder in self._parent.glob("stand-ins-*"):
            with contextlib.suppress(OSError, ValueError), _locked(folder):
                _Pairs.load(folder).finish()  # Its launcher was killed.

    def folder_for(self, files: list[Path]) -> Path:
        """Make a folder with a stand-in for each of these files, which share a folder."""
        if self._folder is None:
            self._parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._folder = Path(tempfile.mkdtemp(prefix="stand-ins-", dir=self._parent))
            self._resources.enter_context(_locked(self._folder, wait=True))
            self._pairs = _Pairs(self._folder, {})
            self._resources.enter_context(_in_step(self._pairs))
        folder = Path(tempfile.mkdtemp(dir=self._folder))
        for file in files:
            self._pairs.add(folder / file.name, file)
        return folder


class _Pairs:
    """For each stand-in, its real file, and the stamps that both had when they last agreed."""

    def __init__(self, folder: Path, pairs: dict[str, tuple[str, _Stamp, _Stamp]]) -> None:
        self._folder, self._pairs = folder, pairs
        self._seen: dict[str, tuple[_Stamp, _Stamp]] = {}
        self._busy = threading.Lock()

    @classmethod
    def load(cls, folder: Path) -> "_Pairs":
        return cls(folder, json.loads((folder / "pairs.json").read_bytes()))

    def add(self, stand_in: Path, real: Path) -> None:
        with self._busy:
            self._agree(stand_in, real, *_put(real, stand_in)[::-1])

    def update(self, *, at_once: bool = False) -> bool:
        """Pass on what has changed, and say whether all could be. The later change wins."""
        done = True
        with self._busy:
            for name, (real_name, *agreed) in list(self._pairs.items()):
                stand_in, real = Path(name), Path(real_name)
                ours, theirs = _stamp(stand_in), _stamp(real)
                earlier, self._seen[name] = self._seen.get(name), (ours, theirs)
                if earlier != (ours, theirs) and not at_once:
                    continue  # It may be half written.
                # An empty file is what a write that was cut off leaves.
                later = ours and theirs and theirs[2] and theirs[1] > ours[1]
                try:
                    if ours and ours != agreed[0] and not (later and theirs != agreed[1]):
                        rewritten = bool(theirs and agreed[0] and ours[0] == agreed[0][0])
                        self._agree(stand_in, real, *_put(stand_in, real, in_place=rewritten))
                    elif theirs and theirs != agreed[1]:
                        self._agree(stand_in, real, *_put(real, stand_in)[::-1])
                except OSError:
                    done = done and not real.parent.is_dir()
        return done

    def finish(self) -> None:
        """Remove the stand-ins, unless one can't be saved. The next launch then tries again."""
        from meshkit._system.process.leftovers import remove_tree  # Its package imports ours.

        if self.update(at_once=True):
            remove_tree(str(self._folder))

    def _agree(self, stand_in: Path, real: Path, ours: _Stamp, theirs: _Stamp) -> None:
        self._pairs[str(stand_in)] = str(real), ours, theirs
        (draft := self._folder / "draft").write_text(json.dumps(self._pairs))
        draft.replace(self._folder / "pairs.json")


@contextlib.contextmanager
def _in_step(pairs: _Pairs) -> Iterator[None]:
    def keep_up() -> None:
        while not ended.wait(_INTERVAL):
            pairs.update()

    ended = threading.Event()
    thread = threading.Thread(target=keep_up, name="meshkit stand-ins", daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
        pairs.finish()


@contextlib.contextmanager
def _locked(folder: Path, *, wait: bool = False) -> Iterator[None]:
    lock = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        yield
    finally:
        fcntl.flock(lock, fcntl.LOCK_UN)  # A fork may share the descriptor.
        os.close(lock)


def _put(source: Path, target: Path, *, in_place: bool = False) -> tuple[_Stamp, _Stamp]:
    """Copy `source` to `target` with its time, and return their stamps.

    No link is followed, since another sandbox may be able to write the folders on the way.
    """
    found = _stamp(target)
    name = target.name if in_place else f".meshkit-{uuid.uuid4().hex}"
    with (
        open_folder(source.parent, as_runtime=False) as origin,
        origin.file(source.name) as content,
        open_folder(target.parent, as_runtime=False) as folder,
    ):
        status, here = os.fstat(content), folder.descriptor
        try:
            with folder.file(name, os.O_WRONLY | os.O_CREAT | os.O_TRUNC) as copy:
                _copy(content, copy, status)
                after = _stamp_of(os.fstat(copy))
            if not in_place:
                if _stamp(target) != found:
                    raise OSError(errno.EBUSY, "It changed meanwhile", target)
                os.replace(name, target.name, src_dir_fd=here, dst_dir_fd=here)
        finally:
            if not in_place:
                with contextlib.suppress(FileNotFoundError):
                    folder.remove(name)
    return _stamp_of(status), after


def _copy(source: int, target: int, status: os.stat_result) -> None:
    with open(source, "rb", closefd=False) as content, open(target, "wb", closefd=False) as copy:
        shutil.copyfileobj(content, copy)
    with contextlib.suppress(PermissionError):  # Another user owns it.
        os.fchmod(target, status.st_mode & 0o666)
        os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))
    os.fsync(target)


def _stamp(path: Path) -> _Stamp:
    """What changes when a file is written or replaced. None for anything but a plain file."""
    try:
        return _stamp_of(path.lstat())
    except OSError:
        return None


def _stamp_of(status: os.stat_result) -> _Stamp:
    plain = stat.S_ISREG(status.st_mode)
    return [status.st_ino, status.st_mtime_ns, status.st_size] if plain else None
