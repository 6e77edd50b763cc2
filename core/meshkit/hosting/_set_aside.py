"""What the checks of work trees have set aside, and putting it back or discarding it."""

from meshkit._system.worktree import SetAside, discard_folder, list_set_aside, restore_set_aside

__all__ = ["SetAside", "discard_folder", "list_set_aside", "restore_set_aside"]
