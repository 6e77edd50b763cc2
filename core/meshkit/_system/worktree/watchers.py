"""What the record knows of each runtime. Read and write it only while holding the record."""

import dataclasses
import fcntl
import itertools
import json
import os
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from meshkit._schema.parts import Notice
from meshkit._system.process.leftovers import remove_tree
from meshkit._system.worktree.files import is_within, overlaps
from meshkit._system.worktree.scan import Scope


@dataclass
class Commits:
    """What a runtime has seen of its repositories. Any of them may have any of the commits."""

    trusted: set[str] = field(default_factory=set)
    """What the refs pointed at when it was launched."""
    seen: set[str] = field(default_factory=set)
    """Those, and what they have pointed at since. Changes in these have been reported."""
    stamps: dict[str, str] = field(default_factory=dict)
    """For each work tree, the stamp of its refs when they were last read."""
    shelved: dict[str, list[str]] = field(default_factory=dict)
    """For each file, the accepted versions that git has replaced."""


@dataclass
class Watcher:
    """A runtime's entry. The runtime locks `folder` for as long as it lives."""

    folder: Path
    scope: Scope
    tops: list[str]
    """The work trees that its roots belong to, which may begin above them."""
    configs: list[str]
    """The config files of which it has a private copy."""
    sealed: dict[str, int]
    """The inodes of the folders that it has read-only."""
    working: bool = False
    """Whether a turn is open, which makes a change in its roots the agent's."""
    approved: list[str] = field(default_factory=list)
    """The files that a person let it edit in this turn."""

    @cached_property
    def commits(self) -> Commits:
        try:
            trusted, seen, *rest = json.loads((self.folder / "commits.json").read_bytes())
        except (FileNotFoundError, ValueError):
            return Commits()
        return Commits(set(trusted), set(seen), *rest)

    def save(self) -> None:
        entry = dataclasses.asdict(self)
        del entry["folder"]
        self._write("watcher.json", entry)

    def save_commits(self) -> None:
        commits = self.commits
        sets = list(commits.trusted), list(commits.seen)
        self._write("commits.json", [*sets, commits.stamps, commits.shelved])

    def reload_commits(self) -> None:
        vars(self).pop("commits", None)

    def overlaps(self, roots: tuple[str, ...]) -> bool:
        return any(overlaps(own, roots) for own in self.scope.roots)

    def may_have_written(self, path: str) -> bool:
        if not (self.working and is_within(path, self.scope.roots)):
            return False
        return not any(
            is_within(path, [folder]) and inode_of(folder) == inode
            for folder, inode in self.sealed.items()
        )

    def is_alive(self) -> bool:
        lock = os.open(self.folder, os.O_RDONLY)
        try:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        finally:
            os.close(lock)
        return False

    def tell(self, notices: list[Notice]) -> None:
        """Leave notices for the runtime, which may be another process's."""
        if notices:
            with (self.folder / "notices").open("a") as file:
                file.writelines(f"{json.dumps([n.text, n.severity])}\n" for n in notices)

    def take_notices(self) -> list[Notice]:
        if not (file := self.folder / "notices").exists():
            return []
        lines = dict.fromkeys(file.read_text().splitlines())
        file.unlink()
        return [Notice(text, severity=severity) for text, severity in map(json.loads, lines)]

    def remove(self) -> None:
        (self.folder / "watcher.json").unlink(missing_ok=True)
        remove_tree(str(self.folder))

    def _write(self, name: str, value: object) -> None:
        draft = self.folder / "draft"
        draft.write_text(json.dumps(value))
        draft.replace(self.folder / name)


Watchers = Callable[[], list[Watcher]]
"""Reads entries when they are needed. Most checks find no change, and need none."""


def all_watchers(record_folder: Path, but: Collection[str] = ()) -> list[Watcher]:
    """Every runtime that is running, or that died before its last check, but in these folders."""
    watchers: list[Watcher] = []
    if but and _are_all_runs(record_folder, but):
        return watchers
    for folder in map(Path, sorted(_run_folders(record_folder).difference(but))):
        try:
            entry: dict[str, Any] = json.loads((folder / "watcher.json").read_bytes())
        except (FileNotFoundError, ValueError):
            remove_tree(str(folder))  # It died while it was making or removing its entry.
            continue
        scope = {k: tuple(v) if isinstance(v, list) else v for k, v in entry.pop("scope").items()}
        watchers.append(Watcher(folder, Scope(**scope), **entry))  # type: ignore[arg-type]
    return watchers


def make_run_folder(record_folder: Path) -> Path:
    """Make a runtime's folder."""
    taken = _run_folders(record_folder)
    names = (f"{record_folder}/runs/{number}" for number in itertools.count())
    folder = Path(next(name for name in names if name not in taken))
    folder.mkdir(parents=True)
    return folder


def _are_all_runs(record_folder: Path, folders: Collection[str]) -> bool:
    """Whether there are surely no others. Beside a busy thread, a long listing is slow."""
    runs = f"{record_folder}/runs/"
    count = sum(folder.startswith(runs) for folder in [*folders])
    # A folder has two links and one for each folder in it. Some file systems always say one.
    return count > 0 and Path(runs).stat().st_nlink == count + 2


def _run_folders(record_folder: Path) -> set[str]:
    try:
        with os.scandir(record_folder / "runs") as entries:
            return {entry.path for entry in entries}
    except FileNotFoundError:
        return set()


def inode_of(folder: str) -> int | None:
    try:
        return os.lstat(folder).st_ino
    except OSError:
        return None
