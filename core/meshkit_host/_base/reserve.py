"""A file in the home that holds room back, since even removing things takes some."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from meshkit_host._base.home import RESERVE_FILE
from meshkit_host._base.settings import MIB

TO_OPEN = 5 * MIB
"""Enough to open the stores, and for the records' write-ahead log at its longest."""
TO_REMOVE = 20 * MIB
"""Enough for both stores' logs at their longest, and for what they hold to be written back."""


def hold_back(home: Path, size: int) -> None:
    """Fill the reserve, unless that would leave too little room. This blocks."""
    with suppress(OSError):
        file = home / RESERVE_FILE
        lacking = size - (file.stat().st_size if file.exists() else 0)
        if 0 < lacking < _free(home) - TO_REMOVE and hasattr(os, "posix_fallocate"):
            file.touch(mode=0o600)
            with file.open("r+b") as reserve:
                os.posix_fallocate(reserve.fileno(), 0, size)


def make_room(home: Path, wanted: int) -> None:
    """Give up as much of the reserve as it takes to have this much room. This blocks."""
    with suppress(OSError):
        if (lacking := wanted - _free(home)) > 0:
            file = home / RESERVE_FILE
            os.truncate(file, max(0, file.stat().st_size - lacking))


def _free(home: Path) -> int:
    return shutil.disk_usage(home).free
