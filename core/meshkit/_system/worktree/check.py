"""Comparing a tree with the record, and undoing what an agent planted.

| A changed file                                   | What happens              |
| ------------------------------------------------ | ------------------------- |
| Is harmless, or as in a commit known at launch   | Nothing                   |
| Is as in a newer commit, or part of a merge      | Reported                  |
| Changed while no turn was open, or with approval | Reported                  |
| Any other                                        | Set aside and reported    |

Undoing a committed change would let the next `commit -a` revert it, so that is never done.
"""

# ruff: noqa: PTH118, PTH119, PTH120 - paths are strings here, as in a scan.

import io
import os
import stat
import tempfile
from collections.abc import Iterable
from pathlib import Path

from meshkit._system.sandbox.git import Git
from meshkit._system.worktree import config
from meshkit._system.worktree.commits import Change, Tracked
from meshkit._system.worktree.config import Keys
from meshkit._system.worktree.files import Files, is_within
from meshkit._system.worktree.findings import Findings
from meshkit._system.worktree.history import History
from meshkit._system.worktree.record import Known, Record, Version
from meshkit._system.worktree.scan import Scan
from meshkit._system.worktree.watchers import Watcher, Watchers


class Check:
    """One comparison of what `watcher` watches. `watchers` gives all that might share it."""

    def __init__(
        self, record: Record, files: Files, git: Git, watcher: Watcher, watchers: Watchers
    ) -> None:
        self.findings = Findings()
        self._record = record
        self._files = files
        self._git = git
        self._watcher = watcher
        self._watchers = watchers
        self._scan = Scan()
        self._trees: dict[str, Tracked] = {}

    def _make_folder(self) -> Path:
        """Make a folder that the agent can't reach, and that lasts as long as the check."""
        made = tempfile.TemporaryDirectory(dir=self._watcher.folder)
        return Path(self._files.enter_context(made))

    def run(self, scan: Scan) -> None:
        self._scan = scan
        known = self._record.known(self._watcher.scope.roots)
        changes = self._unexplained(list(self._changes(known)))
        # These first, since they decide which repository a file belongs to.
        internal = [change for change in changes if ".git" in change.path.split("/")]
        self._settle(internal, None)
        self._find_trees()
        by_tree: dict[Tracked | None, list[Change]] = {}
        for change in changes:
            if ".git" not in change.path.split("/"):
                by_tree.setdefault(self._tree_of(change.path), []).append(change)
        for tree, group in by_tree.items():
            self._settle(self._not_from_git(group, tree) if tree else group, tree)
        for tree in self._trees.values():
            for path in tree.unreported(known):
                self.findings.add("committed", path)
        self._note_refs(trust=False, save=bool(by_tree))

    def trust_refs(self, scan: Scan) -> None:
        """Take the repositories' commits for the user's, as at launch."""
        self._scan = scan
        self._find_trees()
        self._note_refs(trust=True, save=False)

    def _note_refs(self, *, trust: bool, save: bool) -> None:
        stamps = self._watcher.commits.stamps
        for top in (lost := stamps.keys() - self._trees.keys()):
            del stamps[top]
        for tree in self._trees.values():
            tree.note_refs(trust=trust)
        if save or lost or any(tree.moved for tree in self._trees.values()):
            self._watcher.save_commits()

    def _changes(self, known: dict[str, Known]) -> Iterable[Change]:
        for path in sorted(self._scan.files.keys() | known.keys()):
            before, found = known.get(path), self._scan.files.get(path)
            watched = found or known[path].watched
            if found and watched.role == "config":
                self._detach_from_private_copy(path)
            try:
                after = self._record.read(path, watched, self._files, before if found else None)
            except PermissionError:
                continue  # It is another user's.
            if after == before or (after and not found):
                continue
            if before and after and before.version == after.version:
                self._record.accept(path, after)
            else:
                yield Change(path, watched, before, after)

    def _detach_from_private_copy(self, path: str) -> None:
        """`cp -r` of a repository in the sandbox copies the link that stands for its config."""
        status = self._files.status(path)
        if status and stat.S_ISLNK(status.st_mode):
            target = os.path.normpath(os.fsdecode(self._files.read(path)))
            # Any other runtime's config is none of this agent's business.
            sharing = (w for w in self._watchers() if w.overlaps(self._watcher.scope.roots))
            if is_within(target, [f"{watcher.folder}/copies" for watcher in sharing]):
                self._files.write(path, io.BytesIO(self._files.read(target)), 0o644)

    def _unexplained(self, changes: list[Change]) -> list[Change]:
        """Accept the changes that can do no harm, and return the others."""
        scan = self._scan
        git_dirs = set(scan.git_dirs)
        lost = self._watcher.commits.stamps.keys() - {*scan.tops, *self._watcher.tops}
        gone = {}
        for change in (change for change in changes if change.after is None):
            role, project = change.watched
            remains = project in (scan.folders if role == "setting" else git_dirs)
            if not remains or is_within(change.path, lost):
                gone[change.path] = os.path.relpath(change.path, project), change.before
        # A project that was moved takes its settings along.
        moved = {(name, before.version) for name, before in gone.values() if before}
        rest = []
        for change in changes:
            name = os.path.relpath(change.path, change.watched.project)
            arrived = change.after and not change.before and (name, change.after.version) in moved
            if change.path in gone or self._is_harmless(change, arrived=bool(arrived)):
                self._record.accept(change.path, change.after)
            else:
                rest.append(change)
        return rest

    def _is_harmless(self, change: Change, *, arrived: bool) -> bool:
        if change.watched.role == "pointer":
            return change.after is None or self._points_within(change, change.after.version)
        if arrived and change.watched.project not in self._watcher.scope.roots:
            return True
        return change.watched.role == "config" and self._harmful_keys(change) == {}

    def _points_within(self, change: Change, version: Version) -> bool:
        """Whether a `.git` or `commondir` file leads to a folder that is itself checked."""
        if not self._record.copy(version.digest).exists():
            return False
        text = os.fsdecode(self._record.content(version)).rstrip("\r\n").partition("\0")[0]
        project, is_link = change.watched.project, stat.S_ISLNK(version.mode)
        if os.path.basename(change.path) == ".git":
            named = text if is_link else text.removeprefix("gitdir: ")
            return os.path.realpath(os.path.join(project, named)) in self._scan.folders
        target = os.path.realpath(os.path.join(project, text))
        return not is_link and (
            target == project or f"{target}/worktrees" == os.path.dirname(project)
        )

    def _harmful_keys(self, change: Change) -> Keys | None:
        """The changed keys that could run code. None if the file must be judged whole."""
        versions = [known.version if known else None for known in (change.before, change.after)]
        copied = (
            stat.S_ISREG(v.mode) and self._record.copy(v.digest).exists() for v in versions if v
        )
        if not all(copied):
            return None
        before, after = (config.parse(self._git, self._record.content(v)) for v in versions)
        if before is None or after is None:
            return None
        roots, is_new = self._watcher.scope.roots, change.before is None
        return config.harmful(config.changes(before, after), before, change.path, roots, new=is_new)

    def _find_trees(self) -> None:
        watcher, commits = self._watcher, self._watcher.commits
        for top in sorted({*watcher.tops, *self._scan.tops}):
            if self._files.status(f"{top}/.git"):
                history = History(top, self._git, self._files, self._make_folder)
                self._trees[top] = tree = Tracked(history, self._record, commits, watcher.scope)
                if commits.stamps and tree.moved and (above := self._tree_of(top)):
                    above.trust_submodule(top)

    def _tree_of(self, path: str) -> Tracked | None:
        while path != "/":
            if tree := self._trees.get(path := os.path.dirname(path)):
                return tree
        return None

    def _not_from_git(self, changes: list[Change], tree: Tracked) -> list[Change]:
        rest = []
        for change, origin in tree.origins(changes):
            if origin is None:
                rest.append(change)
                continue
            if origin != "trusted" and not self._was_accepted(change):
                self.findings.add(origin, change.path)
            if change.before:
                shelved = self._watcher.commits.shelved.setdefault(change.path, [])
                shelved[:] = {*shelved, _name(change.before.version)}
            self._record.accept(change.path, change.after)
        return rest

    def _settle(self, changes: list[Change], tree: Tracked | None) -> None:
        plants = []
        for change in changes:
            suspects = [w for w in self._watchers() if w.may_have_written(change.path)]
            if self._was_accepted(change):
                pass
            elif not suspects:
                if not _is_bytecode(change.path):
                    self.findings.add("between turns", change.path)
            elif any(change.path in suspect.approved for suspect in suspects):
                self.findings.add("approved", change.path)
            else:
                plants.append(change)
                continue
            self._record.accept(change.path, change.after)
        if plants:
            self._set_aside(plants, tree)

    def _was_accepted(self, change: Change) -> bool:
        """Whether a version that git took away is back, as after `git stash pop`."""
        shelved = self._watcher.commits.shelved.get(change.path, ())
        return change.after is not None and _name(change.after.version) in shelved

    def _set_aside(self, plants: list[Change], tree: Tracked | None) -> None:
        earlier = {c.path: c.before.version if c.before else None for c in plants}
        earlier |= tree.earlier(plants) if tree else {}
        undoable = []
        for change in plants:
            try:
                keys = self._harmful_keys(change) if change.watched.role == "config" else None
                back = self._without(keys, change) if keys else earlier[change.path]
                version = change.after.version if change.after and not keys else None
                batch = self.findings.batch
                self._record.set_aside(batch, change.path, change.watched, version, keys, back)
                undoable.append((change, keys, back))
            except OSError as exc:
                self._fail(change, exc)
        self._record.commit()  # Before any file is touched, so that a crash loses nothing.
        # What is removed first, since a link or a folder may stand where a file belongs.
        for change, keys, back in sorted(undoable, key=lambda undo: undo[2] is not None):
            try:
                self._record.put(change.path, change.watched, back, self._files)
            except OSError as exc:
                self._fail(change, exc)
            else:
                if not _is_bytecode(change.path):
                    self.findings.add("set aside", change.path, keys or ())
        if tree:
            try:
                tree.unstage(plants)
            except OSError:
                self.findings.add("failed", f"{tree.history.top}/.git/index", ["it is locked"])

    def _without(self, keys: Keys, change: Change) -> Version:
        """The config as it was, with only the harmless part of the change."""
        before, after = (
            self._record.content(known and known.version) for known in (change.before, change.after)
        )
        changed = config.changes(*(config.parse(self._git, c) or {} for c in (before, after)))
        harmless = {key: values for key, values in changed.items() if key not in keys}
        content = config.with_changes(self._git, before, harmless, self._watcher.folder)
        mode = change.before.version.mode if change.before else stat.S_IFREG | 0o644
        return Version(mode, self._record.keep(io.BytesIO(content)))

    def _fail(self, change: Change, error: OSError) -> None:
        too_large = isinstance(error, FileNotFoundError) and "/copies/" in str(error.filename)
        cause = "it is too large to keep" if too_large else error.strerror or str(error)
        self.findings.add("failed", change.path, [cause])


def _name(version: Version) -> str:
    return f"{version.mode & (stat.S_IFLNK | stat.S_IXUSR):o}-{version.digest}"


def _is_bytecode(path: str) -> bool:
    """Python writes these whenever a hook runs, so they go without a notice."""
    return os.path.basename(os.path.dirname(path)) == "__pycache__"
