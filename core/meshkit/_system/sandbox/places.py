"""The real paths that a launch names or implies."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from meshkit._base.home import monad_home
from meshkit._system.sandbox.git import Repository, find_repository
from meshkit._system.sandbox.home import Home
from meshkit._system.sandbox.links import Links, links_below

if TYPE_CHECKING:
    from meshkit._schema.launch import Launch


@dataclass(kw_only=True)
class Places:
    """What a launch may write and read, and what is kept from it."""

    home: Home
    links: Links
    roots: list[Path]
    work_trees: list[Path]
    """The roots and the tops of their repositories, but for any that holds a home."""
    git_dirs: list[Path]
    hidden: list[Path]
    visible: list[Path]
    repositories: list[Repository]
    protected: list[Path]
    checked: list[Path] = field(default_factory=list)
    """The protected paths among a work tree's files. Nothing is mounted on these."""
    sealed: list[Path] = field(default_factory=list)
    """The protected paths in the provider's state, and the links there that lead to any."""
    state: list[Path] = field(default_factory=list)
    read: list[Path] = field(default_factory=list)
    veiled: list[Path] = field(default_factory=list)
    private: dict[Path, Path] = field(default_factory=dict)
    """For each conversation folder, what takes its place."""
    unfollowed: dict[Path, tuple[Path, str]] = field(default_factory=dict)
    """For each link that an agent may have made, where it leads and the flag that grants that."""

    @property
    def writable(self) -> list[Path]:
        return [*self.roots, *self.state, *self.git_dirs]

    def is_work_file(self, path: Path) -> bool:
        """Whether a path is in a root, and neither git's own nor the provider's."""
        others = (*self.state, *self.git_dirs, *self.home.homes)
        for folder in (path, *path.parents):
            if folder in others:
                return False
            if folder in self.roots:
                return path.name != ".git" and path != folder
        return False


def find_places(launch: Launch) -> Places:
    """Resolve a launch's paths. This reads the disk."""
    home, roots = Home(launch), [launch.cwd, *launch.roots]
    hidden = [_real(launch, path) for path in (*launch.hidden, monad_home())]
    # A repository of dotfiles in the home is not that of every folder below it.
    stops = [*hidden, *(path for path in home.homes if path not in roots)]
    tops = [top for root in roots if (top := _repository_top(root, stops))]
    work_trees = [
        path for path in (*roots, *tops) if not any(h.is_relative_to(path) for h in home.homes)
    ]
    read_only = list(_read_only(launch, stops))
    roots = [root for root in roots if not any(map(root.is_relative_to, read_only))]
    found_in = (find_repository(root, stops, roots) for root in roots)
    repositories = [found for found in found_in if found and found.common_dir not in read_only]
    protected = [_real(launch, path) for path in launch.protected]
    places = Places(
        home=home,
        links=Links(work_trees, [*roots, *(_real(launch, path) for path in launch.state)]),
        roots=roots,
        work_trees=work_trees,
        git_dirs=[repository.common_dir for repository in repositories if repository.writable],
        repositories=repositories,
        hidden=hidden,
        visible=[real for path in launch.visible if (real := _real(launch, path)) not in roots],
        protected=protected + [path for found in repositories for path in found.protected],
    )
    places.visible += read_only
    _add_state(places, launch)
    places.checked = [path for path in places.protected if places.is_work_file(path)]
    places.sealed = list(dict.fromkeys(_sealed(places, launch)))
    granted = (_follow(places, absolute(launch, path), "--read") for path in launch.read)
    places.read = [path for path in granted if path and os.path.exists(path)]  # noqa: PTH110
    veils = home.veils(launch, work_trees)
    veils += [path for path in launch.veiled if path.parent in places.state and path not in veils]
    settled = (*places.read, *hidden)
    places.veiled = [path for path in veils if not any(map(path.is_relative_to, settled))]
    return places


def absolute(launch: Launch, path: Path) -> Path:
    """A path of the launch, with `~` as its home, and with its links unresolved."""
    if path.parts[:1] == ("~",):
        path = launch.home.joinpath(*path.parts[1:])
    return launch.cwd / path


def _read_only(launch: Launch, stops: list[Path]) -> Iterator[Path]:
    for folder in launch.read_only:
        yield folder
        if (repository := find_repository(folder, stops)) and repository.writable:
            yield repository.common_dir


def _add_state(places: Places, launch: Launch) -> None:
    if launch.private_conversations:
        for folder in launch.conversation_folders:
            if real := _follow(places, absolute(launch, folder), "--root"):
                places.private[real] = launch.stored_at(folder)
    named = (_follow(places, absolute(launch, path), "--root") for path in launch.state)
    state = list(dict.fromkeys(filter(None, named)))
    linked = [target for folder in state for target in _linked_state(places, folder)]
    # A mount on a file whose folder is writable anyway would only keep it from being replaced.
    state += [target for target in linked if target.parent not in state or target in launch.veiled]
    places.state = [path for path in state if not any(map(path.is_relative_to, places.private))]


def _sealed(places: Places, launch: Launch) -> Iterator[Path]:
    state, private = (tuple(f"{p}/" for p in paths) for paths in (places.state, places.private))
    for path in launch.protected:
        route = places.links.follow(absolute(launch, path))
        for step in (*route.links, route.real):
            if str(step).startswith(state) and not f"{step}/".startswith(private):
                yield step


def _linked_state(places: Places, folder: Path) -> Iterator[Path]:
    """What the user's links in a state folder lead to, such as a synced folder or a sign-in."""
    closed = (folder, *places.protected, *places.hidden)
    for link in links_below(folder):
        real = places.links.follow(link).real
        if (
            not any(map(real.is_relative_to, closed))
            and not any(map(link.is_relative_to, (*places.protected, *places.private)))
            and not places.home.is_broad(real)
            and _holds_data(real)
            and _follow(places, link, "--root")
        ):
            yield real


def _holds_data(path: Path) -> bool:
    """Whether it is a folder, or a file that isn't a program."""
    return os.path.isdir(path) or (os.path.isfile(path) and not os.access(path, os.X_OK))  # noqa: PTH112, PTH113


def _follow(places: Places, path: Path, flag: str) -> Path | None:
    route = places.links.follow(path)
    if link := places.links.planted(route):
        places.unfollowed[link] = route.real, flag
        return None
    return route.real


def _repository_top(root: Path, stops: list[Path]) -> Path | None:
    for top in (root, *root.parents):
        if top in stops:
            break
        if os.path.lexists(top / ".git"):
            return top
    return None


def _real(launch: Launch, path: Path) -> Path:
    return Path(os.path.realpath(absolute(launch, path)))
