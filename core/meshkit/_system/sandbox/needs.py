"""What a launch needs of the veiled folders: its programs, their installs and its settings."""

from __future__ import annotations

import contextlib
import importlib.util
import os
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from meshkit._system.sandbox.commands import commands_in
from meshkit._system.sandbox.links import links_below
from meshkit._system.sandbox.places import Places, absolute
from meshkit._system.sandbox.toolchains import FOLDER_VARIABLES, TOOLCHAINS

if TYPE_CHECKING:
    from meshkit._schema.launch import Launch
    from meshkit._system.sandbox.mounts import Mounts

# What the system keeps in /run besides sockets. The files in /etc may be links into it.
_SYSTEM = (
    *("/etc/resolv.conf", "/etc/hosts", "/etc/localtime", "/run/systemd/resolve", "/run/nscd"),
    *("/run/current-system", "/run/opengl-driver", "/run/shm"),
)
_SYSTEM_PROGRAMS = ("/usr/", "/bin/", "/sbin/", "/etc/", "/nix/")
_PROGRAM_FOLDERS = ("bin", "sbin", "shims", "condabin")
# A folder with one of these is all toolchain. Any other may be a project, with secrets of its own.
_MARKS_A_TOOLCHAIN = (
    *("conda-meta", "Cellar", "go.env", "jmods"),
    *("versions/../shims", "installs/../shims"),  # A version manager has both folders.
)
_PARTS_OF_AN_INSTALL = (
    *("bin", "lib", "lib64", "libexec", "include", "share", "pyvenv.cfg"),
    *("gems", "specifications", "extensions"),
)
# These name installs that may have credentials beside them, as ~/.gem has.
_NAME_INSTALLS = ("GEM_HOME", "GEM_PATH", "NPM_CONFIG_PREFIX", "N_PREFIX")
_SCRIPTS = (".py", ".js", ".mjs", ".cjs", ".ts", ".sh", ".rb", ".pl", ".jar")
# These start an agent without being one, and files of their name hold other secrets.
_LAUNCHERS = {
    *("env", "cargo", "uv", "npm", "pnpm", "yarn", "bun", "mise", "git", "ssh", "docker"),
    *("bundle", "conda", "gem", "gradle", "nix", "pixi"),
}
_NOT_SCRIPTS = (".exe", ".dll", ".EXE", ".DLL")  # WSL has thousands on PATH, on a slow disk.
_NOT_NEEDED = ("PWD", "OLDPWD", "TMPDIR", "GIT_CONFIG_GLOBAL")
_PATH_MAX = 4096


def find_needs(
    launch: Launch,
    argv: Sequence[str],
    env: dict[str, str],
    places: Places,
    mounts: Mounts,
    *,
    also: Iterable[Path],
) -> set[Path]:
    """The real paths to show read-only. Some may be in sight already."""
    needs = _Needs(places, mounts)
    toolchains = map(places.home.expand, TOOLCHAINS)
    for path in (*also, *places.work_trees, *map(Path, _SYSTEM), *toolchains):
        needs.add(path)
    needs.add_meshkit()
    needs.add_variables({name: text for name, text in env.items() if not is_prose(launch, text)})
    needs.add_command([word for word in argv if not is_prose(launch, word)])
    for server in launch.mcp_servers.values():
        needs.add_command([server.command or "", *server.args])
        needs.add_variables(server.env)
    for path in launch.protected:
        needs.add_settings(absolute(launch, path), runs=True)
    for path in (absolute(launch, path) for path in launch.read):
        if any(part.startswith(".") for part in path.parts):
            needs.add_settings(path, runs=False)
    program = Path(launch.command[0] if launch.command else argv[0]).name
    for name in {launch.provider, program} - _LAUNCHERS:
        needs.add_settings(places.home.expand("$XDG_CONFIG_HOME") / name, runs=False)
        if not launch.state:  # The adapter doesn't know its program's folders.
            needs.add_settings(places.home.path / f".{name}", runs=False)
            needs.add(places.home.expand("$XDG_DATA_HOME") / name)
            for suffix in (".json", ".toml", ".yml", ".yaml", ".conf.yml"):
                needs.add(places.home.path / f".{name}{suffix}")
    return needs.paths


def is_prose(launch: Launch, text: str) -> bool:
    """Whether an argument or a variable carries an option that is no path, whatever it looks like.

    Others may have chosen these, as a provider does the name of its conversation.
    """
    options = (launch.instructions, launch.model, launch.reasoning_effort, launch.resume)
    return any(text == option or text.endswith(f"={option}") for option in options if option)


def read_shebang(program: str) -> list[str]:
    """The words of a script's #! line, split as the kernel does: a CR is part of a word."""
    # This runs for hundreds of shims, so it makes no Path.
    with contextlib.suppress(OSError), open(program, "rb", buffering=0) as file:  # noqa: PTH123
        if (start := file.read(256)).startswith(b"#!"):
            return re.findall(r"[^ \t\0]+", os.fsdecode(start[2:].partition(b"\n")[0]))
    return []


