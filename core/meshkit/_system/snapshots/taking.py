"""Taking a snapshot: bringing the store's index up to date with the folder.

`git add` would look into nested repositories, with their config. So paths are listed with `status`,
judged here, and fed to `update-index`.
"""

import bisect
import hashlib
import os
import stat
import time
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import msgspec

from meshkit._base.errors import ChangesError, GitFailed
from meshkit._system.snapshots.repository import Repository
from meshkit._system.snapshots.store import EMPTY_TREE, Store, load, save

MAX_FILE_BYTES = 100 * 2**20
MAX_FILES = 500_000
MAX_NEW_BYTES = 2 * 2**30
_SMALL_FOLDER = 500
_ATTEMPTS = 3
_LISTING_TIMEOUT = 60
_BLOCK = 4096
_DOORSTOP = ".meshkit-doorstop"
_STATUS = ("status", "--porcelain", "-z", "-uall", "--ignored=matching", "--no-renames")


class Snapshot(msgspec.Struct, frozen=True):
    """A folder at one moment: git's tree of it, and what that tree doesn't say."""

    tree: str = EMPTY_TREE
    ignored: dict[str, int] = {}
    """The inode of each ignored file and folder."""
    left_out: dict[str, int] = {}
    """The time of the last change to each file that is too large, or unreadable."""
    private: set[str] = set()
    """The files that only their owner can read."""


class Latest(msgspec.Struct):
    """What one snapshot leaves for the next."""

    snapshot: Snapshot = Snapshot()
    fingerprint: str | None = None
    rules_changed: bool = False
    growth: int = 0
    """About how many bytes were written since the store was last pruned."""


def latest_in(store: Store) -> Latest:
    return load(store.local("latest"), Latest) or Latest()


def take_snapshot(store: Store, hidden: Sequence[str], *, between_turns: bool = False) -> Snapshot:
    """Snapshot the folder, but for these paths in it.

    A file that comes to be ignored stays until a snapshot `between_turns`, or a turn could hide
    an overwrite by ignoring the file.
    """
    latest, repository = latest_in(store), Repository(store.folder, store.home)
    rules = repository.outer_rules()
    entries = _entries_of_small(store.folder, hidden)
    if entries == {} and latest.snapshot == Snapshot():
        return latest.snapshot
    fingerprint = _fingerprint(entries, repository, rules, hidden)
    settling = between_turns and latest.rules_changed
    if fingerprint and fingerprint == latest.fingerprint and not settling:
        return latest.snapshot
    if not (excludes := store.path / "info/exclude").exists() or excludes.read_bytes() != rules:
        excludes.write_bytes(rules)
        latest.rules_changed = True
    for attempts_left in reversed(range(_ATTEMPTS)):
        try:
            latest.snapshot = _Taking(store, repository, hidden, latest).run(between_turns)
            break
        except GitFailed as exc:  # As it does when a file changes while it is being read.
            if exc.exit_code is None:
                raise
            if not attempts_left:
                store.local("index").unlink(missing_ok=True)  # Lest a damaged one fail for ever.
                raise
    latest.fingerprint = fingerprint
    save(store.local("latest"), latest)
    return latest.snapshot


def lineage(path: str) -> Iterator[str]:
    """Yield a relative path, and then each folder that it lies in."""
    while path:
        yield path
        path = path.rpartition("/")[0]


def is_within(path: str, others: Container[str]) -> bool:
    return any(step in others for step in lineage(path))


