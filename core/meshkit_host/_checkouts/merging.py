"""Comparing a member's work with the session's branch, and merging the two."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from meshkit import GitFailed
from meshkit.hosting import ConfinedGit, private_folder
from meshkit_host._base.errors import StateConflict
from meshkit_host._checkouts.advancing import Advance, advance, finish_advance, require_room
from meshkit_host._checkouts.repository import (
    Person,
    Repository,
    differences,
    line,
    printable,
    refusal,
    split,
    widened,
)
from meshkit_host._checkouts.work import (
    Work,
    capture,
    commit_on_its_branch,
    commit_tree,
    require_finished,
)

_UNFINISHED = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")
_BAD_USAGE = 129


@dataclass(frozen=True)
class Comparison:
    """What merging a member's work would give."""

    git: ConfinedGit
    """It has the objects of both sides."""
    head: str
    work: str
    base: str
    """The newest commit that both have."""
    tree: str
    conflicts: list[str]

    def changes(self) -> dict[str, str]:
        return differences(self.git, "diff-tree", self.head, self.tree)


@dataclass(frozen=True)
class Merge:
    branch: str
    commit: str | None
    files: list[str]


@contextmanager
def compared(source: Repository, work: Work) -> Iterator[Comparison]:
    """Merge on trial. What that makes is kept apart, so the user's repository gains nothing."""
    if (head := source.commit_of("HEAD")) is None:
        raise StateConflict(f"the branch of {source.top} has no commit; switch to one that has")
    with private_folder() as scratch:
        (objects := scratch.resolve()).joinpath("info").mkdir()
        (objects / "info/alternates").write_bytes(bytes(source.common_dir / "objects"))
        git = widened(source.git, write=[objects], env={"GIT_OBJECT_DIRECTORY": str(objects)})
        yield _compare(git, head, work)


def other_branches(clone: Repository) -> list[str]:
    """Name the clone's branches, and its stash, that have commits of their own."""
    listing = (
        "for-each-ref",
        "--format=%(refname:short) %(objectname)",
        "refs/heads",
        "refs/stash",
    )
    tips = dict(entry.split() for entry in line(clone.git, *listing).splitlines())
    own = line(clone.git, "rev-list", *tips.values(), "--not", "HEAD", "--remotes", "--").split()
    return sorted(name for name, tip in tips.items() if tip in own)


def merge(
    source: Repository, clone: Repository, author: Person, note: Path, message: str | None = None
) -> Merge:
    """Bring the clone's work into the source's branch and files, or raise and change neither.

    `note` is where the merge is written down while the files change.
    """
    with source.held():
        finish_advance(source, note)
        if (branch := source.branch) is None or source.has(*_UNFINISHED):
            raise StateConflict(
                f"nothing was merged: {source.top} is on no branch, or is in the middle of a merge "
                "or a rebase; finish that first"
            )
        require_finished(clone, author.name)
        work = capture(clone, author, message)
        with compared(source, work) as trial:
            if trial.conflicts:
                problem = f"the work of {author.name} conflicts with {branch}"
                remedy = "have it commit, run `git pull` and resolve that, then merge again"
                raise refusal("MERGE_CONFLICT", problem, trial.conflicts, remedy)
            changes = trial.changes()
        commit = None
        if changes:
            require_room(source, trial.head, changes)
            commit = _commit(source, trial.head, work, f"Merge the work of {author.name}")
            advance(source, Advance(source.top, branch, trial.head, commit), note)
        if changes or trial.base == work.commit:
            with suppress(GitFailed):  # The merge stands, and the next one tries this again.
                commit_on_its_branch(work)
    return Merge(branch, commit, printable(changes))


def _commit(source: Repository, head: str, work: Work, message: str) -> str:
    """Return the merged commit, which is now in the source, on no branch."""
    merged = _compare(source.git, head, work)
    if merged.base == head:
        return work.commit
    return commit_tree(source.git, merged.tree, [head, work.commit], source.user, message)


def _compare(git: ConfinedGit, head: str, work: Work) -> Comparison:
    # Only what arrives by a checked fetch is believed: a clone's own objects can be forged.
    widened(git, read=[work.clone.common_dir], env={"GIT_ALLOW_PROTOCOL": "file"}).run(
        *("-c", "fetch.fsckObjects=true", "-c", "protocol.version=2"),
        *("fetch", "-q", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head"),
        "--upload-pack=GIT_ALLOW_PROTOCOL=none git upload-pack",
        *(work.clone.git_dir, work.commit),
    )
    if not (base := git.run("merge-base", head, work.commit, ok=(0, 1)).decode().strip()):
        raise StateConflict(
            f"{work.clone.top} shares no history with the session's branch; switch the session's "
            "folder back to the repository and the branch that it was cloned from"
        )
    return Comparison(git, head, work.commit, base, *_merge_trees(git, head, work.commit))


def _merge_trees(git: ConfinedGit, ours: str, theirs: str) -> tuple[str, list[str]]:
    """Return the merged tree, and the paths that conflict."""
    options = ("--write-tree", "--name-only", "--no-messages", "-z")
    try:
        # For a merge driver, git writes files where it runs. There it finds no attributes itself.
        with private_folder() as scratch:
            attributes = f"core.attributesFile={git.cwd / '.gitattributes'}"
            apart = replace(widened(git, write=[scratch.resolve()]), cwd=scratch.resolve())
            return split(apart.run("-c", attributes, "merge-tree", *options, ours, theirs))[0], []
    except GitFailed as exc:
        if exc.exit_code == _BAD_USAGE:
            raise StateConflict("merging needs git 2.38 or later on the host; upgrade it") from exc
        if exc.exit_code != 1 or not exc.output:
            raise
        tree, *conflicts = split(exc.output)
        return tree, conflicts or ["a renamed folder"]  # Such a conflict is in no file.
