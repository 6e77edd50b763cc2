"""The folders that are private to the user: homes, XDG folders and service sockets."""

from __future__ import annotations

import contextlib
import os
import pwd
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from meshkit._system.sandbox.git import Git

if TYPE_CHECKING:
    from meshkit._schema.launch import Launch

XDG_FOLDERS = {
    "XDG_CONFIG_HOME": ".config",
    "XDG_DATA_HOME": ".local/share",
    "XDG_STATE_HOME": ".local/state",
    "XDG_CACHE_HOME": ".cache",
}
_RUNTIME = tuple(map(Path, ("/run", "/var/run", "/var/lib/incus", "/var/snap/lxd/common")))
_SYSTEM = frozenset(
    Path("/", name)
    for name in (
        *("", "bin", "sbin", "lib", "lib32", "lib64", "libx32", "etc", "opt", "var", "var/lib"),
        *("usr", "usr/bin", "usr/sbin", "usr/lib", "usr/local", "usr/share", "nix", "gnu", "snap"),
        *("usr/lib32", "usr/lib64", "usr/libx32", "dev", "proc", "sys", "tmp"),
    )
)
_TAKE_PROJECTS = frozenset(map(Path, ("/", "/opt", "/var", "/usr/local")))


class Home:
    """A launch's home, and ours and the account's if those are others."""

    def __init__(self, launch: Launch) -> None:
        self.path = launch.cwd / launch.home
        self._env = launch.env
        named = [self.path, Path.home()]
        with contextlib.suppress(KeyError):
            named.append(Path(pwd.getpwuid(os.geteuid()).pw_dir))
        self.homes = _real_folders(named)
        self._others = _real_folders([*_xdg_folders(launch.env), *_xdg_folders(os.environ)])
        usual = [home / name for home in self.homes for name in (*XDG_FOLDERS.values(), ".local")]
        self._runtime = _real_folders(_RUNTIME)
        private = (*self.homes, *self._others, *self._runtime, *_real_folders(usual))
        self._broad = {folder for path in private for folder in (path, *path.parents)} | _SYSTEM

    def expand(self, text: str) -> Path:
        """The path for `~/a`, or for `$NAME/a|~/b`: the first choice whose variable is set."""
        choice, _, others = text.partition("|")
        first, _, rest = choice.partition("/")
        if first == "~":
            return self.path / rest
        if (value := self._env.get(first[1:], "")).startswith("/"):
            return Path(value, rest)
        return self.expand(others) if others else self.path / XDG_FOLDERS[first[1:]] / rest

    def is_broad(self, path: Path) -> bool:
        """Whether a real path holds too much to be shown just because something refers to it."""
        return path in self._broad

    def veils(self, launch: Launch, work_trees: Sequence[Path]) -> list[Path]:
        """The real paths to hide."""
        # Git would take a hidden part of a work tree for deleted.
        others = (*self._others, *_real_folders(launch.veiled))
        wanted = [path for path in others if not any(map(path.is_relative_to, work_trees))]
        wanted += self._runtime
        for home in self.homes:
            if home in launch.roots:
                continue
            if home != launch.cwd and home not in _SYSTEM:
                wanted.append(home)
            else:
                wanted += _dot_entries(home)
        found = set(wanted) - _SYSTEM
        outermost = {path for path in found if found.isdisjoint(path.parents)}
        nested = (path for path in others if _is_nested_repository(path, work_trees))
        return sorted(outermost.union(nested))


def closed_to_newcomers(launch: Launch) -> list[Path]:
    """The system's folders that the launch veils. They show only what they hold at its start."""
    return sorted(_TAKE_PROJECTS.intersection(_real_folders(launch.veiled)))


def _is_nested_repository(path: Path, work_trees: Sequence[Path]) -> bool:
    """Whether it lies in a work tree, and is a repository whose files that one can't track."""
    return (
        any(tree in path.parents for tree in work_trees)
        and not any(tree.is_relative_to(path) for tree in work_trees)
        and os.path.isdir(path / ".git")  # noqa: PTH112 - Path's can raise.
    )


def _dot_entries(home: Path) -> Iterator[Path]:
    """The private part of a home that can't be hidden whole, less what its repository needs."""
    tracked = _tracked_entries(home)
    for entry in home.glob(".*"):
        real = Path(os.path.realpath(entry))
        below = home in real.parents and os.path.exists(real)  # noqa: PTH110 - Path's can raise.
        if below and real.relative_to(home).parts[0] not in tracked:
            yield real


def _tracked_entries(home: Path) -> set[str]:
    if not os.path.lexists(home / ".git"):
        return set()
    where = (f"--git-dir={home / '.git'}", f"--work-tree={home}")
    listing = Git([home]).run(*where, "-c", "core.fsmonitor=false", "ls-files", "-z") or b""
    return {".git", *(name.partition("/")[0] for name in os.fsdecode(listing).split("\0"))}


def _xdg_folders(env: Mapping[str, str]) -> Iterator[Path]:
    values = (env.get(name, "") for name in (*XDG_FOLDERS, "XDG_RUNTIME_DIR"))
    return (Path(value) for value in values if value.startswith("/"))


def _real_folders(paths: Sequence[Path]) -> list[Path]:
    return list(dict.fromkeys(Path(os.path.realpath(p)) for p in paths if os.path.isdir(p)))  # noqa: PTH112
