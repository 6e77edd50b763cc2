"""The parts of a repository that a commit must write, and those that would run code later.

An agent may have written any of these files in an earlier run. So a `.git` that points elsewhere
earns write access only if that place points back.
"""

import contextlib
import itertools
import os
import re
import shutil
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

_NAMING_KEYS = r"^(core\.(hookspath|worktree)|include(if\..*)?\.path)$"
_MAY_NAME_PATHS = re.compile(r"hookspath|\[include", re.IGNORECASE)
# git ignores these settings once a `commondir` file exists, so there can be no placeholder.
_UNUSUAL_LAYOUT = re.compile(r"^\s*(worktree\s*=|bare\s*=\s*true)", re.IGNORECASE | re.MULTILINE)
_READ_LIMIT = 1024 * 1024
_TIMEOUT = 10
_HOOKS = (
    *("applypatch-msg", "commit-msg", "post-applypatch", "post-checkout", "post-commit"),
    *("post-index-change", "post-merge", "post-rewrite", "pre-applypatch", "pre-auto-gc"),
    *("pre-commit", "pre-merge-commit", "pre-push", "pre-rebase", "prepare-commit-msg"),
    *("reference-transaction", "sendemail-validate"),
)


class Git:
    """Runs git outside the sandbox: not a copy in the roots, and with nobody's config."""

    def __init__(self, roots: Sequence[Path | str]) -> None:
        folders = [*os.defpath.split(os.pathsep), *os.get_exec_path()]
        found = (shutil.which("git", path=folder) for folder in folders if folder.startswith("/"))
        programs = (Path(program).resolve() for program in found if program)
        self._program = next(
            (path for path in programs if not any(map(path.is_relative_to, roots))), None
        )

    def run(self, *arguments: str, given: bytes = b"") -> bytes | None:
        """The output, or None if git fails, hangs or isn't installed."""
        if self._program is None:
            return None
        env = {
            "HOME": str(Path.home()),
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_DIR": os.devnull,  # Or it would look for a repository.
        }
        try:
            done = subprocess.run(
                ["git", *arguments],
                executable=self._program,
                input=given,
                capture_output=True,
                cwd="/",
                env=env,
                timeout=_TIMEOUT,
            )
        except (subprocess.TimeoutExpired, OSError):
            return None
        return None if done.returncode else done.stdout


@dataclass(frozen=True)
class Repository:
    top: Path
    common_dir: Path
    writable: bool
    protected: tuple[Path, ...]
    configs: tuple[Path, ...]
    """The config files of it, its worktrees and its submodules. They are among `protected`."""


def find_repository(
    root: Path, stop_at: list[Path], roots: Sequence[Path] = ()
) -> Repository | None:
    """The repository that git would use in `root`, looking no further up than `stop_at`.

    `roots` are the launch's other writable folders.
    """
    roots = (root, *roots)
    for top in (root, *root.parents):
        if top in stop_at:
            break
        git_dir, common_dir = git_dirs_of(top)
        if os.path.isfile(git_dir / "HEAD"):  # noqa: PTH113 - Path.is_file can raise.
            writable = _points_back(top, git_dir, common_dir, Git(roots))
            return _describe(top, common_dir, roots, writable=writable)
        if _read(top / "HEAD") and (top / "objects").is_dir() and (top / "refs").is_dir():
            return _describe(top, top, roots, writable=False)
    return None


def find_work_tree(folder: Path, *, stop_at: Sequence[Path] = ()) -> tuple[Path, Path, Path] | None:
    """Return the top of the work tree that holds `folder`, its git directory and the common one.

    The search ends below `stop_at`, and below the user's home. A `.git` that points elsewhere
    counts only if that place points back. This reads the disk, and runs nothing that it names.
    """
    folder = _real(folder, "")
    stops = {_real(path, "") for path in stop_at} | ({_real(Path.home(), "")} - {folder})
    for top in itertools.takewhile(lambda path: path not in stops, (folder, *folder.parents)):
        git_dir, common_dir = git_dirs_of(top)
        if os.path.isfile(git_dir / "HEAD"):  # noqa: PTH113 - Path.is_file can raise.
            trusted = _points_back(top, git_dir, common_dir, Git([top]))
            return (top, git_dir, common_dir) if trusted else None
    return None


