"""The names of every provider's project settings, read without importing an adapter."""

import contextlib
import functools
import importlib.metadata
import importlib.util
from pathlib import Path, PurePosixPath

from meshkit._base.errors import AdapterBroken

_DECLARATION = "project_settings.txt"


@functools.cache
def installed_names() -> tuple[str, ...]:
    """The paths that installed adapters declare, relative to a project. `!` marks an exemption."""
    names: set[str] = set()
    for offer in importlib.metadata.entry_points(group="meshkit.adapters"):
        for folder in _folders(offer.module):
            with contextlib.suppress(FileNotFoundError, NotADirectoryError):
                names.update(read_declaration(folder / _DECLARATION))
    return tuple(sorted(names))


def read_declaration(file: Path) -> list[str]:
    """The lines of a declaration, without comments. Raises `AdapterBroken` for a wrong one."""
    names = []
    for line in file.read_text(encoding="utf-8-sig", errors="replace").splitlines():
        if name := line.partition("#")[0].strip():
            path = PurePosixPath(name.removeprefix("!"))
            if path.is_absolute() or not path.parts or ".." in path.parts or {*"*\0"} & {*name}:
                raise AdapterBroken(f"{file} lists {name!r}; give a plain path inside a project")
            names.append(f"!{path}" if name.startswith("!") else str(path))
    return names


def _folders(module: str) -> list[Path]:
    """Where a module's files lie. Asking for a dotted name would import its parents."""
    top, *rest = module.split(".")
    try:
        spec = importlib.util.find_spec(top)
    except (ImportError, ValueError):
        return []
    places = [Path(place, *rest) for place in (spec and spec.submodule_search_locations) or ()]
    return [place if place.is_dir() else place.parent for place in places]
