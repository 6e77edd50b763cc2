"""One runtime's part in the record, from its launch to its exit. Everything here blocks."""

from __future__ import annotations

import contextlib
import dataclasses
import fcntl
import functools
import itertools
import os
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from meshkit._schema.parts import Notice
from meshkit._system.process.leftovers import release_placeholders
from meshkit._system.sandbox import find_places
from meshkit._system.sandbox.git import Git, git_dirs_of, named_paths
from meshkit._system.sandbox.places import absolute
from meshkit._system.worktree.check import Check
from meshkit._system.worktree.files import Files, is_within, overlaps
from meshkit._system.worktree.findings import Findings
from meshkit._system.worktree.names import installed_names
from meshkit._system.worktree.private_config import make_copies, merge_back
from meshkit._system.worktree.record import Record, open_record, record_folder
from meshkit._system.worktree.scan import MOST_FOLDERS, Scan, Scanner, Scope
from meshkit._system.worktree.watchers import (
    Watcher,
    Watchers,
    all_watchers,
    inode_of,
    make_run_folder,
)

if TYPE_CHECKING:
    from meshkit._schema.launch import Launch

_MOST_LINKS = 8
_held: dict[str, Watch] = {}
"""The folders of this process's own runtimes, which it needn't ask whether they are alive."""
_exits = itertools.count()


