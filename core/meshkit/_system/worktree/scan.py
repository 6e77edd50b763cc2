"""Finding the files in a tree that would run code later."""

# ruff: noqa: PTH118, PTH120 - pathlib would triple the time that a scan takes.

import contextlib
import marshal
import os
import stat
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from meshkit._system.worktree.files import Files, is_within

MOST_FOLDERS = 200_000
Role = Literal["setting", "hook", "config", "pointer"]
_GIT_FILES: dict[str, Role] = {
    "hooks": "hook",
    "config": "config",
    "config.worktree": "config",
    "commondir": "pointer",
}
_GIT_MARKS = frozenset({".git", "HEAD", "objects", "refs", "commondir", "worktrees"})
_INSTALLS = frozenset({"node_modules", "site-packages"})
_NOTHING: frozenset[str] = frozenset()
_SECOND = 1_000_000_000


class Watched(NamedTuple):
    role: Role
    project: str
    """The folder whose setting it is, or the git directory."""


@dataclass(frozen=True)
class Scope:
    """What one runtime watches."""

    roots: tuple[str, ...]
    """Its roots, and the git directories that it can write."""
    names: tuple[str, ...]
    """Paths that are settings in any folder. `!` marks an exemption."""
    paths: tuple[str, ...] = ()
    """Other files and folders: those that an adapter, git's config or a link names."""
    skipped: tuple[str, ...] = ()
    """Folders that are no work tree, though they lie in a root."""
    home: str = ""


@dataclass
class Scan:
    roots: tuple[str, ...] = ()
    files: dict[str, Watched] = field(default_factory=dict)
    folders: set[str] = field(default_factory=set)
    git_dirs: list[str] = field(default_factory=list)
    tops: list[str] = field(default_factory=list)
    """The folders that have a `.git`."""
    targets: set[tuple[str, str]] = field(default_factory=set)
    """The links among `files`, each with where it leads."""
    skipped: set[str] = field(default_factory=set)
    complete: bool = True


_Entries = Callable[[str], Iterable[os.DirEntry[str]]]
_Listing = tuple[tuple[int, int] | None, tuple[str, ...], frozenset[str]]
"""A folder's stamp, the folders in it, and those of its entries' names that matter."""


def is_settled(status: os.stat_result) -> bool:
    """Whether any later change is sure to give the file another change time."""
    tick = _SECOND // 50 if status.st_ctime_ns % _SECOND else 2 * _SECOND
    return time.time_ns() - status.st_ctime_ns > tick


def _is_installed(folder: str, roots: Iterable[str]) -> bool:
    root = max((root for root in roots if is_within(folder, [root])), key=len)
    return not _INSTALLS.isdisjoint(folder[len(root) :].split("/"))


