"""Marks on the folders that a merge is changing, so that no turn begins there, on any host.

A merge sets its mark and then looks for prompts that count as sent. A prompt counts as sent before
its runtime looks for marks. So at least one of the two sees the other.
"""

import fcntl
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import anyio

from meshkit_host._base.home import MARKS_FOLDER

_POLL_SECONDS = 0.05


def overlap(one: Path, other: Path) -> bool:
    return one.is_relative_to(other) or other.is_relative_to(one)


@contextmanager
def marked(home: Path, *folders: Path) -> Iterator[None]:
    """Keep turns out of these folders. A mark is a locked file, so it ends with its process."""
    (marks := home / MARKS_FOLDER).mkdir(mode=0o700, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=marks, buffering=0) as mark:
        fcntl.flock(mark, fcntl.LOCK_EX)
        mark.write(b"\0".join(map(bytes, folders)))
        yield


async def wait_until_unmarked(home: Path, folder: Path) -> None:
    while any(overlap(folder, changing) for changing in _marked_folders(home)):
        await anyio.sleep(_POLL_SECONDS)


def _marked_folders(home: Path) -> Iterator[Path]:
    for path in home.joinpath(MARKS_FOLDER).glob("*"):
        with suppress(FileNotFoundError), path.open("rb") as mark:
            if not (names := os.fsdecode(mark.read())):
                continue  # Its merge has yet to look for prompts.
            try:
                fcntl.flock(mark, fcntl.LOCK_SH | fcntl.LOCK_NB)
                path.unlink()  # Its host died.
            except BlockingIOError:
                yield from map(Path, names.split("\0"))
