"""Starting a provider program, talking to it, and ending its whole tree."""

from meshkit._system.process.deadline import Deadline, uptime
from meshkit._system.process.environment import filter_environment, find_program
from meshkit._system.process.probing import probe
from meshkit._system.process.process import Process, spawn
from meshkit._system.process.scratch import make_scratch, remove_scratch

__all__ = [
    "Deadline",
    "Process",
    "filter_environment",
    "find_program",
    "make_scratch",
    "probe",
    "remove_scratch",
    "spawn",
    "uptime",
]
