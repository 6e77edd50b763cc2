"""What the user's own repository says of a folder: what it ignores, tracks and has committed.

An agent may have written all of it. So it is only read, and by commands that run no program.
"""

import fnmatch
import functools
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from meshkit._base.errors import GitFailed
from meshkit._system.sandbox.confined_git import ConfinedGit
from meshkit._system.sandbox.git import Git, git_dirs_of
from meshkit._system.untrusted_files import open_folder

_MAX_RULES_BYTES = 1024 * 1024
_TIMEOUT = 30
_MERGE_IN_REFLOG = re.compile(r"\t(pull|merge|rebase|commit \(merge\))")


class Repository:
    """The repository around a folder. If there is none, it tracks and has committed nothing."""

    def __init__(self, folder: Path, home: Path) -> None:
        self._folder = folder
        self._above: list[Path] = []
        self._git_dirs: tuple[Path, Path] | None = None
        # A repository of dotfiles in the home is not that of every folder below it.
        stops, way = (home, Path.home().resolve()), (folder, *folder.parents)
        for depth, top in enumerate(way):
            if top in stops:
                break
            if os.path.lexists(top / ".git"):
                self._above, self._git_dirs = list(way[depth:0:-1]), git_dirs_of(top)
                break
        self._top = self._above[0] if self._above else folder

    @property
    def index(self) -> Path | None:
        return self._git_dirs[0] / "index" if self._git_dirs else None

    def count_merges(self) -> int:
        """Count the pulls, merges and rebases that git has logged, and one that is unfinished."""
        if self._git_dirs is None:
            return 0
        logged = _MERGE_IN_REFLOG.findall(_read(self._git_dirs[0] / "logs/HEAD"))
        return len(logged) + os.path.lexists(self._git_dirs[0] / "MERGE_HEAD")

    def outer_rules(self) -> bytes:
        """Return the ignore rules that no file in the folder holds, as if they were at its top."""
        files = [(_users_ignore_file(self._folder), self._top)]
        files += [(self._git_dirs[1] / "info/exclude", self._top)] if self._git_dirs else []
        files += [(folder / ".gitignore", folder) for folder in self._above]
        rules = (
            rule
            for file, base in files
            for line in _read(file).splitlines()
            for rule in _as_seen_from(self._folder.relative_to(base).parts, line)
        )
        return os.fsencode("\n".join(rules))

    def tracked(self, own: ConfinedGit) -> list[str]:
        """List the folder's files that are in its index, in order. `own` is the store's git."""
        if self.index is None or not os.path.isfile(self.index):  # noqa: PTH113 - Never raises.
            return []
        env = {**own.env, "GIT_INDEX_FILE": str(self.index)}
        git = replace(own, read=[self.index.parent], env=env, timeout=_TIMEOUT)
        prefix = "".join(f"{part}/" for part in self._folder.relative_to(self._top).parts)
        try:
            paths = os.fsdecode(git.run("ls-files", "-z", "--sparse")).split("\0")[:-1]
        except GitFailed:
            return []
        return sorted(path.removeprefix(prefix) for path in paths if path.startswith(prefix))

    def committed(self, since: str) -> set[str]:
        """Return the ids of all that is in HEAD, or in a commit made since this time."""
        if self._git_dirs is None:
            return set()
        env = {"GIT_DIR": str(self._git_dirs[0]), "GIT_ALLOW_PROTOCOL": "none"}
        git = ConfinedGit(read=self._git_dirs, env=env, timeout=_TIMEOUT)
        options = ("--objects", "--no-object-names", "--missing=allow-any", "--ignore-missing")
        try:
            listed = git.run("rev-list", *options, "--all", f"--since={since}", "HEAD^{tree}")
        except GitFailed:
            return set()
        return set(listed.decode().split())


def _as_seen_from(way: tuple[str, ...], line: str) -> Iterator[str]:
    """Rewrite a rule for the folder that lies down this way from the rule's own."""
    sign, pattern = ("!", line[1:]) if line.startswith("!") else ("", line)
    if not way or "/" not in pattern.rstrip("/ "):
        yield line
    elif not line.startswith("#"):
        yield from (f"{sign}/{rest}" for rest in _below(way, pattern.lstrip("/")))


def _below(way: tuple[str, ...], pattern: str) -> Iterator[str]:
    """Yield what is left of a pattern once it has matched the way."""
    for name in way:
        first, _, rest = pattern.partition("/")
        if first == "**":
            break
        if not (rest and fnmatch.fnmatchcase(name, first)):
            return
        pattern = rest
    yield pattern


def _users_ignore_file(folder: Path) -> Path:
    settings = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "git"
    for config in (Path.home() / ".gitconfig", settings / "config"):
        if named := _ignore_file_in(config, _read(config), folder):
            return named
    return settings / "ignore"


@functools.lru_cache(maxsize=256)
def _ignore_file_in(config: Path, text: str, folder: Path) -> Path | None:
    if not any(word in text.lower() for word in ("excludesfile", "[include")):
        return None
    options = ("--includes", "--type=path", "-z", "--get", "core.excludesFile")
    named = Git([folder]).run("config", "--file", str(config), *options)
    return Path(os.fsdecode(named[:-1])) if named else None


def _read(path: Path) -> str:
    real = Path(os.path.realpath(path))
    with suppress(OSError), open_folder(real.parent, as_runtime=False) as folder:
        return folder.read(real.name, _MAX_RULES_BYTES).decode("utf-8-sig", "surrogateescape")
    return ""
