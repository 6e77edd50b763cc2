"""What a Unix socket into the sandbox needs: a listener outside, and a Python inside."""

import os
import socket
import sys
from pathlib import Path

_LONGEST_PATH = 100


def listen(path: Path) -> socket.socket:
    """Return a listener that doesn't block, however deep its folder is."""
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        fits = len(os.fsencode(path)) <= _LONGEST_PATH
        address = str(path) if fits else f"/proc/self/fd/{folder}/{path.name}"
        listener = socket.create_server(address, family=socket.AF_UNIX)
    finally:
        os.close(folder)
    listener.setblocking(False)
    return listener


def interpreter() -> Path:
    """Return Python's own program: a virtual environment's may lie where the agent can write."""
    return Path(getattr(sys, "_base_executable", sys.executable)).resolve()
