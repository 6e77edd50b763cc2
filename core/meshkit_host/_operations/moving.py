"""Moving a home's records and journal from its SQLite files to PostgreSQL."""

from contextlib import closing
from pathlib import Path

from meshkit import InvalidOption
from meshkit_host._base import home as _home
from meshkit_host._store import snapshots
from meshkit_host._store.database import Database
from meshkit_host._store.opening import require_whole


def move(home: Path, url: str) -> Path:
    """Copy the home's records and journal to PostgreSQL, and put the files aside.

    Returns the folder that they are put in, which keeps any host from carrying on from them.
    """
    from meshkit_host._store.transfer import copy_in

    aside = home / _home.MOVED_FOLDER
    if aside.exists():
        raise InvalidOption(f"this home has been moved before; if it is again, remove {aside}")
    require_whole(home)
    snapshots.require_files(home)
    with _home.hold(home):
        with closing(Database(url)) as database, snapshots.failing_as("move"):
            copy_in(home, database)
        aside.mkdir(mode=0o700)
        for name in snapshots.FILES:
            for file in list(home.glob(f"{name}*")):
                file.rename(aside / file.name)
        _home.flush(home)
    return aside
