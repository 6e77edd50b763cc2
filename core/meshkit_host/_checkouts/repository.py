"""A git repository that agents may have written, and a git that runs nothing which it names."""

import fcntl
import functools
import hashlib
import os
import re
import subprocess
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from meshkit.hosting import ConfinedGit, find_work_tree, open_folder
from meshkit_host._base.errors import StateConflict
from meshkit_host._base.home import REPOSITORY_LOCKS_FOLDER

_NO_PROGRAMS = {
    "core.alternateRefsCommand": "true",
    "submodule.recurse": "false",
    "commit.gpgSign": "false",
}
_HARMLESS_INSTEAD = {
    re.compile(r"filter\..+\.(clean|smudge|process)"): "",
    re.compile(r"filter\..+\.required"): "false",
    re.compile(r"merge\..+\.driver"): "git merge-file %A %O %B",
    re.compile(r"hook\..+\.command"): "true",
}
_OF_THE_USER = ("user.name", "user.email", "core.autocrlf", "core.eol")
_PATIENCE = 10
_MOST_NAMED = 20


class Person(NamedTuple):
    name: str
    email: str

    @property
    def variables(self) -> dict[str, str]:
        """What makes this the author and the committer, whatever git's config says."""
        roles = ("GIT_AUTHOR", "GIT_COMMITTER")
        return {f"{r}_{part.upper()}": v for r in roles for part, v in self._asdict().items()}


@dataclass(frozen=True)
class Repository:
    top: Path
    git_dir: Path
    common_dir: Path
    """The same as `git_dir`, unless `top` is a linked worktree."""
    home: Path
    """The host's."""

    @functools.cached_property
    def git(self) -> ConfinedGit:
        """git here, which can write to the git directory and only read the files."""
        places = {"GIT_DIR": str(self.git_dir), "GIT_WORK_TREE": str(self.top)}
        plain = ConfinedGit(
            read=[self.top],
            write=[self.common_dir],
            cwd=self.top,
            env=places | {"GIT_ALLOW_PROTOCOL": "none"},
        )
        listing = replace(plain, timeout=_PATIENCE).run("config", "--list", "--name-only", "-z")
        settings = _NO_PROGRAMS | self.user_settings
        for pattern, harmless in _HARMLESS_INSTEAD.items():
            settings |= dict.fromkeys(filter(pattern.fullmatch, split(listing)), harmless)
        ignored = Path(settings["core.excludesfile"])
        return widened(
            plain,
            read=[ignored] if ignored.is_file() else [],
            env=as_variables(settings),
        )

    @functools.cached_property
    def user_settings(self) -> dict[str, str]:
        """The user's own identity, line endings and ignore file, as they hold here."""
        folder = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
        settings = {"core.excludesfile": str(folder / "git/ignore")}
        fields: list[str] = []
        with suppress(OSError, subprocess.TimeoutExpired):  # Listing the config runs nothing.
            listing = subprocess.run(
                ["git", "--git-dir", self.git_dir, "config", "--list", "--show-scope", "-z"],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                cwd="/",
                timeout=_PATIENCE,
            )
            fields = split(listing.stdout)
        for scope, entry in zip(fields[::2], fields[1::2], strict=True):
            name, _, value = entry.partition("\n")
            if name == "core.excludesfile" and scope in ("system", "global"):
                settings[name] = os.path.realpath(os.path.expanduser(value))  # noqa: PTH111
            elif name in _OF_THE_USER and value:
                settings[name] = value
        return settings

    @property
    def user(self) -> Person:
        settings = self.user_settings
        return Person(
            settings.get("user.name", "meshkit"), settings.get("user.email", "host@meshkit.invalid")
        )

    @property
    def branch(self) -> str | None:
        """The branch that is checked out. No process is started, so it is cheap to ask."""
        with suppress(OSError), open_folder(self.git_dir, as_runtime=False) as folder:
            head = folder.read("HEAD", 4096).decode(errors="replace").strip()
            if (name := head.removeprefix("ref: refs/heads/")) != head:
                # With a reftable, the file holds only this.
                return name if name != ".invalid" else line(self.git, "branch", "--show-current")
        return None

    def commit_of(self, name: str) -> str | None:
        found = self.git.run("rev-parse", "-q", "--verify", f"{name}^{{commit}}", ok=(0, 1))
        return found.decode().strip() or None

    def has(self, *names: str) -> bool:
        """Whether the git directory has any of these entries."""
        return any(os.path.lexists(self.git_dir / name) for name in names)

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keep meshkit's other merges and clones waiting, on any host."""
        # Not in the repository: a sandbox there holds its folders' locks, and so could an agent.
        (locks := self.home / REPOSITORY_LOCKS_FOLDER).mkdir(mode=0o700, exist_ok=True)
        with (locks / hashlib.sha256(bytes(self.common_dir)).hexdigest()).open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield


def repository_at(folder: Path, home: Path) -> Repository | None:
    """Return the repository that a folder is in, looking no further up than the host's home."""
    found = find_work_tree(folder, stop_at=[home])
    return Repository(*found, home) if found else None


def require_repository(folder: Path, home: Path) -> Repository:
    if (repository := repository_at(folder, home)) is None:
        raise StateConflict(
            f"{folder} is not in a git repository, which a member's own checkout needs; "
            "run `git init` and commit there, or use the shared checkout",
            code="NO_REPOSITORY",
        )
    return repository


def widened(
    git: ConfinedGit,
    *,
    read: Iterable[Path] = (),
    write: Iterable[Path] = (),
    env: Mapping[str, str] | None = None,
) -> ConfinedGit:
    """Return the same git, with more paths and variables."""
    return replace(
        git, read=[*git.read, *read], write=[*git.write, *write], env={**git.env, **(env or {})}
    )


def as_variables(settings: dict[str, str]) -> dict[str, str]:
    """Return the variables that give git these settings. Unlike `-c`, they take any name."""
    variables = {"GIT_CONFIG_COUNT": str(len(settings))}
    for number, (name, value) in enumerate(settings.items()):
        variables |= {f"GIT_CONFIG_KEY_{number}": name, f"GIT_CONFIG_VALUE_{number}": value}
    return variables


def line(git: ConfinedGit, *arguments: str, given: bytes = b"") -> str:
    return git.run(*arguments, given=given).decode(errors="replace").strip()


def split(output: bytes) -> list[str]:
    """Return the fields that git printed under `-z`."""
    return os.fsdecode(output).split("\0")[:-1]


def joined(paths: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(path) + b"\0" for path in paths)


def differences(git: ConfinedGit, command: str, *arguments: str) -> dict[str, str]:
    """Return the paths that a `diff-` command finds, each with git's letter for its change."""
    # To look inside a submodule, git would run a status there, under that one's config.
    options = ("-r", "-z", "--name-status", "--no-renames", "--ignore-submodules=dirty")
    fields = split(git.run(command, *options, *arguments))
    return dict(zip(fields[1::2], fields[::2], strict=True))


def printable(paths: Iterable[str]) -> list[str]:
    return sorted({os.fsencode(path).decode(errors="backslashreplace") for path in paths})


def refusal(code: str, problem: str, paths: Iterable[str], remedy: str) -> StateConflict:
    """Return the refusal that names the files in a merge's way."""
    files = printable(paths)
    more = f" and {len(files) - _MOST_NAMED} more" if len(files) > _MOST_NAMED else ""
    message = f"nothing was merged: {problem} in {', '.join(files[:_MOST_NAMED])}{more}; {remedy}"
    return StateConflict(message, code=code, details={"files": files})
