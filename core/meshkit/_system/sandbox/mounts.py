"""What a confined program can see and write."""

from __future__ import annotations

import contextlib
import os
import re
import sys
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import TYPE_CHECKING

from meshkit._base.errors import InvalidOption
from meshkit._system.network.namespace import service_sockets
from meshkit._system.sandbox.git import find_repository
from meshkit._system.sandbox.placeholders import Placeholders

if TYPE_CHECKING:
    from meshkit._schema.launch import Launch

_TMP = Path("/tmp")
# In a longer text, such as a search path or JSON, a name ends at the first separator.
_TMP_MENTION = re.compile(r"""(?<![\w.])/tmp/[^/\s:;,"'\\]+""")


class _Access(Enum):
    READ = auto()
    WRITE = auto()
    PRIVATE = auto()
    HIDDEN = auto()


class Mounts:
    """A rule for each path. The deepest rule above a file decides."""

    def __init__(self) -> None:
        self._rules: dict[Path, tuple[_Access, tuple[str, ...]]] = {}
        self.show(Path("/"))
        self._rules[Path("/dev")] = _Access.PRIVATE, ("--dev",)
        self._rules[Path("/proc")] = _Access.PRIVATE, ("--proc",)

    def grant(self, path: Path) -> None:
        self._rules[path] = _Access.WRITE, ("--bind", str(path))

    def show(self, path: Path, source: Path | None = None) -> None:
        self._rules[path] = _Access.READ, ("--ro-bind", str(source or path))

    def replace(self, path: Path, source: Path) -> None:
        self._rules[path] = _Access.PRIVATE, ("--bind", str(source))

    def reveal(self, path: Path) -> None:
        """Show an entry of a replaced folder after all, if it is still there at the start."""
        if self._access(path) is _Access.PRIVATE and os.path.lexists(path):
            link = path.is_symlink()
            how = ("--symlink", str(path.readlink())) if link else ("--ro-bind-try", str(path))
            self._rules[path] = _Access.READ, how

    def hide(self, path: Path) -> None:
        how = ("--tmpfs",) if path.is_dir() else ("--ro-bind", os.devnull)
        self._rules[path] = _Access.HIDDEN, how

    def pin_parents(self, path: Path) -> None:
        """Make mount points of the writable folders above `path`, so they can't be renamed."""
        for parent in path.parents:
            if self.is_granted(parent):
                self.grant(parent)

    def is_granted(self, path: Path) -> bool:
        return self._access(path) is _Access.WRITE

    def is_hidden(self, path: Path) -> bool:
        return self._access(path) is _Access.HIDDEN

    def arguments(self) -> list[str]:
        mounts, seals = [], []
        for path, (_, how) in sorted(self._rules.items()):
            mounts += [*how, str(path)]
            if how == ("--tmpfs",):
                # Last, since the roots inside it need mount points first.
                seals += ["--remount-ro", str(path)]
        return mounts + seals

    def _access(self, path: Path) -> _Access:
        return next(self._rules[p][0] for p in (path, *path.parents) if p in self._rules)


@dataclass(frozen=True)
class Places:
    """The real paths that a launch names or implies."""

    roots: list[Path]
    state: list[Path]
    git_dirs: list[Path]
    hidden: list[Path]
    visible: list[Path]
    protected: list[Path]
    private: dict[Path, Path]
    """For each conversation folder, what takes its place."""


def find_places(launch: Launch) -> Places:
    roots = [launch.cwd, *launch.roots]
    monad_home = Path(os.environ.get("MONAD_HOME") or "~/.meshkit").expanduser().absolute()
    services = [] if launch.network is None else service_sockets()
    hidden = [_real(launch, path) for path in (*launch.hidden, monad_home, *services)]
    repositories = [found for root in roots if (found := find_repository(root, hidden))]
    folders = launch.conversation_folders if launch.private_conversations else ()
    private = {_real(launch, folder): launch.stored_at(folder) for folder in folders}
    state = [_real(launch, path) for path in launch.state]
    protected = [_real(launch, path) for path in launch.protected]
    return Places(
        roots=roots,
        state=[path for path in state if not any(map(path.is_relative_to, private))],
        git_dirs=[repository.common_dir for repository in repositories if repository.writable],
        hidden=hidden,
        visible=[real for path in launch.visible if (real := _real(launch, path)) not in roots],
        protected=protected + [path for found in repositories for path in found.protected],
        private=private,
    )


