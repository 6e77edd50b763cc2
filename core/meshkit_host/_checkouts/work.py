"""A member's work, committed or not, as one commit."""

import os
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from meshkit.hosting import ConfinedGit, open_folder, private_folder
from meshkit_host._base.errors import StateConflict
from meshkit_host._checkouts.repository import (
    Person,
    Repository,
    differences,
    joined,
    line,
    refusal,
    split,
    widened,
)

_MAX_INDEX = 1024**3


@dataclass(frozen=True)
class Work:
    clone: Repository
    head: str
    commit: str
    """`head` itself, or a child of it that is on no branch and adds what is uncommitted."""


def capture(clone: Repository, author: Person, message: str | None = None) -> Work:
    """Make a commit of all that the clone holds. Its branch, index and files stay as they are.

    The same files give the same commit, so a colleague who took it up merges cleanly later.
    """
    if (head := clone.commit_of("HEAD")) is None:
        raise StateConflict(f"{author.name}'s checkout is on no commit; have it switch to a branch")
    with private_folder() as scratch:
        _copy_index(clone, index := scratch.resolve() / "index")
        git = widened(clone.git, write=[index.parent], env={"GIT_INDEX_FILE": str(index)})
        _stage_everything(git)
        tree = line(git, "write-tree")
    changed = differences(clone.git, "diff-tree", head, tree)
    merging = clone.commit_of("MERGE_HEAD") if clone.has("MERGE_HEAD") else None
    if not (changed or merging):
        return Work(clone, head, head)
    times = [int(line(clone.git, "rev-list", "-1", "--timestamp", head).split()[0])]
    for path in changed:
        with suppress(OSError):
            times.append(int(min((clone.top / path).lstat().st_mtime, time.time())))
    dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"@{max(times)} +0000")
    commit = commit_tree(
        widened(clone.git, env=dates),
        tree,
        [head, merging] if merging else [head],
        author,
        message or f"Add the work of {author.name}",
    )
    return Work(clone, head, commit)


def require_finished(clone: Repository, name: str) -> None:
    """Raise if the clone is half-way through something, so that its files aren't yet its work."""
    if unresolved := split(clone.git.run("ls-files", "--unmerged", "-z")):
        paths = (entry.partition("\t")[2] for entry in unresolved)
        problem = f"{name} has unresolved conflicts"
        raise refusal("MERGE_CONFLICT", problem, paths, "have it resolve and commit them")
    if clone.has("rebase-merge", "rebase-apply"):
        raise StateConflict(f"nothing was merged: {name} is in a rebase; have it finish that")


def commit_on_its_branch(work: Work) -> None:
    """Put the commit on the clone's branch, or the same changes would be merged twice."""
    if work.commit != work.head:
        git = work.clone.git
        git.run("read-tree", "--reset", work.commit)
        git.run("update-ref", "-m", "meshkit merge", "HEAD", work.commit, work.head)
        git.run("merge", "--quit")


def commit_tree(
    git: ConfinedGit, tree: str, parents: list[str], author: Person, message: str
) -> str:
    git = widened(git, env=author.variables)
    options = [word for parent in parents for word in ("-p", parent)]
    return line(git, "commit-tree", *options, tree, given=f"{message.strip()}\n".encode())


def _copy_index(clone: Repository, copy: Path) -> None:
    try:
        with open_folder(clone.git_dir, as_runtime=False) as folder:
            written = folder.status("index").st_mtime_ns
            copy.write_bytes(folder.read("index", _MAX_INDEX))
    except FileNotFoundError:
        return
    except OSError as exc:
        raise StateConflict(f"can't read the index of {clone.top}: {exc.strerror}") from exc
    os.utime(copy, ns=(written, written))  # By this, git knows which entries it can't trust.


def _stage_everything(git: ConfinedGit) -> None:
    """Do as `git add -A` would, which runs what a nested repository names."""
    changed = differences(git, "diff-files")
    # Removals go first, or a folder that became a link would stop git.
    gone = {path for path, change in changed.items() if change == "D"}
    git.run("update-index", "--force-remove", "-z", "--stdin", given=joined(gone))
    present = [*(changed.keys() - gone), *_untracked(git)]
    git.run(
        "update-index", "--add", "--remove", "--replace", "-z", "--stdin", given=joined(present)
    )


def _untracked(git: ConfinedGit) -> list[str]:
    """List the files that are neither tracked nor ignored, and those of new repositories too.

    git goes into a nested repository only if the index has a file in it. So each gets an entry for
    a file that isn't there, which is listed too, to be removed again.
    """
    stand_ins: list[str] = []
    while True:
        paths = split(git.run("ls-files", "--others", "--exclude-standard", "-z"))
        if not (nested := [f"{path}.meshkit-stand-in" for path in paths if path.endswith("/")]):
            return paths + stand_ins
        empty = line(git, "hash-object", "--stdin")
        entries = joined(f"100644 {empty}\t{path}" for path in nested)
        git.run("update-index", "-z", "--index-info", given=entries)
        if not set(nested).isdisjoint(stand_ins):
            raise StateConflict(f"git can't list the files of {nested[0].rpartition('/')[0]!r}")
        stand_ins += nested
