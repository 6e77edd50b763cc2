"""What the watched files held when they were last accepted, and what has been set aside.

There is one record for each user, by absolute path, so runtimes whose roots overlap agree on it.
"""

import contextlib
import fcntl
import hashlib
import json
import os
import sqlite3
import stat
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, NamedTuple

from meshkit._base.ids import now
from meshkit._system.process.scratch import scratch_home
from meshkit._system.sandbox.ledger import ledger_folder
from meshkit._system.worktree.config import Keys
from meshkit._system.worktree.files import Files
from meshkit._system.worktree.scan import Watched, is_settled

LARGEST_FILE = 256 * 1024 * 1024
_KEPT_SECONDS = 30 * 24 * 3600
_TABLES = """
    CREATE TABLE IF NOT EXISTS known (path BLOB PRIMARY KEY, role, project, mode, digest, stamp);
    CREATE TABLE IF NOT EXISTS heads (top BLOB PRIMARY KEY, head);
    CREATE TABLE IF NOT EXISTS visits (root BLOB PRIMARY KEY, at);
    CREATE TABLE IF NOT EXISTS listings (root BLOB PRIMARY KEY, saved);
    CREATE TABLE IF NOT EXISTS set_aside (
        id INTEGER PRIMARY KEY AUTOINCREMENT, batch, at, path, role, project, mode, digest, keys,
        left
    );
"""
_BELOW = "path > ? AND path < ?"


class Version(NamedTuple):
    mode: int
    digest: str
    """The content's SHA-256. For a file past `LARGEST_FILE`, which has no copy, its stamp."""


class Known(NamedTuple):
    watched: Watched
    version: Version
    stamp: str
    """While the file's status gives the same stamp, it needn't be read."""


@dataclass(frozen=True)
class SetAside:
    """One change that was taken out of a work tree."""

    id: int
    batch: str
    """Names what one check set aside."""
    at: str
    path: Path
    watched: Watched
    version: Version | None
    """None if the change was to remove the file, or to `keys`."""
    copy: Path | None
    """Where that version can be read."""
    keys: Keys | None
    """For git's config, the values that were taken out."""
    left: str | None
    """The digest of what took the file's place."""

    @property
    def digest(self) -> str | None:
        return self.version.digest if self.version else None


def record_folder() -> Path:
    """The folder of the record, which this makes. A user with no home gets a temporary one."""
    folder = ledger_folder().with_name("worktrees")
    try:
        (folder / "copies").mkdir(parents=True, exist_ok=True)
        folder.chmod(0o700)
    except OSError:
        if (temporary := scratch_home()) is None:
            raise
        (temporary / "worktrees/copies").mkdir(parents=True, exist_ok=True)
        return temporary / "worktrees"
    return folder.resolve()


@contextlib.contextmanager
def open_record(folder: Path) -> Iterator["Record"]:
    """Hold the record against every other thread and process."""
    lock = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with contextlib.closing(sqlite3.connect(folder / "record.db")) as database, database:
            database.executescript(f"BEGIN; {_TABLES} COMMIT;")
            yield Record(folder, database)
    finally:
        fcntl.flock(lock, fcntl.LOCK_UN)  # A fork may share the descriptor.
        os.close(lock)


