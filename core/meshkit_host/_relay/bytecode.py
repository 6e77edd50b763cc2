"""The MCP server can't save bytecode from inside the sandbox, and some installers write none."""

import functools
import importlib.util
import subprocess
import sys
from contextlib import suppress
from pathlib import Path


@functools.cache
def compile_server() -> None:
    """Compile the tool server ahead, which spares every member's start that. This blocks."""
    spec = importlib.util.find_spec("mcp")
    if spec and spec.cached and not Path(spec.cached).exists():
        with suppress(OSError, subprocess.TimeoutExpired):
            command = [sys.executable, "-P", "-c", "import mcp"]
            subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=60)
