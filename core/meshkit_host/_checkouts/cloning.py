"""Making a member's clone of the session's repository."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from meshkit.hosting import ConfinedGit, open_folder
from meshkit_host._base.errors import StateConflict
from meshkit_host._checkouts.repository import (
    Person,
    Repository,
    as_variables,
    line,
    require_repository,
)

SESSION_REF = "refs/remotes/session/HEAD"
"""In a clone, the session's branch as it was last fetched. git knows it as `session`."""
_PATIENCE = 1800
_MAX_EXCLUDES = 1024 * 1024


def branch_for(session_title: str, member_name: str) -> str:
    names = (re.sub(r"\W+", "-", name).strip("-")[:40] for name in (session_title, member_name))
    return "/".join(["meshkit", *(name or "unnamed" for name in names)])


def require_clonable(folder: Path, home: Path) -> Repository:
    source = require_repository(folder, home)
    # An agent may have written that file, so what it names is never shown to git or to a member.
    if os.path.lexists(borrowed := source.common_dir / "objects/info/alternates"):
        raise StateConflict(
            f"the repository {source.top} borrows objects from another, so it can't be cloned; "
            f"run `git repack -a -d` there, and then remove {borrowed}",
            code="NO_REPOSITORY",
        )
    if source.commit_of("HEAD") is None:
        raise StateConflict(
            f"the repository {source.top} has no commit to clone; commit its files first",
            code="NO_REPOSITORY",
        )
    return source


def clone(source: Repository, target: Path, branch: str, author: Person) -> None:
    """Make the clone unless it is there. It appears whole, or not at all."""
    target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with source.held():
        if target.exists():
            return
        with _emptied(target.with_name(f".{target.name}.draft")) as draft:
            git = ConfinedGit(
                read=[source.common_dir],
                write=[draft],
                cwd=draft,
                env=as_variables(source.user_settings),
                timeout=_PATIENCE,
            )
            # A hard link would let the member write to the user's own objects.
            git.run("clone", "-q", "--no-hardlinks", "--", source.git_dir, "clone")
            git = replace(git, cwd=draft / "clone")
            first = line(git, "branch", "--show-current")
            git.run("switch", "-q", "-C", branch)
            if first not in ("", branch):
                git.run("branch", "-q", "-D", "--", first)  # It would soon be out of date.
            for name, value in _settings(branch, author):
                git.run("config", "--add", "--", name, value)
            git.run("update-ref", SESSION_REF, "HEAD")
            _copy_excludes(source, draft / "clone/.git")
            (draft / "clone").rename(target)


@contextmanager
def _emptied(folder: Path) -> Iterator[Path]:
    shutil.rmtree(folder, ignore_errors=True)  # What a crash left.
    folder.mkdir()
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _settings(branch: str, author: Person) -> list[tuple[str, str]]:
    return [
        ("user.name", author.name),
        ("user.email", author.email),
        # So `git pull` merges whichever branch the session's folder is on by then.
        ("remote.origin.fetch", f"+HEAD:{SESSION_REF}"),
        (f"branch.{branch}.remote", "origin"),
        (f"branch.{branch}.merge", "HEAD"),
        ("pull.rebase", "false"),
        ("pull.ff", "true"),
        # With no sandbox, nothing else would stop a push. git's error quotes this.
        ("remote.origin.pushurl", "/nothing is pushed from here, since a person merges your work"),
    ]


def _copy_excludes(source: Repository, git_dir: Path) -> None:
    """Have the clone ignore what the user's repository does."""
    with suppress(OSError), open_folder(source.common_dir / "info", as_runtime=False) as folder:
        patterns = folder.read("exclude", _MAX_EXCLUDES)
        (git_dir / "info").mkdir(exist_ok=True)
        (git_dir / "info/exclude").write_bytes(patterns)