class Record:
    def __init__(self, folder: Path, database: sqlite3.Connection) -> None:
        self.folder = folder
        self._database = database

    def known(self, roots: Iterable[str]) -> dict[str, Known]:
        query = f"SELECT * FROM known WHERE {_BELOW}"
        rows = (row for root in roots for row in self._database.execute(query, _range(root)))
        return {
            os.fsdecode(path): Known(Watched(role, os.fsdecode(project)), Version(*version), stamp)
            for path, role, project, *version, stamp in rows
        }

    def accept(self, path: str, known: Known | None) -> None:
        """Take this for what the file should hold. None means that there should be none."""
        if known is None:
            self._database.execute("DELETE FROM known WHERE path = ?", [os.fsencode(path)])
        else:
            (role, project), version, stamp = known
            row = os.fsencode(path), role, os.fsencode(project), *version, stamp
            self._database.execute("REPLACE INTO known VALUES (?, ?, ?, ?, ?, ?)", row)

    def read(self, path: str, watched: Watched, files: Files, before: Known | None) -> Known | None:
        """What the file holds now. A copy is kept of any content that is new."""
        if (status := files.status(path)) and before and before.stamp == _stamp(status):
            return before
        if (opened := files.open(path)) is None:
            return None
        content, status = opened
        stamp = _stamp(status) if is_settled(status) else ""
        with content:
            digest = self.keep(content) if status.st_size <= LARGEST_FILE else _stamp(status)
        return Known(watched, Version(status.st_mode, digest), stamp)

    def keep(self, content: BinaryIO) -> str:
        """Store a copy, and return its digest."""
        digest = hashlib.sha256()
        with tempfile.NamedTemporaryFile(dir=self.folder / "copies", delete=False) as draft:
            while draft.tell() <= LARGEST_FILE and (piece := content.read(1 << 16)):
                digest.update(piece)
                draft.write(piece)
        if (copy := self.copy(digest.hexdigest())).exists():
            Path(draft.name).unlink()
        else:
            Path(draft.name).rename(copy)
        return copy.name

    def copy(self, digest: str) -> Path:
        return self.folder / "copies" / digest

    def content(self, version: Version | None) -> bytes:
        return self.copy(version.digest).read_bytes() if version else b""

    def put(self, path: str, watched: Watched, version: Version | None, files: Files) -> None:
        """Write a kept version to the tree, or remove the file, and accept that."""
        status = files.status(path)
        if version is None:
            in_git_dir = watched.role != "setting"
            files.remove(path, up_to=str(Path(path).parent) if in_git_dir else watched.project)
        elif watched.role == "config" and status and _are_plain(status.st_mode, version.mode):
            files.overwrite(path, self.content(version))
            version = version._replace(mode=status.st_mode)
        else:
            with self.copy(version.digest).open("rb") as content:
                files.write(path, content, version.mode)
        self.accept(path, version and Known(watched, version, ""))

    def head(self, top: str) -> str | None:
        """The commit that a work tree was at when it was last checked."""
        rows = self._database.execute("SELECT head FROM heads WHERE top = ?", [os.fsencode(top)])
        return next((head for (head,) in rows), None)

    def set_head(self, top: str, head: str | None) -> None:
        if head != self.head(top):
            self._database.execute("REPLACE INTO heads VALUES (?, ?)", [os.fsencode(top), head])

    def set_aside(
        self,
        batch: str,
        path: str,
        watched: Watched,
        version: Version | None,
        keys: Keys | None,
        left: Version | None,
    ) -> None:
        """Note a change that is about to be undone. `commit` comes between."""
        if version:
            with self.copy(version.digest).open("rb") as copy:
                os.fsync(copy.fileno())
        place = os.fsencode(path), watched.role, os.fsencode(watched.project)
        change = *(version or (None, None)), json.dumps(keys), left and left.digest
        insert = "INSERT INTO set_aside VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
        self._database.execute(insert, (batch, now(), *place, *change))

    def all_set_aside(self) -> list[SetAside]:
        """Oldest first."""
        rows = self._database.execute("SELECT * FROM set_aside ORDER BY id")
        return [
            SetAside(
                id=number,
                batch=batch,
                at=at,
                path=Path(os.fsdecode(path)),
                watched=Watched(role, os.fsdecode(project)),
                version=Version(mode, digest) if digest else None,
                copy=self.copy(digest) if digest else None,
                keys=json.loads(keys),
                left=left,
            )
            for number, batch, at, path, role, project, mode, digest, keys, left in rows
        ]

    def forget(self, item: SetAside) -> None:
        self._database.execute("DELETE FROM set_aside WHERE id = ?", [item.id])

    def is_empty(self) -> bool:
        query = "SELECT 1 FROM visits UNION ALL SELECT 1 FROM set_aside"
        return self._database.execute(query).fetchone() is None

    def commit(self) -> None:
        self._database.commit()

    def visit(self, roots: Iterable[str]) -> None:
        rows = [(os.fsencode(root), time.time()) for root in roots]
        self._database.executemany("REPLACE INTO visits VALUES (?, ?)", rows)

    def listings(self, root: str) -> bytes:
        """What the last runtime in this folder knew of the folders in its roots."""
        query = "SELECT saved FROM listings WHERE root = ?"
        return next((saved for (saved,) in self._database.execute(query, [os.fsencode(root)])), b"")

    def set_listings(self, root: str, saved: bytes) -> None:
        self._database.execute("REPLACE INTO listings VALUES (?, ?)", [os.fsencode(root), saved])

    def prune(self, in_use: Callable[[str], bool]) -> None:
        """Drop the copies of earlier versions, and of roots that are gone or long unused."""
        run = self._database.execute
        for root, at in run("SELECT * FROM visits").fetchall():
            stale = at < time.time() - _KEPT_SECONDS or not Path(os.fsdecode(root)).exists()
            if stale and not in_use(os.fsdecode(root)):
                start, end = _range(os.fsdecode(root))
                run(f"DELETE FROM known WHERE {_BELOW}", (start, end))
                run("DELETE FROM heads WHERE top = ? OR top > ? AND top < ?", (root, start, end))
                run("DELETE FROM listings WHERE root = ?", [root])
                run("DELETE FROM visits WHERE root = ?", [root])
        self.commit()
        used = {
            row[0] for row in run("SELECT digest FROM known UNION SELECT digest FROM set_aside")
        }
        for copy in (self.folder / "copies").iterdir():
            if copy.name not in used:
                copy.unlink()


def _range(root: str) -> tuple[bytes, bytes]:
    """The bounds of the paths below a folder. "0" is the character after "/"."""
    prefix = os.fsencode(root.rstrip("/"))
    return prefix + b"/", prefix + b"0"


def _are_plain(*modes: int) -> bool:
    return all(map(stat.S_ISREG, modes))


def _stamp(status: os.stat_result) -> str:
    return f"{status.st_ino}-{status.st_ctime_ns}-{status.st_size}"
