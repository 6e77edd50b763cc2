"""`MEMORY.md` has a line for each note in `memories/`. Writers hold `MEMORY.md.lock`."""

import codecs
import fcntl
import os
import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import anyio
from anyio.to_thread import run_sync

from meshkit.hosting import Folder, open_folder
from meshkit_host._base.errors import Invalid, RecordNotFound, StateConflict

INDEX, NOTES, LOCK = "MEMORY.md", "memories", "MEMORY.md.lock"
MAX_BYTES = 1024 * 1024
LOCK_PATIENCE = 20.0


async def read_memory(shared: Path, name: str | None = None) -> str:
    """Return a note, or else the index. Files are replaced whole, so reading needs no lock."""

    def read() -> bytes:
        with _explained(), open_folder(shared) as folder:
            if name is None:
                return _content(folder, INDEX)
            try:
                with folder.folder(NOTES) as notes:
                    return notes.read(f"{name}.md", MAX_BYTES)
            except FileNotFoundError:
                raise RecordNotFound(
                    f"there is no note {name!r}; read the index for names"
                ) from None

    return (await run_sync(read)).decode("utf-8-sig", "replace")


async def write_note(
    shared: Path, name: str, text: str, *, summary: str | None, append: bool
) -> None:
    """Write a note, and its line in the index.

    With no `summary`, the index keeps its line, or else quotes the start of the text.
    """

    def write(folder: Folder) -> None:
        lines = _index_lines(folder)
        place = next((n for n, line in enumerate(lines) if _lists(line, name)), len(lines))
        if summary is not None or place == len(lines):
            gist = " ".join((summary or text).split())[:200]
            lines[place : place + 1] = [_link(name) + f": {gist}\n".encode()]
        with folder.folder(NOTES, create=True) as notes:
            before = _content(notes, f"{name}.md") if append else b""
            note, index = _ended(before) + _ended(text.encode()), b"".join(lines)
            for file, content in ((f"the note {name!r}", note), (INDEX, index)):
                if len(content) > MAX_BYTES:
                    raise Invalid(f"{file} would pass its limit of 1 MiB; shorten it first")
            # The note first, so that a crash never leaves a line that leads nowhere.
            notes.replace(f"{name}.md", note)
        folder.replace(INDEX, index)

    await _under_lock(shared, write)


async def delete_note(shared: Path, name: str) -> None:
    def delete(folder: Folder) -> None:
        kept = [line for line in _index_lines(folder) if not _lists(line, name)]
        folder.replace(INDEX, b"".join(kept))
        with suppress(FileNotFoundError), folder.folder(NOTES) as notes:
            notes.remove(f"{name}.md")

    await _under_lock(shared, delete)


async def _under_lock(shared: Path, change: Callable[[Folder], None]) -> None:
    """Make a change while holding the memory's lock.

    An agent may hold the lock for ever, so no thread ever waits for it.
    """

    def attempt() -> bool:
        with (
            _explained(),
            open_folder(shared) as folder,
            folder.file(LOCK, os.O_RDWR | os.O_CREAT) as lock,
        ):
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return False
            # Whoever held it may have deleted it, and the next writer would lock a new file.
            if held := folder.still_names(LOCK, lock):
                change(folder)
            return held

    deadline = anyio.current_time() + LOCK_PATIENCE
    while not await run_sync(attempt):
        if anyio.current_time() > deadline:
            raise StateConflict(
                f"{LOCK} has been held for {LOCK_PATIENCE:g} s; try again, or end what holds it",
                code="MEMORY_LOCKED",
            )
        await anyio.sleep(random.uniform(0.01, 0.1))


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except OSError as exc:
        raise StateConflict(
            f"can't use {exc.filename or 'the memory'} in the shared scope: {exc.strerror}; "
            "memory needs plain files and folders, so mend or remove it"
        ) from None


def _content(folder: Folder, name: str) -> bytes:
    with suppress(FileNotFoundError):
        return folder.read(name, MAX_BYTES).removeprefix(codecs.BOM_UTF8)
    return b""


def _index_lines(folder: Folder) -> list[bytes]:
    return _ended(_content(folder, INDEX)).splitlines(keepends=True)


def _ended(text: bytes) -> bytes:
    return text if not text or text.endswith(b"\n") else text + b"\n"


def _link(name: str) -> bytes:
    return f"- [{name}]({NOTES}/{name}.md)".encode()


def _lists(line: bytes, name: str) -> bool:
    return line.startswith(_link(name))
