"""Giving a program its own variables from the `.env` files that the sandbox hides from it."""

import contextlib
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from dotenv import dotenv_values

import meshkit as mk

_PLACES = ("*_HOME", "*_DIR", "*_PATH")  # The sandbox is laid out by the launch's own.


def with_dotenv(
    launch: mk.Launch, settings: Path, variables: Sequence[str], keys: Sequence[str]
) -> mk.Launch:
    """Add what the program would read from `.env` files to a confined launch's variables.

    The nearest file wins, and the launch's variables win over all. The files in the home and in
    `settings`, the program's folder, give any of `variables`. Others, which anyone may have
    written, give only `keys`: a base URL from one could lead the user's key elsewhere.
    """
    if not launch.confined and launch.network is None:  # A network limit will confine it.
        return launch
    above = [place for place in (launch.cwd, *launch.cwd.parents) if place != launch.home]
    nearby = [place / name for place in above for name in (f"{settings.name}/.env", ".env")]
    users = [settings / ".env", launch.home / ".env"]
    found: dict[str, str] = {}
    in_project: set[str] = set()  # The program finds these itself.
    for file in (*nearby, *users):
        writable = any(map(file.is_relative_to, (launch.cwd, *launch.roots)))
        if writable and file.resolve() != file:
            continue  # An agent may have linked it to a file that it can't read.
        patterns = variables if file in users and not writable else keys
        for name, value in _read(file).items():
            if _matches(name, patterns) and name not in in_project and not _matches(name, _PLACES):
                found.setdefault(name, value)
            elif writable:
                in_project.add(name)
    return launch.model_copy(update={"env": found | launch.env})


def _read(file: Path) -> dict[str, str]:
    with contextlib.suppress(OSError, UnicodeError):
        if file.is_file():
            values = dotenv_values(file, interpolate=False, encoding="utf-8-sig")
            return {name: value for name, value in values.items() if value and "\0" not in value}
    return {}


def _matches(name: str, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)
