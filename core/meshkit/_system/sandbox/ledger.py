"""When each folder was writable to an agent, to tell the user's links from planted ones.

No program can choose a file's change time. So a link whose change time falls outside every period
in which a sandbox could write a folder above it is the user's. Each folder has a file of such
periods, as lines `+start` and `-end`, which grows by 42 bytes a launch. Every running sandbox holds
a shared lock on it. Whoever gets the lock alone ends the period, which also covers a crash.
"""

import contextlib
import fcntl
import hashlib
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO


def ledger_folder() -> Path:
    """Where the periods are kept. No variable moves it, since all sandboxes must agree."""
    return Path(os.path.realpath(Path.home() / ".local/state/meshkit/writable"))


def has_ledger() -> bool:
    """Whether periods can be recorded, which they can't in a read-only or missing home."""
    folder = ledger_folder()
    nearest = next(filter(os.path.exists, (folder, *folder.parents)))
    return Path.home().is_dir() and nearest.is_dir() and os.access(nearest, os.W_OK)


@contextlib.contextmanager
def recording(folder: Path) -> Iterator[None]:
    """Record that an agent can write `folder` for as long as the block runs."""
    if folder.is_relative_to(ledger_folder().parent):
        yield  # It is meshkit's own, and lasts no longer than the sandbox.
        return
    ledger_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    with (ledger_folder() / _name(folder)).open("a+b", buffering=0) as file:
        fcntl.flock(file, fcntl.LOCK_SH)
        try:
            file.write(b"+%d\n" % time.time_ns())
            yield
        finally:
            fcntl.flock(file, fcntl.LOCK_UN)  # A fork may share the descriptor.
            with contextlib.suppress(OSError):
                _end_if_unused(file)


def forget(top: Path) -> None:
    """Drop the periods of a folder that is about to be deleted, and of those inside it."""
    for folder, _, _ in os.walk(top):
        with contextlib.suppress(OSError):
            (ledger_folder() / _name(Path(folder))).unlink()


class Ledger:
    """The periods as one launch finds them. Each folder's are read once."""

    def __init__(self) -> None:
        self._folder = ledger_folder()
        self._lines: dict[Path, list[bytes]] = {}

    def was_writable(self, folder: Path, moment: int) -> bool:
        """Whether an agent could write `folder` at a time in nanoseconds. May raise `OSError`."""
        if folder not in self._lines:
            self._lines[folder] = self._read(self._folder / _name(folder))
        for line in reversed(self._lines[folder]):
            if line[1:].isdigit() and int(line[1:]) < moment:
                return line.startswith(b"+")
        return False

    def _read(self, path: Path) -> list[bytes]:
        if not os.path.exists(path):  # noqa: PTH110 - Path.exists can raise.
            return []
        with path.open("a+b", buffering=0) as file:
            _end_if_unused(file)
            file.seek(0)
            return file.read().split()


def _end_if_unused(file: IO[bytes]) -> None:
    with contextlib.suppress(BlockingIOError):
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        try:
            file.seek(max(0, file.seek(0, os.SEEK_END) - 64))
            if (tail := file.read()).rfind(b"+") > tail.rfind(b"-"):
                file.write(b"-%d\n" % time.time_ns())
        finally:
            fcntl.flock(file, fcntl.LOCK_UN)


def _name(folder: Path) -> str:
    return hashlib.sha256(bytes(folder)).hexdigest()[:32]
