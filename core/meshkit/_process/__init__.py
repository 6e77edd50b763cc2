"""Starting a provider program, talking to it, and ending its whole tree."""

from meshkit._process.deadline import Deadline, uptime
from meshkit._process.environment import filter_environment, find_program
from meshkit._process.probing import probe
from meshkit._process.process import Process, spawn
from meshkit._process.scratch import make_scratch, remove_scratch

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
