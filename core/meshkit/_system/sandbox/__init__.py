"""Confining a program to its roots with bubblewrap."""

from meshkit._system.sandbox.bubblewrap import (
    SandboxStatus,
    confine,
    network_status,
    sandbox_status,
)
from meshkit._system.sandbox.mounts import find_places, read_shebang
from meshkit._system.sandbox.placeholders import Placeholders

__all__ = [
    "Placeholders",
    "SandboxStatus",
    "confine",
    "find_places",
    "network_status",
    "read_shebang",
    "sandbox_status",
]
