"""What the checks of work trees have set aside, and putting it back."""

from meshkit._system.worktree import SetAside, list_set_aside, restore_set_aside

__all__ = ["SetAside", "list_set_aside", "restore_set_aside"]