class _Needs:
    def __init__(self, places: Places, mounts: Mounts) -> None:
        self.paths: set[Path] = set()
        self._mounts = mounts
        self._home, self._links = places.home, places.links
        self._programs: set[Path] = set()
        self._installs: set[Path] = set()
        self._folders: set[Path] = set()

    def add(self, path: Path) -> Path | None:
        """Need one file or folder. Returns its real path, unless that is not to be shown."""
        real = self._links.trusted(path) if os.path.exists(path) else None  # noqa: PTH110
        if real is None or self._home.is_broad(real):
            return None
        self.paths.add(real)
        return real

    def add_meshkit(self) -> None:
        """Need our interpreter and packages, which run the bridge, the relay and the demo."""
        self._add_program(Path(sys.executable))
        for prefix in (sys.prefix, sys.base_prefix):
            self._add_install(Path(prefix))
        self._add_paths(os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep))
        self._add_paths(path for path in sys.path if path.endswith("-packages"))
        for name in [name for name in sys.modules.copy() if re.fullmatch(r"meshkit\w*", name)]:
            self._add_module(name)

    def add_variables(self, env: dict[str, str]) -> None:
        for name, value in env.items():
            if name == "PATH":
                for folder in filter(os.path.isabs, value.split(os.pathsep)):
                    self._add_program_folder(Path(folder))
            elif name == "VIRTUAL_ENV" and value.startswith("/"):
                self._add_program_folder(Path(value, "bin"))
            elif name in _NAME_INSTALLS:
                for folder in filter(os.path.isabs, value.split(os.pathsep)):
                    self._add_install(Path(folder))
            elif name not in FOLDER_VARIABLES and name not in _NOT_NEEDED:
                self._add_paths(value.split(os.pathsep) if name.endswith("PATH") else [value])

    def add_command(self, words: Sequence[str]) -> None:
        """Need a program, and the paths among its arguments."""
        self._add_paths(re.sub(r"^--[\w-]+=", "", word) for word in words)
        if words[:1] == [sys.executable] and "-m" in words[:-1]:
            self._add_module(words[words.index("-m") + 1].partition(".")[0])

    def add_settings(self, path: Path, *, runs: bool) -> None:
        """Need settings, what they link to, and if `runs`, the programs that they name."""
        real = self.add(path)
        if real is None or self._links.in_work_tree(real):
            return
        for link in links_below(real):
            self.add(link)
        for command in commands_in(real, self._home.path) if runs else ():
            for flag, word in zip(["", *command], command, strict=False):
                if word.startswith("/") and flag in ("--directory", "--project"):
                    self.add(Path(word))
                elif word.startswith("/"):
                    self._add_program(Path(word))

    def _add_paths(self, texts: Iterable[str]) -> None:
        for text in texts:
            if text.startswith(("/", "~/")) and len(text) < _PATH_MAX:
                path = Path(text) if text[0] == "/" else self._home.path / text[2:]
                self.add(path)
                self._add_program(path)

    def _add_module(self, name: str) -> None:
        with contextlib.suppress(ImportError, ValueError):
            if spec := importlib.util.find_spec(name):
                self._add_paths(spec.submodule_search_locations or [spec.origin or ""])

    def _add_program_folder(self, folder: Path) -> None:
        real = self.add(folder)
        if real is None or real in self._folders or self._links.in_work_tree(real):
            return
        self._folders.add(real)
        self._add_surroundings(real / "program")
        veiled = self._mounts.is_veiled(real)
        with contextlib.suppress(OSError):
            for entry in list(os.scandir(real)):
                # This runs for thousands of programs, so it passes over most at little cost.
                if entry.is_symlink():
                    target = os.readlink(entry)  # noqa: PTH115
                    if "/" in target and not os.path.normpath(
                        os.path.join(real, target)  # noqa: PTH118
                    ).startswith(_SYSTEM_PROGRAMS):
                        self._add_program(Path(entry))
                elif veiled and entry.is_file() and not entry.name.endswith(_NOT_SCRIPTS):
                    self._add_interpreter(entry.path)

    def _add_program(self, path: Path) -> None:
        if path in self._programs or not os.path.isfile(path):  # noqa: PTH113
            return
        self._programs.add(path)
        route = self._links.follow(path)
        runs = os.access(path, os.X_OK) or route.real.suffix in _SCRIPTS
        if runs and self.add(path) and not self._links.in_work_tree(route.real):
            for step in (*route.links, route.real):
                self._add_surroundings(step)
            self._add_interpreter(str(route.real))

    def _add_interpreter(self, script: str) -> None:
        for word in read_shebang(script)[:1]:
            if (
                word.startswith("/")
                and not word.startswith(_SYSTEM_PROGRAMS)
                and Path(word) not in self._programs
                and not self._links.is_suspect(Path(script))
            ):
                self._add_program(Path(word))

    def _add_surroundings(self, program: Path) -> None:
        """Need the install or the package that a program is part of."""
        if "node_modules" in (parts := program.parts):
            self.add(Path(*parts[: parts.index("node_modules") + 1]))
            return
        if program.parent.name in _PROGRAM_FOLDERS:
            self._add_install(program.parent.parent)
        if program.suffix == ".py":
            for package in program.parents:
                if not (os.path.lexists(package / "__init__.py") and self.add(package)):
                    break
        if program.suffix.endswith(("js", "ts")):
            for part in (program, *program.parents[:2]):
                if self.add(part.parent / "package.json"):
                    self.add(part.parent / "node_modules")
                    # A stray package.json in the home makes no package of the folders there.
                    if not self._home.is_broad(part.parent):
                        self.add(part)
                    break

    def _add_install(self, prefix: Path) -> None:
        if prefix in self._installs or self._home.is_broad(prefix):
            return
        self._installs.add(prefix)
        marks = filter(os.path.lexists, (prefix / name for name in _MARKS_A_TOOLCHAIN))
        if not all(map(self._links.is_suspect, marks)):
            self.add(prefix)
        else:
            for name in _PARTS_OF_AN_INSTALL:
                self.add(prefix / name)
