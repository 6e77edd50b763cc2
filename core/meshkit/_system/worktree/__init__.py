"""Keeping what an agent plants in a work tree from running later.

Nothing is mounted among a work tree's files, so git and packaging see only what is there. Instead
the files that would run code (providers' settings, git's hooks and config) are compared with a
record before and after each turn. `guard.py` says when, `scan.py` which files, and `check.py` what
becomes of a change.
"""

from meshkit._system.worktree.discarding import discard_folder
from meshkit._system.worktree.guard import Guard
from meshkit._system.worktree.record import SetAside
from meshkit._system.worktree.restoring import list_set_aside, restore_set_aside

__all__ = ["Guard", "SetAside", "discard_folder", "list_set_aside", "restore_set_aside"]