class Watch:
    def __init__(self, launch: Launch) -> None:
        self._folder = record_folder()
        self._launch = launch = launch.model_copy(update={"hidden": (*launch.hidden, self._folder)})
        places = find_places(launch)
        scope = Scope(
            roots=tuple(dict.fromkeys(map(str, (*places.roots, *places.git_dirs)))),
            names=installed_names(),
            skipped=tuple(map(str, (*places.state, *places.hidden, "/dev", "/proc", "/sys"))),
            home=os.path.realpath(launch.home),
        )
        hooks = (str(path) for path in places.protected if path.name == "hooks")
        configs = (config for found in places.repositories for config in found.configs)
        self.watcher = Watcher(
            Path(),  # `open` gives it a folder.
            scope,
            tops=[str(found.top) for found in places.repositories],
            configs=[p for p in dict.fromkeys(map(str, configs)) if is_within(p, scope.roots)],
            sealed={folder: inode for folder in hooks if (inode := inode_of(folder))},
        )
        # As the adapter spells them too, or a link on the way could be replaced unseen.
        spelt = (Path(os.path.normpath(absolute(launch, path))) for path in launch.protected)
        self._protected = set(map(str, (*places.checked, *filter(places.is_work_file, spelt))))
        self.sealed = list(map(str, places.sealed))
        """What must stay read-only in the provider's state."""
        self._git = Git(scope.roots)
        self._scanners: dict[tuple[str, ...], Scanner] = {}
        self._named: tuple[object, set[str]] = None, set()
        self._lock: int | None = None
        self._is_recorded = self._said_incomplete = False

    def open(self) -> tuple[Launch, list[Notice]]:
        """Record the trees. Returns the launch with the folders that the private config needs."""
        watcher, launch = self.watcher, self._launch
        self._remove_old_placeholders()
        with open_record(self._folder) as record:
            names, cwd = watcher.scope.names, str(launch.cwd)
            self._scanners[names] = Scanner(names, record.listings(cwd))
            everyone = self._entries()
            others = self._sharing(everyone)
            watcher.folder = make_run_folder(self._folder)
            self._lock = os.open(watcher.folder, os.O_RDONLY)
            fcntl.flock(self._lock, fcntl.LOCK_EX)
            _held[str(watcher.folder)] = self
            copies, links = make_copies(watcher)
            judged = self._judge(record, others, everyone)
            for other, alive in others:
                if not alive:
                    self._merge_back(record, other)
                    watcher.tell(other.take_notices())
                    other.remove()
            self._record_trees(record, judged, [other for other, alive in others if alive])
            self._merge_back(record, watcher)
            watcher.save()
            self._is_recorded = True
            notices = watcher.take_notices()
        if watcher.configs:
            shown = {"state": (*launch.state, copies), "visible": (*launch.visible, links)}
            launch = launch.model_copy(update=shown)
        return launch, notices

    def check(
        self, *, then_working: bool, was_working: bool = False, keep: Collection[str] = ()
    ) -> list[Notice]:
        """Compare the trees with the record. `keep` holds the paths of approved edits."""
        with open_record(self._folder) as record:
            self.watcher.working |= was_working
            self._check_own(record, keep)
            self.watcher.working, self.watcher.approved = then_working, []
            self.watcher.save()
            return self.watcher.take_notices()

    def approve(self, paths: Collection[str]) -> None:
        with open_record(self._folder):
            self.watcher.approved += paths
            self.watcher.save()

    def tell(self, notices: list[Notice]) -> None:
        """Keep notices for the next check to return."""
        if notices:
            with open_record(self._folder):
                self.watcher.tell(notices)

    def close(self, *, was_working: bool, keep: Collection[str]) -> list[Notice]:
        """Check for the last time, and leave. If that fails, the next launch does it."""
        if self._lock is None:
            return []
        try:
            with open_record(self._folder) as record:
                self._let_go()  # Before another runtime can take its folder's name.
                if not self._is_recorded:
                    return []
                self.watcher.working |= was_working
                self._check_own(record, keep)
                notices = self.watcher.take_notices()
                scope = self.watcher.scope
                listings = self._scanners[scope.names].save()
                if listings and listings != record.listings(scope.roots[0]):
                    record.set_listings(scope.roots[0], listings)
                self.watcher.remove()
                if next(_exits) % (len(_held) + 1) == 0:  # It looks at the roots of them all.
                    running = functools.cache(lambda: all_watchers(self._folder))
                    record.prune(lambda root: any(other.overlaps((root,)) for other in running()))
                return notices
        finally:
            self._let_go()
            fcntl.flock(self._lock, fcntl.LOCK_UN)  # A fork may share the descriptor.
            os.close(self._lock)

    def _let_go(self) -> None:
        if _held.get(name := str(self.watcher.folder)) is self:
            del _held[name]

    def _remove_old_placeholders(self) -> None:
        """An earlier release put them among a tree's files, where a power cut leaves them."""
        scope = self.watcher.scope
        paths = [*self._protected, *(f"{r}/{name}" for r in scope.roots for name in scope.names)]
        for folder in {*scope.roots, *(path.rpartition("/")[0] for path in paths)}:
            if is_within(folder, scope.roots):
                with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
                    handle = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
                    stack.callback(os.close, handle)
                    release_placeholders(handle)

    def _entries(self, but: Collection[str] = ()) -> list[Watcher]:
        """The other runtimes. A dead one whose trees are all gone is removed."""
        found, roots = [], self.watcher.scope.roots
        for other in all_watchers(self._folder, but):
            if other.folder == self.watcher.folder:
                continue
            has_trees = other.overlaps(roots) or any(map(os.path.exists, other.scope.roots))
            if has_trees or other.is_alive():
                found.append(other)
            else:
                other.remove()
        return found

    def _sharing(self, others: list[Watcher]) -> list[tuple[Watcher, bool]]:
        """Those that share any of the trees, and whether each is alive."""
        sharing = (other for other in others if other.overlaps(self.watcher.scope.roots))
        return [(other, str(other.folder) in _held or other.is_alive()) for other in sharing]

    def _judge(
        self, record: Record, others: list[tuple[Watcher, bool]], everyone: list[Watcher]
    ) -> set[str]:
        """Check what others watch as they would, so that none of it is taken on trust.

        Returns the files. One whole check stands for all living runtimes that share the same part.
        """
        judged: set[str] = set()
        covered: set[Scope] = set()
        for other, alive in others:
            shared = _shared_part(other.scope, self.watcher.scope.roots)
            if not (alive and shared in covered):
                scan = self._check(record, other, lambda: everyone)
                judged |= scan.files.keys()
                if scan.complete:
                    covered.add(shared)
        return judged

    def _check_own(self, record: Record, keep: Collection[str]) -> None:
        watcher = self.watcher
        watcher.approved += keep
        watcher.reload_commits()  # Another runtime may have checked in its name.
        scan = self._check(record, watcher, functools.cache(lambda: [watcher, *self._entries()]))
        self._merge_back(record, watcher)
        for other, alive in self._sharing(self._entries(but=_held)):
            # Or all that changes from now on would be put down to its last turn.
            if not alive and other.working and set(other.scope.roots) <= set(watcher.scope.roots):
                other.working = False
                other.save()
        with Files(watcher.scope.roots) as files:
            self._widen(record, files, scan)

    def _check(self, record: Record, watcher: Watcher, watchers: Watchers) -> Scan:
        with Files(watcher.scope.roots) as files:
            scan = self._scan(watcher.scope, files)
            if hooks := self._inherited_hooks(record, files, watcher, scan):
                paths = tuple(sorted({*watcher.scope.paths, *hooks}))
                watcher.scope = dataclasses.replace(watcher.scope, paths=paths)
                scan = self._scan(watcher.scope, files)
            check = Check(record, files, Git(watcher.scope.roots), watcher, watchers)
            try:
                check.run(scan)
            finally:
                self._announce(check.findings, watchers)
        return scan

    def _inherited_hooks(
        self, record: Record, files: Files, watcher: Watcher, scan: Scan
    ) -> set[str]:
        """What accepted config files name in new work trees, such as a linked worktree's hooks."""
        new = set(scan.tops) - watcher.commits.stamps.keys()
        known = record.known(watcher.scope.roots) if new else {}

        def is_accepted(config: Path) -> bool:
            if not (watched := scan.files.get(path := str(config))):
                return True
            before = known.get(path)
            now = record.read(path, watched, files, before)
            return bool(before and now and before.version == now.version)

        return self._named_by_git(new, is_accepted)

    def _merge_back(self, record: Record, watcher: Watcher) -> None:
        findings = Findings()
        merge_back(watcher, record, self._git, findings)
        self._announce(findings, list)

    def _announce(self, findings: Findings, watchers: Watchers) -> None:
        """Tell this runtime, and each other that may have made the changes."""
        if paths := findings.paths:
            suspects = [w for w in watchers() if any(map(w.may_have_written, paths))]
            for watcher in (self.watcher, *suspects):
                if watcher is self.watcher or watcher.is_alive():
                    watcher.tell(findings.notices(watcher.scope.roots[0]))

    def _scan(self, scope: Scope, files: Files) -> Scan:
        if scope.names not in self._scanners:
            self._scanners[scope.names] = Scanner(scope.names)
        scan = self._scanners[scope.names].scan(scope, files)
        if not scan.complete and not self._said_incomplete:
            self._said_incomplete = True
            text = (
                f"The roots hold over {MOST_FOLDERS:,} folders, and the deepest aren't checked for "
                "planted settings and hooks. Grant smaller roots"
            )
            self.watcher.tell([Notice(text, severity="warning")])
        return scan

    def _record_trees(self, record: Record, judged: set[str], running: list[Watcher]) -> None:
        scope = self.watcher.scope
        with Files(scope.roots) as files:
            scan = self._scan(scope, files)
            self._adopt(record, files, scan, judged)
            scan = self._widen(record, files, scan, judged)
            for path in record.known(scope.roots).keys() - scan.files.keys():
                if not any(is_within(path, other.scope.roots) for other in running):
                    record.accept(path, None)
            Check(record, files, self._git, self.watcher, list).trust_refs(scan)
        record.visit(scope.roots)

    def _adopt(
        self, record: Record, files: Files, scan: Scan, known_to_others: Collection[str]
    ) -> None:
        """Accept the files as they are, but for those that have been judged."""
        known = record.known(self.watcher.scope.roots)
        for path, watched in scan.files.items():
            if path not in known_to_others:
                with contextlib.suppress(PermissionError):
                    found = record.read(path, watched, files, known.get(path))
                    if found != known.get(path):
                        record.accept(path, found)

    def _widen(
        self, record: Record, files: Files, scan: Scan, judged: Collection[str] = ()
    ) -> Scan:
        """Watch what accepted links and config files name, taking it as it is.

        Only those that are accepted, or an agent could have any folder's changes set aside.
        """
        for _ in range(_MOST_LINKS):
            known = record.known(self.watcher.scope.roots)
            configs = {p: k.version for p, k in known.items() if k.watched.role == "config"}
            if self._named[0] != (configs, scan.tops):
                self._named = (
                    (configs, scan.tops),
                    self._named_by_git({*self.watcher.tops, *scan.tops}),
                )
            targets = {target for link, target in scan.targets if link in known}
            scope = self.watcher.scope
            paths = tuple(
                path
                for path in sorted(self._protected | self._named[1] | targets)
                if is_within(path, scope.roots)
                and not any(is_within(r, [path]) for r in scope.roots)
            )
            if paths == scope.paths:
                break
            self.watcher.scope = dataclasses.replace(scope, paths=paths)
            before, added = set(scan.files), set(paths).difference(scope.paths)
            if set(scope.paths).issubset(paths):
                self._scanners[scope.names].add_paths(scan, self.watcher.scope, files)
            else:
                scan = self._scan(self.watcher.scope, files)
            old = {path for path in scan.files if path in before or not is_within(path, added)}
            self._adopt(record, files, scan, old.union(judged))
        return scan

    def _named_by_git(self, tops: Iterable[str], counts: Callable[[Path], bool] = bool) -> set[str]:
        """The hook folders and included files of repositories, by their config or the user's."""
        launch = self._launch
        settings = Path(launch.env.get("XDG_CONFIG_HOME") or launch.home / ".config")
        users = (launch.home / ".gitconfig", settings / "git/config")
        named: set[Path] = set()
        for top in map(Path, tops):
            git_dir, common_dir = git_dirs_of(top)
            configs = (*users, common_dir / "config", git_dir / "config.worktree")
            named.update(named_paths(self._git, filter(counts, configs), top))
        return set(map(str, named))


def _shared_part(scope: Scope, others: tuple[str, ...]) -> Scope:
    """The part of a scope that touches other roots, without such as a member's own folders."""
    roots = tuple(root for root in scope.roots if overlaps(root, others))
    paths, skipped = (
        tuple(path for path in named if is_within(path, roots))
        for named in (scope.paths, scope.skipped)
    )
    return dataclasses.replace(scope, roots=roots, paths=paths, skipped=skipped)
