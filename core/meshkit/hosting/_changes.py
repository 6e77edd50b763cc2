"""Running git on what agents wrote."""

from meshkit._system.sandbox.confined_git import ConfinedGit

__all__ = ["ConfinedGit"]
