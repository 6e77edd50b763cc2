"""`python -m benchmarks [NAME...]` runs each benchmark, or the named ones."""

import importlib
import sys

from meshkit.testing import leave_network

NAMES = [
    "sdk",
    "confinement",
    "changes",
    "commands",
    "host",
    "scale",
    "capacity",
    "takeover",
    "teams",
    "records",
    "stalls",
    "console",
]

if unknown := set(sys.argv[1:]) - set(NAMES):
    sys.exit(f"no benchmark is named {min(unknown)!r}; there are {', '.join(NAMES)}")
leave_network()
for name in sys.argv[1:] or NAMES:
    importlib.import_module(f"benchmarks.{name}").main()
