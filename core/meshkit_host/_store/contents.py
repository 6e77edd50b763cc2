"""Attachments' contents: one file in the home for each, named by its SHA-256.

A content is on the disk before a row names it, and goes once none does. Two things settle the races
between hosts, and outlast a crash:

- Whoever is about to add a content, or to remove rows, first leaves a *note* that names it and
  the `records`, by their identity. A host collects only what is noted for its own records, so one
  that is started on the wrong ones removes nothing.
- They do so while the contents are `kept`, which shares a lock that `collect` needs alone. It is
  the home's lock and not the database's, since a frozen host loses that one and then carries on.

A branch needs neither: it copies rows, which stay until it has committed.
"""

import fcntl
import hashlib
import os
import secrets
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from meshkit_host._base.errors import StoreError
from meshkit_host._base.fibers import off_the_loop, pause
from meshkit_host._base.home import CONTENTS_FOLDER, CONTENTS_LOCK_FILE, flush

_DRAFT = "draft"
_LOCK_SECONDS = 15
_COMMIT_SECONDS = 600
"""How long after an upload its commit may still be made, though nobody has heard of that."""
_COLLECTED_AT_ONCE = 200


class Content(NamedTuple):
    """A content that has just been added. Its `note` is due once it has been `settle`d."""

    sha256: str
    size: int
    note: Path


class Unusable(Exception):
    """A content's file is missing, unreadable or changed. The message says which."""


def path_of(home: Path, sha256: str) -> Path:
    return home / CONTENTS_FOLDER / sha256


def check(home: Path, sha256: str) -> Path:
    """Return a content's file, or raise `Unusable`. This blocks."""
    try:
        with (path := path_of(home, sha256)).open("rb") as file:
            found = hashlib.file_digest(file, "sha256").hexdigest()
    except FileNotFoundError:
        raise Unusable("is missing") from None
    except OSError as exc:
        raise Unusable(f"can't be read ({exc.strerror})") from None
    if found != sha256:
        raise Unusable("is damaged")
    return path


@contextmanager
def kept(home: Path) -> Iterator[None]:
    """Keep every host from collecting, for a block."""
    give_up_at = time.monotonic() + _LOCK_SECONDS
    with _lock_file(home) as lock:
        while not _take(lock, fcntl.LOCK_SH):
            if time.monotonic() > give_up_at:
                raise StoreError(f"a host has locked {home / CONTENTS_LOCK_FILE}; see if it hangs")
            pause(0.02)
        yield


def add(home: Path, records: str, pieces: Iterable[bytes]) -> Content:
    """Put a content on the disk, while they are `kept`. This blocks.

    It replaces an earlier file of that content, which mends a damaged one.
    """
    digest, size = hashlib.sha256(), 0
    with _failing_as("store", home):
        draft = _new_note(home, records, _DRAFT)
        try:
            with draft.open("wb") as file:
                for piece in pieces:
                    digest.update(piece)
                    size += file.write(piece)
            flush(draft)
            sha256 = digest.hexdigest()
            note = _new_note(home, records, sha256, time.time() + _COMMIT_SECONDS)
            flush(note.parent)
            draft.replace(path_of(home, sha256))
        finally:
            draft.unlink(missing_ok=True)
        flush(home / CONTENTS_FOLDER)
    return Content(sha256, size, note)


def settle(added: Iterable[Content]) -> None:
    """Say that no row is still on its way for these, so that any without one may go."""
    for content in added:
        with suppress(OSError):  # Then it is due later.
            os.utime(content.note, (0, 0))


def let_go(home: Path, records: str, digests: Collection[str]) -> None:
    """Note contents whose rows are about to be removed, while they are `kept`. This blocks."""
    with _failing_as("remove", home):
        for sha256 in digests:
            _new_note(home, records, sha256)
        if digests:
            flush(_notes(home))


def collect(home: Path, records: str, in_use: Callable[[list[str]], Collection[str]]) -> None:
    """Remove some of the noted contents that aren't `in_use`, unless they are being `kept`."""
    with _failing_as("remove", home):
        if not off_the_loop(lambda: _due(home, records)):
            return
        with _lock_file(home) as lock:
            if _take(lock, fcntl.LOCK_EX):
                due = off_the_loop(lambda: _due(home, records))
                unused = due.keys() - in_use([*due]) - {_DRAFT}
                off_the_loop(lambda: _remove(home, unused, due.values()))


def _due(home: Path, records: str) -> dict[str, list[Path]]:
    """Return the notes of contents for which no row can be on its way, and drafts."""
    found: dict[str, list[Path]] = {}
    waiting = set()
    for note in _notes(home).glob(f"*.{records}-*"):
        found.setdefault(note.stem, []).append(note)
        with suppress(FileNotFoundError):
            if note.stat().st_mtime > time.time():
                waiting.add(note.stem)
    return {name: found[name] for name in [*found.keys() - waiting][:_COLLECTED_AT_ONCE]}


def _remove(home: Path, digests: Iterable[str], notes: Iterable[list[Path]]) -> None:
    for sha256 in digests:
        path_of(home, sha256).unlink(missing_ok=True)
    flush(home / CONTENTS_FOLDER)
    for note in (note for some in notes for note in some):
        note.unlink(missing_ok=True)


def _notes(home: Path) -> Path:
    return home / CONTENTS_FOLDER / "notes"


def _new_note(home: Path, records: str, name: str, due_at: float = 0) -> Path:
    """Make an empty file, whose time of modification says when it is due."""
    if not (folder := _notes(home)).exists():
        for level in (folder.parent, folder):
            level.mkdir(mode=0o700, exist_ok=True)
            flush(level.parent)
    (note := folder / f"{name}.{records}-{secrets.token_hex(8)}").touch(mode=0o600)
    os.utime(note, (due_at, due_at))
    return note


@contextmanager
def _lock_file(home: Path) -> Iterator[int]:
    try:
        lock = _open_as_owner(home / CONTENTS_LOCK_FILE)
    except OSError as exc:
        raise StoreError(
            f"can't lock {home / CONTENTS_LOCK_FILE}: {exc.strerror}; check its owner and its disk"
        ) from exc
    try:
        yield lock
    finally:
        fcntl.flock(lock, fcntl.LOCK_UN)  # A child that is being started has the descriptor too.
        os.close(lock)


def _open_as_owner(path: Path) -> int:
    """Open a file. A new one goes to its folder's owner, or root's backup would lock a host out."""
    try:
        file = os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600)
    except FileExistsError:
        return os.open(path, os.O_RDWR)
    with suppress(PermissionError):
        os.fchown(file, path.parent.stat().st_uid, -1)
    return file


def _take(lock: int, kind: int) -> bool:
    try:
        fcntl.flock(lock, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@contextmanager
def _failing_as(action: str, home: Path) -> Iterator[None]:
    try:
        yield
    except OSError as exc:
        raise StoreError(
            f"can't {action} attachments in {home / CONTENTS_FOLDER}: {exc.strerror}; "
            "check the folder and the free space on its disk"
        ) from exc