def git_dirs_of(top: Path) -> tuple[Path, Path]:
    """A work tree's git directory, and the one that it shares with linked worktrees."""
    pointer = _read(top / ".git")
    git_dir = _real(top, pointer.removeprefix("gitdir: ") if pointer else ".git")
    common_dir = _real(git_dir, _read(git_dir / "commondir"))
    return git_dir, common_dir if git_dir.parent == common_dir / "worktrees" else git_dir


def named_paths(git: Git, configs: Iterable[Path], top: Path) -> Iterator[Path]:
    """The hooks and included files that these config files name, with links not yet followed."""
    for config in configs:
        if not _MAY_NAME_PATHS.search(_read(config)):
            continue
        for origin, key, value in _naming_keys(git, config):
            base = top if key == "core.hookspath" else origin.parent
            path = Path(os.path.normpath(base / os.path.expanduser(value)))  # noqa: PTH111
            if key == "core.hookspath" and top.is_relative_to(path):
                yield from (path / name for name in _HOOKS)
            elif key == "core.hookspath":
                # Husky's folder `_` only calls the hooks that lie beside it.
                yield path.parent if path.parts[-2:] == (".husky", "_") else path
            elif key != "core.worktree":
                yield path


def _points_back(top: Path, git_dir: Path, common_dir: Path, git: Git) -> bool:
    if git_dir != common_dir:
        return _real(git_dir, _read(git_dir / "gitdir")) == top / ".git"
    return git_dir == top / ".git" or _work_tree(git, git_dir) == top


def _describe(top: Path, common_dir: Path, roots: Sequence[Path], *, writable: bool) -> Repository:
    git = Git(roots)
    protected = [top / ".git"] if (top / ".git").is_file() else []
    configs = []
    for git_dir in _with_submodules(common_dir):
        worktrees = list(_lasting_worktrees(git_dir, top, roots))
        own = [git_dir / "config", *(path / "config.worktree" for path in (git_dir, *worktrees))]
        configs += own
        protected += [*own, git_dir / "hooks"]
        protected += [path / name for path in worktrees for name in ("commondir", "gitdir")]
        text = _read(git_dir / "config")
        if git_dir.name == ".git" and not _UNUSUAL_LAYOUT.search(text):
            # git takes config and hooks from wherever this file points.
            protected.append(git_dir / "commondir")
        named_from_submodule = git_dir != common_dir and _MAY_NAME_PATHS.search(text)
        base = _work_tree(git, git_dir) if named_from_submodule else top
        protected += named_paths(git, own, base or git_dir)
    real = tuple(_real(path, "") for path in protected)
    return Repository(top, common_dir, writable, real, tuple(c for c in configs if c in real))


def _with_submodules(common_dir: Path) -> Iterator[Path]:
    yield common_dir
    for folder, children, files in os.walk(common_dir / "modules"):
        if "HEAD" in files:
            children.clear()
            yield from _with_submodules(Path(folder))


def _lasting_worktrees(common_dir: Path, top: Path, roots: Sequence[Path]) -> Iterator[Path]:
    """The git directories of linked worktrees, but for those that the agent may remove or prune."""
    for git_dir in (path.parent for path in common_dir.glob("worktrees/*/commondir")):
        tree = _real(git_dir, _read(git_dir / "gitdir")).parent
        removable = any(root in tree.parents for root in roots) and tree not in (top, *roots)
        if os.path.exists(tree) and not removable:  # noqa: PTH110 - Path.exists can raise.
            yield git_dir


def _work_tree(git: Git, git_dir: Path) -> Path | None:
    keys = _naming_keys(git, git_dir / "config")
    named = [value for _, key, value in keys if key == "core.worktree"]
    return _real(git_dir, named[-1]) if named else None


def _naming_keys(git: Git, config: Path) -> Iterator[tuple[Path, str, str]]:
    """The keys that name other paths: the file that each is in, its name and its value."""
    options = ("--includes", "--show-origin", "-z", "--get-regexp", _NAMING_KEYS)
    fields = os.fsdecode(git.run("config", "--file", str(config), *options) or b"").split("\0")
    for origin, item in zip(fields[::2], fields[1::2], strict=False):
        key, _, value = item.partition("\n")
        if value:
            yield Path(origin.removeprefix("file:")), key, value


def _read(path: Path) -> str:
    with contextlib.suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return os.fsdecode(file.read(_READ_LIMIT)).replace("\0", "").strip()
    return ""


def _real(base: Path, path: str) -> Path:
    return Path(os.path.realpath(base / path))