class _Taking:
    def __init__(
        self, store: Store, repository: Repository, hidden: Sequence[str], latest: Latest
    ) -> None:
        self._folder = folder = store.folder
        self._own = own = store.git()
        self._git = replace(
            own,
            read=[folder],
            hidden=[folder / path for path in hidden],
            cwd=folder,
            env={**own.env, "GIT_WORK_TREE": str(folder)},
        )
        self._repository = repository
        self._hidden = hidden
        self._latest = latest

    def run(self, between_turns: bool) -> Snapshot:
        latest = self._latest
        states, count = self._list()
        if any(path.endswith(".gitignore") and state != "!!" for path, state in states.items()):
            latest.rules_changed = True
        if between_turns and latest.rules_changed:
            if self._drop_ignored():
                states, count = self._list()
            latest.rules_changed = False
        ignored = [path for path, state in states.items() if state == "!!"]
        changed = {path: state for path, state in states.items() if state != "!!"}
        changed |= dict.fromkeys(self._tracked_among(ignored), "??")
        files, left_out = self._sort_out(changed, count)
        self._remove([path for path in changed.keys() - files.keys() if changed[path] != "??"])
        if files:
            adding = ("update-index", "--add", "--remove", "--replace", "-z", "--stdin")
            replace(self._git, timeout=None).run(*adding, given=_joined(sorted(files)))
        if changed and latest.snapshot.tree != EMPTY_TREE:
            latest.growth += sum(file.st_size + 4 * _BLOCK for file in files.values())
        private = {path for path, file in files.items() if not file.st_mode & 0o077}
        return Snapshot(
            tree=self._own.run("write-tree").decode().strip(),
            ignored={path: found.st_ino for path in ignored if (found := self._status(path))},
            left_out={path: file.st_mtime_ns for path, file in left_out.items()},
            private=latest.snapshot.private.difference(changed) | private,
        )

    def _list(self) -> tuple[dict[str, str], int]:
        """Return git's two letters for each path that isn't as in the index, and count all."""
        opened: set[str] = set()
        while True:
            output = replace(self._git, timeout=_LISTING_TIMEOUT).run(*_STATUS)
            entries = os.fsdecode(output).split("\0")[:-1]
            states = {entry[3:].rstrip("/"): entry[:2] for entry in entries if entry[1] != " "}
            states = {p: state for p, state in states.items() if not is_within(p, self._hidden)}
            # git won't list a nested repository, or a folder in a file's place, until the index
            # has something in it. The doorstop is then listed as deleted, and removed again.
            closed = {entry[3:-1] for entry in entries if entry[0] == "?" and entry[-1] == "/"}
            closed |= {p for p, state in states.items() if state[0] == "A" and self._is_folder(p)}
            if not (closed := closed.intersection(states) - opened):
                return states, len(entries)
            opened |= closed
            self._edit_index(f"100644 {EMPTY_TREE}\t{path}/{_DOORSTOP}" for path in closed)

    def _drop_ignored(self) -> bool:
        listed = self._git.run("ls-files", "-z", "--cached", "--ignored", "--exclude-standard")
        self._remove(paths := os.fsdecode(listed).split("\0")[:-1])
        return bool(paths)

    def _tracked_among(self, ignored: Sequence[str]) -> Iterator[str]:
        """Yield the files that match an ignore rule, but that the user's git tracks anyway."""
        tracked = self._repository.tracked(self._own) if ignored else []
        for path in ignored:
            # "0" is the character after "/".
            first, end = bisect.bisect_left(tracked, path), bisect.bisect_left(tracked, f"{path}0")
            for found in tracked[first:end]:
                parent = (self._folder / found).parent
                if is_within(found, [path]) and os.path.realpath(parent) == str(parent):
                    yield found

    def _sort_out(
        self, changed: dict[str, str], count: int
    ) -> tuple[dict[str, os.stat_result], dict[str, os.stat_result]]:
        """Return the files and links to keep, and those that can't be kept."""
        files: dict[str, os.stat_result] = {}
        left_out: dict[str, os.stat_result] = {}
        for path, state in changed.items():
            found = self._status(path) if state != "AD" else None
            if found and stat.S_ISLNK(found.st_mode):
                files[path] = found
            elif found and stat.S_ISREG(found.st_mode):
                fits = found.st_size <= MAX_FILE_BYTES and os.access(self._at(path), os.R_OK)
                (files if fits else left_out)[path] = found
        if count > MAX_FILES or sum(file.st_size for file in files.values()) > MAX_NEW_BYTES:
            if self._latest.snapshot.tree == EMPTY_TREE:
                raise ChangesError(
                    f"it is too large, with over {MAX_FILES:,} files or {MAX_NEW_BYTES / 2**30:g} "
                    "GiB; name what needn't be tracked in a .gitignore"
                )
            left_out |= {path: files.pop(path) for path in list(files) if changed[path] == "??"}
        return files, left_out

    def _remove(self, paths: Sequence[str]) -> None:
        if paths:
            self._edit_index(f"0 {EMPTY_TREE}\t{path}" for path in paths)

    def _edit_index(self, entries: Iterable[str]) -> None:
        self._own.run("update-index", "-z", "--index-info", given=_joined(entries))

    def _at(self, path: str) -> str:
        return f"{self._folder}/{path}"

    def _status(self, path: str) -> os.stat_result | None:
        with suppress(OSError):
            return os.lstat(self._at(path))
        return None

    def _is_folder(self, path: str) -> bool:
        found = self._status(path)
        real = found is not None and stat.S_ISDIR(found.st_mode)
        return real and os.path.realpath(self._at(path)) == self._at(path)


def _joined(entries: Iterable[str]) -> bytes:
    return os.fsencode("".join(f"{entry}\0" for entry in entries))


def _entries_of_small(folder: Path, hidden: Container[str]) -> dict[str, os.stat_result] | None:
    """Return the status of each file in a folder, if that is quicker than starting git."""
    files, waiting, seen = {}, [""], 0
    try:
        while waiting:
            with os.scandir(folder / (prefix := waiting.pop())) as entries:
                for entry in entries:
                    if (seen := seen + 1) > _SMALL_FOLDER:
                        return None
                    if entry.name == ".git" or (path := prefix + entry.name) in hidden:
                        continue
                    if entry.is_dir(follow_symlinks=False):
                        waiting.append(f"{path}/")
                    else:
                        files[path] = entry.stat(follow_symlinks=False)
    except OSError:
        return None
    return files


def _fingerprint(
    entries: dict[str, os.stat_result] | None, repository: Repository, *settings: object
) -> str | None:
    """Return what changes whenever a snapshot would, or None if that can't be known cheaply."""
    if entries is None:
        return None
    if repository.index:
        with suppress(OSError):
            entries = {**entries, ".git": repository.index.stat()}
    # A second write within one tick of the file system's clock would leave the same times.
    newest = max((found.st_ctime_ns for found in entries.values()), default=0)
    if time.time_ns() - newest < (50_000_000 if newest % 10**9 else 2 * 10**9):
        return None
    facts = [(path, found.st_ino, found.st_ctime_ns) for path, found in entries.items()]
    return hashlib.sha256(ascii((facts, settings)).encode()).hexdigest()
