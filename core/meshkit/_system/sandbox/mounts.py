"""The table of what a confined program can see and write, and its bubblewrap arguments."""

import os
from collections.abc import Iterable
from enum import Enum, auto
from pathlib import Path


class Access(Enum):
    READ = auto()
    WRITE = auto()
    PRIVATE = auto()
    """Writable, but the real folder never changes."""
    VEILED = auto()
    """Not there, unless the launch needs it."""
    HIDDEN = auto()
    """Not there, even if the launch refers to it."""


class Mounts:
    """A rule for each real path. The deepest rule above a file decides."""

    def __init__(self) -> None:
        self._rules: dict[Path, tuple[Access, tuple[str, ...]]] = {}
        self.show(Path("/"))
        self._rules[Path("/dev")] = Access.PRIVATE, ("--dev",)
        self._rules[Path("/proc")] = Access.PRIVATE, ("--proc",)

    def grant(self, path: Path) -> None:
        self._rules[path] = Access.WRITE, ("--bind", str(path))

    def show(self, path: Path, source: Path | None = None) -> None:
        self._rules[path] = Access.READ, ("--ro-bind", str(source or path))

    def reveal(self, path: Path) -> None:
        """Show a file, a folder or a link itself, if it is still there at the start."""
        if os.path.lexists(path):
            link = path.is_symlink()
            how = ("--symlink", str(path.readlink())) if link else ("--ro-bind-try", str(path))
            self._rules[path] = Access.READ, how

    def replace(self, path: Path, source: Path, access: Access = Access.PRIVATE) -> None:
        self._rules[path] = access, ("--bind", str(source))

    def grant_unmounted(self, path: Path) -> None:
        """Note a writable file that comes with what is mounted on its folder."""
        self._rules[path] = Access.WRITE, ()

    def overlay(self, path: Path) -> None:
        """Show a folder, and keep what is written to it in memory."""
        self._rules[path] = Access.PRIVATE, ("--overlay-src", str(path), "--tmp-overlay")

    def hide(self, path: Path, access: Access = Access.HIDDEN) -> None:
        how = ("--tmpfs",) if path.is_dir() else ("--ro-bind", os.devnull)
        self._rules[path] = access, how

    def freeze(self, folder: Path) -> None:
        """Show what a folder holds now, and nothing that is put in it later."""
        self.hide(folder, Access.VEILED)
        self.reveal_all(folder.iterdir())

    def reveal_all(self, paths: Iterable[Path]) -> None:
        """Reveal each path that has no rule of its own."""
        for path in paths:
            if path not in self._rules:
                self.reveal(path)

    def pin_parents(self, path: Path) -> None:
        """Make mount points of the writable folders above `path`, so they can't be renamed."""
        for parent in path.parents:
            if self.is_granted(parent):
                self.grant(parent)

    def access(self, path: Path) -> Access:
        return self._rule(path)[0]

    def below(self, folder: Path) -> dict[Path, tuple[str, ...]]:
        """The mounts inside a folder, each with its bubblewrap option."""
        return {path: how for path, (_, how) in self._rules.items() if folder in path.parents}

    def is_granted(self, path: Path) -> bool:
        return self.access(path) is Access.WRITE

    def is_veiled(self, path: Path) -> bool:
        return self.access(path) is Access.VEILED

    def is_there(self, path: Path) -> bool:
        """Whether the program finds the real file at `path`."""
        access, how = self._rule(path)
        return access in (Access.READ, Access.WRITE) or "--tmp-overlay" in how

    def can_reveal(self, path: Path) -> bool:
        """Whether `path` is out of sight only because nothing has needed it."""
        access, how = self._rule(path)
        return access is Access.VEILED or (access is Access.PRIVATE and how[0] == "--bind")

    def leads_somewhere(self, path: Path) -> bool:
        """Whether the program finds anything at `path`, if only the way to something below."""
        if self.access(path) not in (Access.VEILED, Access.HIDDEN):
            return True
        return any(mounted.parts[: len(path.parts)] == path.parts for mounted in self._rules)

    def arguments(self) -> list[str]:
        mounts, seals = [], []
        for path, (_, how) in sorted(self._rules.items()):
            mounts += [*how, str(path)] if how else []
            if how == ("--tmpfs",):
                # Last, since the roots inside it need mount points first.
                seals += ["--remount-ro", str(path)]
        return mounts + seals

    def _rule(self, path: Path) -> tuple[Access, tuple[str, ...]]:
        while (rule := self._rules.get(path)) is None:
            path = path.parent
        return rule
