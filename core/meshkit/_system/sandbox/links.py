"""Following symbolic links, and telling whether an agent could have made them."""

import contextlib
import os
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from meshkit._system.sandbox.ledger import Ledger, has_ledger

_MAX_HOPS = 40
_SEARCH_DEPTH = 3
_SEARCH_ENTRIES = 5000


@dataclass(frozen=True)
class Route:
    """Where a path leads, and the links on the way, each at its real place."""

    real: Path
    links: tuple[Path, ...] = ()
    ends_in_a_link: bool = False


class Links:
    """Resolves the paths of one launch, and remembers the links that it passed."""

    def __init__(self, work_trees: Sequence[Path], writable: Sequence[Path]) -> None:
        self.routes: dict[Path, Route] = {}
        self._work_trees = tuple(f"{path}/" for path in work_trees)
        self._ledger = Ledger()
        self._unrecorded = () if has_ledger() else writable

    def follow(self, path: Path, hops: int = 0) -> Route:
        """Resolve an absolute path, which needn't exist."""
        if path not in self.routes:
            self.routes[path] = self._follow(path, hops)
        return self.routes[path]

    def planted(self, route: Route) -> Path | None:
        """The first link on the way that was made while an agent could write there."""
        return next(filter(self._changed_under_an_agent, route.links), None)

    def trusted(self, path: Path) -> Path | None:
        """The real path, unless a link on the way is planted or lies in a work tree."""
        route = self.follow(path)
        return None if any(map(self.is_suspect, route.links)) else route.real

    def is_suspect(self, path: Path) -> bool:
        """Whether an agent may have written a file or link, or a checkout brought it."""
        return self.in_work_tree(path) or self._changed_under_an_agent(path)

    def in_work_tree(self, path: Path) -> bool:
        return f"{path}/".startswith(self._work_trees)  # Path.is_relative_to is slow.

    def _changed_under_an_agent(self, path: Path) -> bool:
        try:
            changed = path.lstat().st_ctime_ns
            return any(
                folder in self._unrecorded or self._ledger.was_writable(folder, changed)
                for folder in path.parents
            )
        except OSError:
            return True

    def _follow(self, path: Path, hops: int) -> Route:
        if not path.name:
            return Route(Path("/"))
        above = self.follow(path.parent, hops)
        if path.name == "..":
            return Route(above.real.parent, above.links)
        here = above.real / path.name
        if hops < _MAX_HOPS:
            with contextlib.suppress(OSError, ValueError):
                beyond = self.follow(above.real / here.readlink(), hops + 1)
                links = dict.fromkeys((*above.links, here, *beyond.links))
                return Route(beyond.real, tuple(links), ends_in_a_link=True)
        return Route(here, above.links)


def links_below(top: Path) -> Iterator[Path]:
    """The links in the upper levels of a folder, but for those in checkouts and packages."""
    folders, room = deque([(str(top), 1)]), _SEARCH_ENTRIES
    while folders and room > 0:
        folder, depth = folders.popleft()
        try:
            entries = list(os.scandir(folder))
        except OSError:
            continue
        room -= len(entries)
        if depth > 1 and any(entry.name == ".git" for entry in entries):
            continue
        for entry in entries:
            if entry.is_symlink():
                yield Path(entry.path)
            elif depth < _SEARCH_DEPTH and entry.is_dir() and entry.name != "node_modules":
                folders.append((entry.path, depth + 1))
