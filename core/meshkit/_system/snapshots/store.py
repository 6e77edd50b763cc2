"""One folder's store on the disk. Everything here blocks.

HOME/snapshots/folders/KEY/   a bare repository, whose objects are all loose
    folder                    the path of the folder
    turns/NUMBER-ID           each turn that changed something, and each undo
    undoing                   the plan of an undo, until it is carried out
    open/ID                   each turn that runs, locked by its process
HOME/snapshots/groups/GROUP/KEY   an empty file for each folder that the group has worked in
"""

import fcntl
import hashlib
import json
import os
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self, TypeVar

import msgspec

from meshkit._base.errors import ChangesError
from meshkit._schema.tracking import TrackedTurn
from meshkit._system.sandbox.confined_git import ConfinedGit
from meshkit._system.untrusted_files import open_folder

T = TypeVar("T")

EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
_REPOSITORY = {
    "config": "[core]\nrepositoryformatversion = 0\nlooseCompression = 1\nprotectNTFS = false\n"
    "fsync = loose-object\nfsyncMethod = batch\n",
    # These outrank the folder's own attributes, so a file is kept byte for byte.
    "info/attributes": "* -text -filter -ident -working-tree-encoding !diff\n",
    "HEAD": "ref: refs/heads/none\n",
}


def stores_folder(home: Path) -> Path:
    return home / "snapshots" / "folders"


def groups_folder(home: Path) -> Path:
    return home / "snapshots" / "groups"


class Store:
    """Hold `locked` to change it. Its turns may be read at any time."""

    def __init__(self, home: Path, folder: Path) -> None:
        self.home = home
        self.folder = folder
        # A folder in the home moves with it, as when a backup is restored.
        self._name = os.fsencode(folder.relative_to(home) if home in folder.parents else folder)
        self.path = stores_folder(home) / hashlib.sha256(self._name).hexdigest()[:32]
        self.unfinished_undo = self.path / "undoing"

    @classmethod
    def with_key(cls, home: Path, key: str) -> Self | None:
        try:
            name = (stores_folder(home) / key / "folder").read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            return None
        return cls(home, home / os.fsdecode(name)) if name else None

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Have the store alone, and make it if it is missing. An `OSError` becomes ours."""
        try:
            lock = self._lock()
            try:
                if not (self.path / "HEAD").exists():
                    self._create()
                yield
            finally:
                os.close(lock)
        except OSError as exc:
            raise ChangesError(f"can't use {exc.filename or self.path}: {exc.strerror}") from exc

    def local(self, name: str) -> Path:
        """Return the path of a cache, which a copy of the store, as in a backup, won't trust."""
        return self.path / f"{name}-{self.path.stat().st_ino}"

    def git(self, *, index: str = "index") -> ConfinedGit:
        """Return git with the store alone in sight."""
        path = self.local(index)
        Path(f"{path}.lock").unlink(missing_ok=True)  # A git that was killed has left it.
        env = {"GIT_DIR": str(self.path), "GIT_INDEX_FILE": str(path)}
        return ConfinedGit(write=[self.path], cwd=self.path, env=env)

    def blob_path(self, blob: str) -> Path:
        return self.path / "objects" / blob[:2] / blob[2:]

    def read_blob(self, blob: str) -> bytes:
        try:
            return zlib.decompress(self.blob_path(blob).read_bytes()).partition(b"\0")[2]
        except zlib.error as exc:
            raise ChangesError(f"{self.blob_path(blob)} is damaged") from exc

    def write_blob(self, content: bytes) -> str:
        if not (path := self.blob_path(blob := blob_id(content))).exists():
            path.parent.mkdir(exist_ok=True)
            _write_durably(path, zlib.compress(_as_object(content), 1))
        return blob

    def turn_files(self) -> Sequence[Path]:
        """List the files of its turns, oldest first."""
        return [self.path / "turns" / name for name in names_in(self.path / "turns")]

    def turns(self, *, latest: int | None = None) -> list[TrackedTurn]:
        """Read its turns, oldest first."""
        files = self.turn_files()[-latest if latest else None :]
        return [turn for file in files if (turn := load(file, TrackedTurn))]

    def add_turn(self, turn: TrackedTurn) -> None:
        """Keep a turn, unless it was kept already before a crash."""
        names = names_in(self.path / "turns")
        if not any(name.endswith(turn.id) for name in names):
            number = int(names[-1].partition("-")[0]) + 1 if names else 1
            save(self.path / "turns" / f"{number:010}-{turn.id}", turn, durably=True)

    def _lock(self) -> int:
        while True:
            for folder in (self.home, self.home / "snapshots", self.path):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            # The store may be removed while this waits.
            with suppress(FileNotFoundError):
                lock = os.open(self.path / "lock", os.O_RDWR | os.O_CREAT, 0o600)
                fcntl.flock(lock, fcntl.LOCK_EX)
                with suppress(FileNotFoundError):
                    if os.path.samestat(os.fstat(lock), (self.path / "lock").stat()):
                        return lock
                os.close(lock)

    def _create(self) -> None:
        for name in ("objects", "refs", "info", "turns", "open"):
            (self.path / name).mkdir(exist_ok=True)
        (self.path / "folder").write_bytes(self._name)
        for name, text in _REPOSITORY.items():
            (self.path / name).write_text(text)


def blob_id(content: bytes) -> str:
    return hashlib.sha1(_as_object(content), usedforsecurity=False).hexdigest()


def names_in(folder: Path) -> list[str]:
    """List a folder of ours in order, without its drafts."""
    try:
        return sorted(name for name in os.listdir(folder) if not name.startswith("."))  # noqa: PTH208
    except FileNotFoundError:
        return []


def save(path: Path, value: object, *, durably: bool = False) -> None:
    """Replace a file with a value. A reader finds the old one or the new."""
    # Unlike msgspec's, this JSON can hold a file's name that isn't Unicode.
    content = json.dumps(msgspec.to_builtins(value)).encode()
    if durably:
        _write_durably(path, content)
    else:
        (draft := path.with_name(".draft")).write_bytes(content)
        draft.replace(path)


def load(path: Path, kind: type[T]) -> T | None:
    """Read what `save` wrote, unless it is gone, or a power cut has left it in part."""
    try:
        return msgspec.convert(json.loads(path.read_bytes()), kind)
    except (FileNotFoundError, ValueError):
        return None


def _as_object(content: bytes) -> bytes:
    return b"blob %d\0" % len(content) + content


def _write_durably(path: Path, content: bytes) -> None:
    with open_folder(path.parent.resolve(), as_runtime=False) as folder:
        folder.replace(path.name, content)