class Scanner:
    """Lists a folder again only if its change time has moved, which no agent can undo.

    `saved` is what an earlier one's `save` returned.
    """

    def __init__(self, names: tuple[str, ...], saved: bytes = b"") -> None:
        self._exempt = [name[1:] for name in names if name.startswith("!")]
        self._names: dict[str, list[str]] = {}
        for name in names:
            if not name.startswith("!"):
                self._names.setdefault(name.partition("/")[0], []).append(name)
        self._notable = _GIT_MARKS.union(self._names)
        self._listings: dict[str, _Listing] = {}
        self._has_news = False
        with contextlib.suppress(EOFError, ValueError, TypeError):
            notable, listings = marshal.loads(saved)
            if notable == self._notable:
                self._listings = listings

    def save(self) -> bytes | None:
        """What it has listed, for the next launch. None if it knows no more than it was given."""
        return marshal.dumps((self._notable, self._listings)) if self._has_news else None

    def scan(self, scope: Scope, files: Files) -> Scan:
        scan = Scan(scope.roots, skipped=set(scope.skipped).difference(scope.roots))
        seen, skipped = scan.folders, scan.skipped
        queue = deque(scope.roots)  # By breadth, so that the limit cuts off the deepest.
        # This loop runs for every folder, so it keeps to local names and few calls.
        while queue and len(seen) < MOST_FOLDERS:
            folder = queue.popleft()
            if folder in seen or folder in skipped or not (listing := self._list(folder, files)):
                continue
            seen.add(folder)
            _, below, notable = listing
            if folder == scope.home:
                # Its dot-folders hold providers' state, which other programs write all the time.
                queue.extend(path for path in below if "/." not in path[len(folder) :])
                queue.append(f"{folder}/.git")
                notable &= _GIT_MARKS
            else:
                queue.extend(below)
            if notable and self._inspect(folder, below, notable, scan, files):
                skipped.add(f"{folder}/objects")
        scan.complete = not queue
        self.add_paths(scan, scope, files)
        if len(self._listings) > 2 * len(seen):
            self._listings = {folder: self._listings[folder] for folder in seen}
        return scan

    def add_paths(self, scan: Scan, scope: Scope, files: Files) -> None:
        """Note the files at and below the scope's `paths`."""
        for path in scope.paths:
            if roots := [root for root in scope.roots if is_within(path, [root])]:
                root = max(roots, key=len)
                name = path[len(root) :].lstrip("/")
                self._collect(name, Watched("setting", root), scan, files)

    def _list(self, folder: str, files: Files) -> _Listing | None:
        try:
            return self._read(folder, os.lstat(folder), os.scandir)
        except OSError:
            # Denied again, it is another user's, so the agent can't write there either.
            with contextlib.suppress(PermissionError):
                if status := files.status(folder):
                    return self._read(folder, status, files.entries)
            return None

    def _read(self, folder: str, status: os.stat_result, entries: _Entries) -> _Listing | None:
        stamp = status.st_ino, status.st_ctime_ns
        if (listing := self._listings.get(folder)) and listing[0] == stamp:
            return listing
        if not stat.S_ISDIR(status.st_mode):
            return None
        settled, found = is_settled(status), list(entries(folder))
        below = tuple(entry.path for entry in found if entry.is_dir(follow_symlinks=False))
        names = [entry.name for entry in found]
        notable = self._notable.intersection(names) or _NOTHING
        self._listings[folder] = listing = stamp if settled else None, below, notable
        self._has_news = True
        return listing

    def _inspect(
        self, folder: str, below: Sequence[str], found: frozenset[str], scan: Scan, files: Files
    ) -> bool:
        """Note what the folder holds, and say whether it is a git directory."""
        # Packages ship their authors' settings, where nobody starts a provider.
        is_package = _is_installed(folder, scan.roots)
        for first in () if is_package else found.intersection(self._names):
            for name in self._names[first]:
                self._collect(name, Watched("setting", folder), scan, files)
        if ".git" in found:
            scan.tops.append(folder)
            if (entry := os.path.join(folder, ".git")) not in below:
                scan.files[entry] = Watched("pointer", folder)
        # The common directory of a linked worktree needs no HEAD of its own.
        stores = {"objects", "refs"} <= found and not found.isdisjoint({"HEAD", "worktrees"})
        if not (stores or {"HEAD", "commondir"} <= found):
            return False
        scan.git_dirs.append(folder)
        for name, role in _GIT_FILES.items():
            self._collect(name, Watched(role, folder), scan, files)
        return True

    def _collect(self, name: str, watched: Watched, scan: Scan, files: Files) -> None:
        """Note the files at and below `name`, or the link that stands on the way to it."""
        path, steps = watched.project, name.split("/")
        exempt = [os.path.join(path, other) for other in self._exempt]
        pending = [(os.path.join(path, steps[0]), steps[1:])]
        while pending:
            path, rest = pending.pop()
            with contextlib.suppress(PermissionError):
                if path in scan.skipped or (status := files.status(path)) is None:
                    continue
                # Through a link, the provider would later write wherever the agent chose.
                if path in exempt and not stat.S_ISLNK(status.st_mode):
                    continue
                if stat.S_ISDIR(status.st_mode):
                    below = rest[:1] or [entry.name for entry in files.entries(path)]
                    pending += [(f"{path}/{step}", rest[1:]) for step in below if step != ".git"]
                    continue
                if watched.role == "hook" and path.endswith(".sample"):
                    continue
                scan.files.setdefault(path, watched)
                if stat.S_ISLNK(status.st_mode):
                    target = os.path.join(os.path.dirname(path), os.fsdecode(files.read(path)))
                    scan.targets.add((path, os.path.normpath(os.path.join(target, *rest))))
