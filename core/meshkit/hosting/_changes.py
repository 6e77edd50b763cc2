"""Tracking and undoing what turns change, and running git on what agents wrote."""

from meshkit._schema.tracking import Author, TrackedTurn, Tracking, name_paths
from meshkit._system.sandbox.confined_git import ConfinedGit
from meshkit._system.snapshots import (
    TrackedFolder,
    diff_trees,
    forget_group,
    sweep_snapshots,
    undone_in,
)

__all__ = [
    "Author",
    "ConfinedGit",
    "TrackedFolder",
    "TrackedTurn",
    "Tracking",
    "diff_trees",
    "forget_group",
    "name_paths",
    "sweep_snapshots",
    "undone_in",
]
