"""Which folders a member's sandbox hides, so that it sees no other project's files."""

from collections.abc import Sequence
from pathlib import Path

import sqlalchemy as sa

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
