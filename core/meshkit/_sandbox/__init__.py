"""Confining a program to its roots with bubblewrap."""

from meshkit._sandbox.bubblewrap import SandboxStatus, confine, sandbox_status
from meshkit._sandbox.placeholders import Placeholders

__all__ = ["Placeholders", "SandboxStatus", "confine", "sandbox_status"]
