"""Snapshots of a working folder, which say what each turn changed and let it be undone.

They are kept in a bare git repository of meshkit's own, which agents can't reach. Its config is
the only one that git reads while it looks at their files, so nothing that they plant ever runs.
"""

from meshkit._system.snapshots.folder import OpenTurn, TrackedFolder, undone_in
from meshkit._system.snapshots.patches import diff_trees
from meshkit._system.snapshots.retention import forget_group, sweep_snapshots

__all__ = [
    "OpenTurn",
    "TrackedFolder",
    "diff_trees",
    "forget_group",
    "sweep_snapshots",
    "undone_in",
]
