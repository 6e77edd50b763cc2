"""Savings for a command that only calls a host, and spends most of its time on starting."""

import atexit
import gc
import os
import sys

_owns_process = False


def claim_process() -> None:
    """Note that this process runs one command and nothing else."""
    global _owns_process
    _owns_process = True


def economize() -> None:
    """Leave out what such a command never needs, unless another program shares its process."""
    if _owns_process:
        # httpcore imports trio if that is installed.
        sys.modules.setdefault("trio", None)  # type: ignore[arg-type]
        os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # It would search every package.
        gc.set_threshold(100_000)  # Imports make many objects, and no garbage.
        atexit.register(gc.freeze)  # Or the interpreter would walk them all as it exits.