def plan_mounts(
    launch: Launch,
    argv: list[str],
    env: dict[str, str],
    private: Path,
    cache: Path,
    placeholders: Placeholders,
) -> Mounts:
    places = find_places(launch)
    roots, state, git_dirs, hidden = places.roots, places.state, places.git_dirs, places.hidden
    for path in (*state, *places.private):
        if not path.exists():
            path.mkdir(mode=0o700, parents=True, exist_ok=True)
    own = [cache, *([launch.scratch.resolve()] if launch.scratch else [])]

    mounts = Mounts()
    for path in filter(os.path.exists, hidden):
        mounts.hide(path)
    for path in (*roots, *state, *git_dirs, *own):
        mounts.grant(path)
    if not mounts.is_granted(_TMP.resolve()):
        (private / "tmp").mkdir()
        mounts.replace(_TMP.resolve(), private / "tmp")
        for entry in _tmp_entries(launch, argv, env, [*roots, *state, *git_dirs]):
            mounts.reveal(entry)
    _separate_conversations(mounts, places)
    for path in places.visible:
        path.stat()  # A missing one fails here, with its name.
        mounts.show(path)
        mounts.pin_parents(path)
    if mounts.is_hidden(Path(argv[0]).resolve()):
        raise InvalidOption(
            f"{argv[0]!r} is in a folder that the sandbox hides; move it, or grant it as a root"
        )

    # A hidden folder that doesn't exist yet mustn't be the agent's to make.
    unmade = [path for path in hidden if not os.path.exists(path)]  # noqa: PTH110
    for path in sorted({*places.protected, *unmade}):
        if mounts.is_granted(path):
            tracked = not any(path.is_relative_to(folder) for folder in (*state, *git_dirs))
            target, source = placeholders.hold(path, in_work_tree=tracked)
            if target is not None:
                mounts.show(target, source)
                mounts.pin_parents(target)
    for path in filter(os.path.exists, hidden):
        mounts.pin_parents(path)
    return mounts


def _separate_conversations(mounts: Mounts, places: Places) -> None:
    for folder, source in places.private.items():
        if any(root.is_relative_to(folder) for root in places.roots):
            raise InvalidOption(
                f"the provider stores conversations in {str(folder)!r}, which holds a root, so "
                "they can't be private; have it store them elsewhere"
            )
        # Following a link that an agent left there would make its target writable.
        if source.resolve() != source:
            raise InvalidOption(f"{str(source)!r} leads through a symbolic link; remove the link")
        source.mkdir(mode=0o700, parents=True, exist_ok=True)
        mounts.pin_parents(source / "entry")
        mounts.replace(folder, source)


def _real(launch: Launch, path: Path) -> Path:
    if path.parts[:1] == ("~",):
        path = launch.home.joinpath(*path.parts[1:])
    return Path(os.path.realpath(launch.cwd / path))


def _tmp_entries(
    launch: Launch, argv: list[str], env: dict[str, str], granted: list[Path]
) -> set[Path]:
    """The entries of the real /tmp that the launch has to do with.

    Each is shown whole and read-only, so that a root's neighbours behave as they do elsewhere:
    they can be read, and a write fails where it would otherwise vanish in the private /tmp.
    """
    texts = [
        *argv,
        *env.values(),
        *map(str, granted),
        *map(str, (*launch.state, *launch.visible)),
        *read_shebang(argv[0]),
    ]
    texts += [str(launch.home), sys.prefix, sys.base_prefix, __file__]
    for server in launch.mcp_servers.values():
        texts += [server.command or "", *server.args, *server.env.values()]
    paths = {Path(mention) for text in texts for mention in _TMP_MENTION.findall(text)}
    paths |= {Path(text) for text in texts if text.startswith("/") and len(text) < 4096}
    paths |= {Path(os.path.realpath(path)) for path in paths}
    tmp = _TMP.resolve()
    return {
        tmp / path.relative_to(top).parts[0]
        for path in map(Path, map(os.path.normpath, paths))
        for top in (_TMP, tmp)
        if top in path.parents
    }


def read_shebang(program: str) -> list[str]:
    """The words of a script's #! line, split as the kernel does: a CR is part of a word."""
    with contextlib.suppress(OSError), Path(program).open("rb") as file:
        if (line := file.readline(256)).startswith(b"#!"):
            return re.findall(r"[^ \t\n\0]+", os.fsdecode(line[2:]))
    return []
