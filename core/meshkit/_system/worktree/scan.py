"""Finding the files in a tree that would run code later."""

# ruff: noqa: PTH118, PTH120 - pathlib would triple the time that a scan takes.

import contextlib
import os
import stat
import time
from collections import deque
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
    files: dict[str, Watched] = field(default_factory=dict)
    folders: set[str] = field(default_factory=set)
    git_dirs: list[str] = field(default_factory=list)
    tops: list[str] = field(default_factory=list)
    """The folders that have a `.git`."""
    targets: set[tuple[str, str]] = field(default_factory=set)
    """The links among `files`, each with where it leads."""
    skipped: set[str] = field(default_factory=set)
    complete: bool = True


class _Listing(NamedTuple):
    stamp: tuple[int, int] | None
    folders: list[str]
    notable: frozenset[str]


def is_settled(status: os.stat_result) -> bool:
    """Whether any later change is sure to give the file another change time."""
    tick = _SECOND // 50 if status.st_ctime_ns % _SECOND else 2 * _SECOND
    return time.time_ns() - status.st_ctime_ns > tick


class Scanner:
    """Lists a folder again only if its change time has moved, which no agent can undo."""

    def __init__(self, names: tuple[str, ...]) -> None:
        self._exempt = [name[1:] for name in names if name.startswith("!")]
        self._names: dict[str, list[str]] = {}
        for name in names:
            if not name.startswith("!"):
                self._names.setdefault(name.partition("/")[0], []).append(name)
        self._notable = _GIT_MARKS.union(self._names)
        self._listings: dict[str, _Listing] = {}

    def scan(self, scope: Scope, files: Files) -> Scan:
        scan = Scan(skipped=set(scope.skipped).difference(scope.roots))
        queue = deque(scope.roots)  # By breadth, so that the limit cuts off the deepest.
        while queue and len(scan.folders) < MOST_FOLDERS:
            folder = queue.popleft()
            if folder in scan.folders or folder in scan.skipped:
                continue
            if (listing := self._list(folder, files)) is None:
                continue
            scan.folders.add(folder)
            if folder == scope.home:
                # Its dot-folders hold providers' state, which other programs write all the time.
                queue.extend(path for path in listing.folders if "/." not in path[len(folder) :])
                listing = listing._replace(notable=listing.notable & _GIT_MARKS)
                queue.append(f"{folder}/.git")
            else:
                queue.extend(listing.folders)
            if listing.notable and self._inspect(folder, listing, scan, files):
                scan.skipped.add(f"{folder}/objects")
        scan.complete = not queue
        for path in scope.paths:
            if roots := [root for root in scope.roots if is_within(path, [root])]:
                root = max(roots, key=len)
                self._collect(os.path.relpath(path, root), Watched("setting", root), scan, files)
        if len(self._listings) > 2 * len(scan.folders):
            self._listings = {folder: self._listings[folder] for folder in scan.folders}
        return scan

    def _list(self, folder: str, files: Files) -> _Listing | None:
        try:
            status = files.status(folder)
            if status is None or not stat.S_ISDIR(status.st_mode):
                return None
            stamp = status.st_ino, status.st_ctime_ns
            if (listing := self._listings.get(folder)) and listing.stamp == stamp:
                return listing
            settled = is_settled(status)
            entries = files.entries(folder)
        except PermissionError:
            return None  # It is another user's, so the agent can't write there either.
        self._listings[folder] = listing = _Listing(
            stamp if settled else None,
            [entry.path for entry in entries if entry.is_dir(follow_symlinks=False)],
            self._notable.intersection([entry.name for entry in entries]),
        )
        return listing

    def _inspect(self, folder: str, listing: _Listing, scan: Scan, files: Files) -> bool:
        """Note what the folder holds, and say whether it is a git directory."""
        found = listing.notable
        for first in found.intersection(self._names):
            for name in self._names[first]:
                self._collect(name, Watched("setting", folder), scan, files)
        if ".git" in found:
            scan.tops.append(folder)
            if (entry := os.path.join(folder, ".git")) not in listing.folders:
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
                if path in exempt or path in scan.skipped:
                    continue
                if (status := files.status(path)) is None:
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
