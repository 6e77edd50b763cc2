"""Confining a program to its roots with bubblewrap."""

from meshkit._sandbox.bubblewrap import SandboxStatus, confine, sandbox_status
from meshkit._sandbox.mounts import read_shebang
from meshkit._sandbox.placeholders import Placeholders

__all__ = ["Placeholders", "SandboxStatus", "confine", "read_shebang", "sandbox_status"]
