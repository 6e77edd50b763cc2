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
    ledger_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    with _file_of(folder).open("a+b", buffering=0) as file:
        fcntl.flock(file, fcntl.LOCK_SH)
        try:
            file.write(b"+%d\n" % time.time_ns())
            yield
        finally:
            fcntl.flock(file, fcntl.LOCK_UN)  # A fork may share the descriptor.
            with contextlib.suppress(OSError):
                _end_if_unused(file)


def was_writable(folder: Path, moment: int) -> bool:
    """Whether an agent could write `folder` at a time in nanoseconds. This may raise `OSError`."""
    path = _file_of(folder)
    if not path.exists():
        return False
    with path.open("a+b", buffering=0) as file:
        _end_if_unused(file)
        file.seek(0)
        lines = file.read().split()
    earlier = (line for line in reversed(lines) if line[1:].isdigit() and int(line[1:]) < moment)
    return next(earlier, b"-").startswith(b"+")


def _end_if_unused(file: IO[bytes]) -> None:
    with contextlib.suppress(BlockingIOError):
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        try:
            file.seek(max(0, file.seek(0, os.SEEK_END) - 64))
            if (tail := file.read()).rfind(b"+") > tail.rfind(b"-"):
                file.write(b"-%d\n" % time.time_ns())
        finally:
            fcntl.flock(file, fcntl.LOCK_UN)


def _file_of(folder: Path) -> Path:
    return ledger_folder() / hashlib.sha256(bytes(folder)).hexdigest()[:32]
