"""Which changes to watched files git made, and which of its new commits need reporting.

That a file matches a commit is no reason to trust it, since an agent can commit and move any ref.
Only the commits that the refs led to at launch are trusted.
"""

import io
import os
import re
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from meshkit._system.worktree.files import is_within
from meshkit._system.worktree.history import Entry, History
from meshkit._system.worktree.record import Known, Record, Version
from meshkit._system.worktree.scan import Scope, Watched
from meshkit._system.worktree.watchers import Commits

Origin = Literal["trusted", "committed", "merging"]
_SUBMODULE = 0o160000


@dataclass
class Change:
    path: str
    watched: Watched
    before: Known | None
    after: Known | None


class Tracked:
    """Explains changes in one work tree by its history."""

    def __init__(self, history: History, record: Record, commits: Commits, scope: Scope) -> None:
        self.history = history
        self._record = record
        self._commits = commits
        self._scope = scope
        self._stamp = history.stamp()
        self.moved = commits.stamps.get(history.top) != self._stamp
        self._last_head = record.head(history.top)

    def origins(self, changes: list[Change]) -> Iterator[tuple[Change, Origin | None]]:
        """Where each file's new content comes from. None if not from git."""
        history, commits = self.history, self._commits
        names = {self._name(change.path): change for change in changes}
        at_head, staged = history.tree(history.head, names), history.staged(names)
        blobs = {name: self._blobs(change.after) for name, change in names.items()}
        stored = history.stored(set().union(*blobs.values()))
        patterns = sorted({f":(literal){name.partition('/')[0]}" for name in names})
        heads = filter(None, [history.head])
        newer, whole = history.changed(heads, commits.trusted, patterns)
        incoming = [history.tree(commit, names) for commit in history.merging]
        for name, change in names.items():
            entry, state = at_head.get(name), staged.get(name, ("", ""))[1]
            mine = blobs[name] & stored
            origin: Origin | None = None
            if change.after is None and (state == "S" or (not entry and self._had(name))):
                origin = "trusted"  # If a new commit removed it, `unreported` says so.
            elif change.after and entry and entry.blob in mine and _fits(change, entry):
                is_old = (whole and name not in newer) or self._has(commits.seen, name, mine)
                origin = "trusted" if is_old else "committed"
            elif mine and not _only_mode(change) and self._has(commits.seen, name, mine):
                origin = "trusted"
            elif state == "M" or any(tree.get(name) != entry for tree in incoming):
                origin = "merging"
            elif mine and not _only_mode(change) and self._has(history.tips, name, mine):
                origin = "committed"
            yield change, origin

    def earlier(self, changes: list[Change]) -> dict[str, Version | None]:
        """What to put back in each file's place: HEAD's version, if that has changed."""
        history = self.history
        names = {self._name(change.path): change for change in changes}
        earlier = {c.path: c.before.version if c.before else None for c in changes}
        if history.head != self._last_head and is_within(history.common_dir, self._scope.roots):
            then, now = history.tree(self._last_head, names), history.tree(history.head, names)
            for name in (name for name in names if then.get(name) != now.get(name)):
                if name not in now:
                    earlier[names[name].path] = None
                elif (content := history.content(now[name].blob)) is not None:
                    digest = self._record.keep(io.BytesIO(content))
                    earlier[names[name].path] = Version(now[name].mode, digest)
        return earlier

    def unstage(self, changes: list[Change]) -> None:
        """Take the changes out of the index too, or the next commit would hold them."""
        history = self.history
        names = {self._name(change.path): change for change in changes}
        at_head, staged = history.tree(history.head, names), history.staged(names)
        entries = {}
        for name, change in names.items():
            blob, entry = staged.get(name, (None, ""))[0], at_head.get(name)
            is_staged = blob in self._blobs(change.after) if change.after else blob is None
            if is_staged and blob != (entry and entry.blob):
                entries[name] = entry
        if entries:
            history.stage(entries)

    def unreported(self, known: dict[str, Known]) -> Iterator[str]:
        """The watched files to which a new commit, on any branch, gives a new content."""
        history, seen = self.history, self._commits.seen
        if not self.moved or history.top not in self._commits.stamps:
            return  # All of a new repository's commits are new. Its files are judged instead.
        if not (tips := history.tips - seen):
            return
        exempt = tuple(f"/{name[1:]}/" for name in self._scope.names if name.startswith("!"))
        for name in sorted(history.changed(tips, seen, self._patterns())[0]):
            path = os.path.join(history.top, name)  # noqa: PTH118
            if not any(part in f"/{name}/" for part in exempt):
                accepted = self._blobs(known.get(path))
                if history.versions(tips, name) - history.versions(seen, name) - accepted:
                    yield path

    def note_refs(self, *, trust: bool = False) -> None:
        """Remember where the refs are, if they have moved."""
        if self.moved:
            history, commits = self.history, self._commits
            targets = set(history.refs.values()) if trust else history.tips
            commits.seen |= targets
            commits.trusted |= targets if trust else set()
            commits.stamps[history.top] = self._stamp
            self._record.set_head(history.top, history.head)

    def trust_submodule(self, top: str) -> None:
        """Trust the commit that HEAD names for a submodule, unless a new commit named it."""
        history, commits, name = self.history, self._commits, self._name(top)
        entry = history.tree(history.head, [name]).get(name)
        if history.head and entry and entry.mode == _SUBMODULE:
            newer, whole = history.changed([history.head], commits.trusted, [f":(literal){name}"])
            if whole and not newer:
                commits.trusted.add(entry.blob)
                commits.seen.add(entry.blob)

    def _had(self, name: str) -> bool:
        """Whether git can have removed the file: a commit has it, or `stash -u` took it."""
        stash = self.history.refs.get("refs/stash")
        commits = self._commits.seen | ({stash, f"{stash}^3"} if stash else set())
        return bool(self.history.versions(commits, name) - {None})

    def _has(self, commits: set[str], name: str, blobs: set[str]) -> bool:
        return not blobs.isdisjoint(self.history.versions(commits, name))

    def _blobs(self, known: Known | None) -> set[str]:
        if known is None or not self._record.copy(known.version.digest).exists():
            return set()
        return self.history.blobs_of(self._record.content(known.version))

    def _name(self, path: str) -> str:
        return os.path.relpath(path, self.history.top)

    def _patterns(self) -> list[str]:
        names = [name for name in self._scope.names if not name.startswith("!")]
        # A link in place of a folder on the way is a change too.
        above = {str(folder) for name in names for folder in Path(name).parents[:-1]}
        globs = [*(f"{_escaped(name)}/**" for name in names), *map(_escaped, (*names, *above))]
        paths = (path for path in self._scope.paths if is_within(path, [self.history.top]))
        return [
            *(f":(glob)**/{glob}" for glob in globs),
            *(f":(literal){self._name(path)}" for path in paths),
        ]


def _escaped(name: str) -> str:
    return re.sub(r"([][*?\\])", r"\\\1", name)


def _only_mode(change: Change) -> bool:
    before, after = change.before, change.after
    return bool(before and after and before.version.digest == after.version.digest)


def _fits(change: Change, entry: Entry) -> bool:
    """Whether the file is of the commit's type, and wasn't just made executable."""
    assert change.after is not None
    mode = change.after.version.mode
    made_executable = _only_mode(change) and mode & ~entry.mode & stat.S_IXUSR
    return stat.S_IFMT(mode) == stat.S_IFMT(entry.mode) and not made_executable
