"""Which folders a member's sandbox hides, so that it sees no other project's files."""

import os
from collections.abc import Sequence
from pathlib import Path

import sqlalchemy as sa

from meshkit import Adapter, Launch
from meshkit.hosting import Program
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.members import members
from meshkit_host._store.tables.projects import projects
from meshkit_host._store.tables.sessions import sessions

# Of the system's own folders, the sandbox hides only what is put in them later.
_USUAL_PLACES = ("/", "/usr/local", "/var/tmp", "/var/www", "/usr/src", "/usr/local/src")


def working_directories(tx: Transaction) -> list[str]:
    """Return the working directory of every project, session and member that has one."""
    columns = (projects.c.cwd, sessions.c.cwd, members.c.working_directory_override)
    query = sa.union(*(sa.select(column).where(column.is_not(None)) for column in columns))
    return sorted(tx.values(query))


def folders_to_veil(directories: Sequence[str]) -> tuple[Path, ...]:
    """Return the places where projects lie, or may come to lie while a member runs. This blocks.

    The sandbox still shows the member's own roots, its programs and the system's folders.
    """
    named = [Path(directory) for directory in directories]
    beside = (path.parent for path in named)
    return tuple(dict.fromkeys((*map(Path, _USUAL_PLACES), *Path("/").iterdir(), *beside, *named)))


def added_since(launch: Launch, directories: Sequence[str]) -> list[Path]:
    """Return those of the working directories that a member's launch didn't know of."""
    known = set(launch.veiled)
    return [path for path in map(Path, directories) if path not in known]


def shows_any(adapter: Adapter, launch: Launch, added: Sequence[Path]) -> bool:
    """Whether only a new launch would hide one of these later projects. This blocks.

    That is so for a repository inside the member's own, which its sandbox had to show whole.
    """
    nested = [path for path in added if os.path.isdir(path / ".git")]  # noqa: PTH112 - Path's can raise.
    if not nested:
        return False
    veiled = (*launch.veiled, *folders_to_veil(list(map(str, nested))))
    limits = Program(adapter, launch.model_copy(update={"veiled": veiled})).limits()
    return any(path.resolve() in limits.hidden for path in nested)
