"""The parts of a repository that a commit must write, and those that would run code later.

An agent may have written any of these files in an earlier run. So a `.git` that points elsewhere
earns write access only if that place points back.
"""

import contextlib
import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

_SETTINGS = r"^(core\.(hookspath|worktree)|extensions\.worktreeconfig|include(if\..*)?\.path)$"
_MAY_HAVE_SETTINGS = re.compile(r"hookspath|worktree|\[include", re.IGNORECASE)
# git ignores these settings once a `commondir` file exists, so there can be no placeholder.
_UNUSUAL_LAYOUT = re.compile(r"^\s*(worktree\s*=|bare\s*=\s*true)", re.IGNORECASE | re.MULTILINE)
_READ_LIMIT = 1024 * 1024


@dataclass(frozen=True)
class Repository:
    common_dir: Path
    writable: bool
    protected: tuple[Path, ...]


def find_repository(root: Path, hidden: list[Path]) -> Repository | None:
    """The repository that git would use in `root`, looking no further up than a hidden folder."""
    for top in (root, *root.parents):
        if top in hidden:
            break
        entry = top / ".git"
        pointer = _read(entry)
        git_dir = _real(top, pointer.removeprefix("gitdir: ") if pointer else ".git")
        if os.path.isfile(git_dir / "HEAD"):  # noqa: PTH113 - Path.is_file can raise.
            return _describe(top, git_dir)
        if _read(top / "HEAD") and (top / "objects").is_dir() and (top / "refs").is_dir():
            return Repository(top, False, tuple(_sensitive(top, top)))
    return None


def _describe(top: Path, git_dir: Path) -> Repository:
    entry = top / ".git"
    common_dir = _real(git_dir, _read(git_dir / "commondir"))
    if git_dir.parent == common_dir / "worktrees":
        writable = _real(git_dir, _read(git_dir / "gitdir")) == entry
    else:
        common_dir = git_dir
        work_trees = _settings(git_dir).get("core.worktree", []) if git_dir != entry else []
        writable = git_dir == entry or top in (_real(git_dir, path) for path in work_trees)
    pointer = [] if entry.is_dir() else [entry]
    protected = (_real(path, "") for path in (*pointer, *_sensitive(common_dir, top)))
    return Repository(common_dir, writable, tuple(protected))


def _sensitive(common_dir: Path, top: Path | None) -> Iterator[Path]:
    settings = _settings(common_dir)
    yield from (common_dir / "config", common_dir / "hooks")
    if common_dir.name == ".git" and not _UNUSUAL_LAYOUT.search(_read(common_dir / "config")):
        # git takes config and hooks from wherever this file points.
        yield common_dir / "commondir"
    worktrees = [path.parent for path in common_dir.glob("worktrees/*/commondir")]
    for git_dir in worktrees:
        yield from (git_dir / "commondir", git_dir / "gitdir")
    if "extensions.worktreeconfig" in settings:
        yield from (git_dir / "config.worktree" for git_dir in (common_dir, *worktrees))
    for path in settings.pop("core.worktree", []):
        top = _real(common_dir, path)
        if (top / ".git").is_file():
            yield top / ".git"
    for name, values in settings.items():
        base = top if name == "core.hookspath" else common_dir
        if base and name != "extensions.worktreeconfig":
            yield from (_real(base, os.path.expanduser(value)) for value in values if value)  # noqa: PTH111
    for folder, children, files in os.walk(common_dir / "modules"):
        if "HEAD" in files:
            children.clear()
            yield from _sensitive(Path(folder), None)


def _settings(git_dir: Path) -> dict[str, list[str]]:
    """The settings that name other paths. Most repositories have none, and git isn't run."""
    config = git_dir / "config"
    settings: dict[str, list[str]] = {}
    git = shutil.which("git") or shutil.which("git", path=os.defpath)
    if git and _MAY_HAVE_SETTINGS.search(_read(config)):
        with contextlib.suppress(subprocess.TimeoutExpired):
            listing = subprocess.run(
                [git, "config", "--file", config, "--includes", "-z", "--get-regexp", _SETTINGS],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                cwd="/",
                env={"HOME": str(Path.home())},
                timeout=10,
            )
            for item in filter(None, os.fsdecode(listing.stdout).split("\0")):
                name, _, value = item.partition("\n")
                settings.setdefault(name, []).append(value)
    return settings


def _read(path: Path) -> str:
    with contextlib.suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return os.fsdecode(file.read(_READ_LIMIT)).replace("\0", "").strip()
    return ""


def _real(base: Path, path: str) -> Path:
    return Path(os.path.realpath(base / path))
