"""Moving the user's branch and files to a merged commit, so that no crash loses anything.

Only files that are as they were committed get written, so whatever a crash leaves of them can be
made again. A note is written before the first, and removed once the branch has moved. Whoever
finds the note finishes the job.
"""

import json
import os
import stat
import time
from collections.abc import Iterator, Set
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from meshkit import GitFailed
from meshkit.hosting import ConfinedGit, private_folder
from meshkit_host._base.errors import StateConflict
from meshkit_host._base.home import write_private
from meshkit_host._checkouts.repository import (
    Repository,
    differences,
    joined,
    refusal,
    split,
    widened,
)

_LOCKED_WITHIN = 30
"""The note is touched before git takes a lock. A lock this many seconds newer is another's."""
_LOCK_PATIENCE = 2


@dataclass(frozen=True)
class Advance:
    top: Path
    branch: str
    old: str
    new: str


def require_room(source: Repository, head: str, changes: dict[str, str]) -> None:
    """Raise if these changes would write over anything that isn't committed, even if ignored."""
    if blocked := _in_the_way(source, head, changes):
        problem = f"{source.top} has uncommitted work"
        raise refusal("UNCOMMITTED_WORK", problem, blocked, "commit it, or move it aside")


def advance(source: Repository, step: Advance, note: Path) -> None:
    """Write the files that differ between the two commits, and then move the branch."""
    if source.has("index.lock"):
        raise StateConflict(
            f"nothing was merged: another git is at work in {source.top}; "
            f"wait for it, or if there is none, remove {source.git_dir / 'index.lock'}"
        )
    git = _writing(source)
    try:
        git.run("update-index", "-q", "--ignore-submodules", "--refresh", ok=(0, 1))
        git.run("read-tree", "--dry-run", "-m", "-u", step.old, step.new)
    except GitFailed as exc:
        raise StateConflict(f"nothing was merged: {exc}") from exc
    write_private(note, json.dumps(vars(step) | {"top": str(step.top)}))
    try:
        git.run("read-tree", "-m", "-u", step.old, step.new)
        _move_branch(source, step, note)
    except GitFailed as exc:
        raise GitFailed(f"the merge is unfinished: {exc}; mend that, and merge again") from exc
    note.unlink()


def read_note(note: Path) -> Advance | None:
    try:
        fields = json.loads(note.read_bytes())
    except FileNotFoundError:
        return None
    return Advance(**fields | {"top": Path(fields["top"])})


def finish_advance(source: Repository, note: Path) -> Advance | None:
    """Finish the merge that was cut off, if any, and return it. The source must be held."""
    if (step := read_note(note)) is None or step.top != source.top:
        return None
    _remove_own_locks(source, step, note.stat().st_mtime)
    head = source.commit_of("HEAD") if source.branch == step.branch else None
    if head == step.old:
        _write_the_rest(source, step, note)
        _move_branch(source, step, note)
    note.unlink()
    return step if head in (step.old, step.new) else None


def _writing(source: Repository) -> ConfinedGit:
    return widened(source.git, write=[source.top])


def _move_branch(source: Repository, step: Advance, note: Path) -> None:
    note.touch()
    git = widened(source.git, env=source.user.variables)
    git.run("update-ref", "-m", "meshkit merge", f"refs/heads/{step.branch}", step.new, step.old)


def _in_the_way(source: Repository, head: str, changes: dict[str, str]) -> set[str]:
    edited = {*split(source.git.run("ls-files", "--modified", "-z")), *_staged(source, head)}
    blocked = edited & changes.keys()
    leaving = {path for path, change in changes.items() if change == "D"}
    for path in (path for path, change in changes.items() if change == "A"):
        blocked.update(_obstacles(source.top, path, leaving))
    return blocked


def _staged(source: Repository, commit: str) -> Set[str]:
    return differences(source.git, "diff-index", "--cached", commit).keys()


def _obstacles(top: Path, path: str, leaving: Set[str]) -> Iterator[str]:
    """Yield what lies where a new file is to go: at its path, above it, or below it."""
    for part in map(str, [*reversed(PurePosixPath(path).parents[:-1]), path]):
        if (status := _status(top / part)) is None:
            return
        if not stat.S_ISDIR(status.st_mode):
            yield from {part} - leaving
            return
    for folder, inner, files in os.walk(top / path):
        links = (name for name in inner if Path(folder, name).is_symlink())
        yield from {str(Path(folder, name).relative_to(top)) for name in (*files, *links)} - leaving


def _status(path: Path) -> os.stat_result | None:
    with suppress(FileNotFoundError, NotADirectoryError):
        return path.lstat()
    return None


def _write_the_rest(source: Repository, step: Advance, note: Path) -> None:
    changes = differences(source.git, "diff-tree", step.old, step.new)
    # git replaces the index in one step, after the last file.
    if not (unwritten := _staged(source, step.new) & changes.keys()):
        return
    with private_folder() as scratch:
        index = scratch.resolve() / "index"
        git = widened(source.git, write=[index.parent], env={"GIT_INDEX_FILE": str(index)})
        git.run("read-tree", step.new)
        written = {path for path, change in changes.items() if change != "D"}
        written -= set(split(git.run("ls-files", "--modified", "-z")))
    disturbed = _in_the_way(source, step.old, changes) - written
    edited_since = {path for path in disturbed if _has_content(source.top / path)}
    if edited_since := edited_since | (unwritten & _staged(source, step.old)):
        problem = "an earlier merge was cut off, and since then there is uncommitted work"
        raise refusal("UNCOMMITTED_WORK", problem, edited_since, "commit it, or move it aside")
    note.touch()
    _writing(source).run(
        *("restore", f"--source={step.new}", "--staged", "--worktree"),
        *("--pathspec-from-file=-", "--pathspec-file-nul"),
        given=joined(unwritten),
    )


def _has_content(path: Path) -> bool:
    """Whether there is anything to lose. git removes a file, makes it empty, and then fills it."""
    status = _status(path)
    return status is not None and not stat.S_ISDIR(status.st_mode) and status.st_size > 0


def _remove_own_locks(source: Repository, step: Advance, noted_at: float) -> None:
    """Remove the locks that the merge's git died with: those of its time, that nobody lets go."""
    branch_lock = source.common_dir / f"refs/heads/{step.branch}.lock"
    for lock in (source.git_dir / "index.lock", source.git_dir / "HEAD.lock", branch_lock):
        if (found := _status(lock)) and 0 <= found.st_mtime - noted_at <= _LOCKED_WITHIN:
            time.sleep(_LOCK_PATIENCE)
            if _status(lock) == found:
                lock.unlink()
