"""Running a command as a user who isn't root, when the tests run as root."""

import os
import stat
import subprocess
import sys
from pathlib import Path

UID = 1234
_REALLY = ("setpriv", f"--reuid={UID}", f"--regid={UID}", "--clear-groups")
_BY_MAPPING = ("unshare", f"--map-user={UID}", f"--map-group={UID}")


def hand_over(folder):
    """Give a folder to the user, and return the words that run a command as that user.

    The command gets mounts of its own, with a way through root's closed folders to the tests, to
    Python and to what the folder links to. A root that has no other ids can only map its own.
    """
    if subprocess.run([*_REALLY, *_BY_MAPPING, "true"], capture_output=True).returncode:
        return _BY_MAPPING
    entries = [folder, *folder.rglob("*")]
    for entry in entries:
        os.lchown(entry, UID, UID)
    needed = (*entries, Path(__file__), Path(sys.prefix), Path(sys.base_prefix))
    steps = {step for path in map(Path.resolve, needed) for step in (path, *path.parents)}
    mounts = ["--dev-bind", "/", "/"]
    for step in sorted(filter(Path.exists, steps)):
        if _is_closed(step):
            mounts += ["--tmpfs", step]
        elif _is_closed(step.parent):
            mounts += ["--bind", step, step]
    return ("bwrap", *mounts, *_REALLY)


def _is_closed(path):
    status = path.stat()
    return path.is_dir() and status.st_uid != UID and not status.st_mode & stat.S_IXOTH
