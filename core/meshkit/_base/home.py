"""Where meshkit keeps what it stores."""

import os
from pathlib import Path


def monad_home() -> Path:
    """Return the folder in which meshkit keeps what it stores."""
    return Path(os.environ.get("MONAD_HOME") or "~/.meshkit").expanduser().absolute()
