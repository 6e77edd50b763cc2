"""The host's folder: the names in it, who holds it, and the operator's token."""

import fcntl
import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from meshkit import InvalidOption, LaunchError
from meshkit.wire import TOKEN_FILE

RECORDS_FILE = "records.db"
JOURNAL_FILE = "journal.db"
MOVED_FOLDER = "moved-to-postgresql"
LOCK_FILE = "host.lock"
KEY_FILE = "secrets.key"
RESTORING_FILE = "restore-unfinished"
CONTENTS_FOLDER = "attachments"
CONTENTS_LOCK_FILE = "attachments.lock"
RESERVE_FILE = "reserve"
MARKS_FOLDER = "merging"
REPOSITORY_LOCKS_FOLDER = "repository-locks"


@contextmanager
def hold(home: Path, *, shared: bool = False) -> Iterator[None]:
    """Keep other hosts out, or all but those that share it. It ends with the process at latest."""
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = os.open(home / LOCK_FILE, os.O_RDWR | os.O_CREAT, 0o600)
    except OSError as exc:
        raise LaunchError(f"can't use {home}: {exc.strerror}; set MONAD_HOME") from exc
    try:
        try:
            fcntl.flock(lock, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
        except BlockingIOError:
            raise LaunchError(
                f"another host is running on {home}; stop it, or set MONAD_HOME to another folder"
            ) from None
        yield
    finally:
        os.close(lock)


def identity(home: Path) -> str:
    """Return what names a held home alike on each machine that mounts it at this path."""
    return f"{(home / LOCK_FILE).stat().st_ino} {home.resolve()}"


def operator_token(home: Path, given: str | None) -> str:
    path = home / TOKEN_FILE
    if not (given or path.exists()):
        with suppress(FileExistsError):  # Another host that shares the home was quicker.
            write_private(path, secrets.token_urlsafe(32), replace=False)
    token = (given or path.read_text(encoding="utf-8-sig", errors="replace")).strip()
    if not re.fullmatch(r"[!-~]+", token):
        remedy = "set another in MESHKIT_TOKEN" if given else f"delete {path} to get a new one"
        raise InvalidOption(f"the operator's token must be one word of ASCII; {remedy}")
    return token


def write_private(path: Path, line: str, *, replace: bool = True) -> None:
    """Write a file that only its owner can read. Even a power cut leaves it whole or absent."""
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.new")
    try:
        draft.touch(mode=0o600)
        draft.write_text(f"{line}\n")
        flush(draft)
        (os.replace if replace else os.link)(draft, path)
    finally:
        draft.unlink(missing_ok=True)
    flush(path.parent)


def flush(path: Path) -> None:
    """Wait until a file's content, or a folder's list of names, is on the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
