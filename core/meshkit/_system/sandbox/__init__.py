"""Confining a program to its roots with bubblewrap."""

from meshkit._system.sandbox.bubblewrap import (
    SandboxStatus,
    confine,
    network_status,
    sandbox_status,
)
from meshkit._system.sandbox.hints import Hints
from meshkit._system.sandbox.needs import read_shebang
from meshkit._system.sandbox.placeholders import Placeholders
from meshkit._system.sandbox.places import find_places

__all__ = [
    "Hints",
    "Placeholders",
    "SandboxStatus",
    "confine",
    "find_places",
    "network_status",
    "read_shebang",
    "sandbox_status",
]
