"""Running a provider program once, for its version or its sign-in status."""

from __future__ import annotations

import contextlib
import selectors
import subprocess
import tempfile
from typing import IO, TYPE_CHECKING

from meshkit._base.errors import ProviderTimeout
from meshkit._system.process.tree import Tree, explain, make_job, on_files

if TYPE_CHECKING:
    from meshkit._schema.launch import Launch

_OUTPUT_LIMIT = 256 * 1024 * 1024


def probe(launch: Launch, *args: str, timeout: float = 20) -> subprocess.CompletedProcess[str]:
    """Run the launch's command with `args`, outside the sandbox, and return what it printed.

    This blocks. Whatever the program started is gone when it returns.
    """
    argv = [*launch.command, *args]
    job = make_job(launch, argv if launch.command else [], {})
    with contextlib.ExitStack() as stack:
        try:
            # Files, because some programs exit without flushing a pipe.
            stdout, stderr = (stack.enter_context(tempfile.TemporaryFile()) for _ in range(2))
            selector = stack.enter_context(selectors.DefaultSelector())
            tree = Tree(job, on_files(subprocess.DEVNULL, stdout, stderr))
        except OSError as exc:
            raise explain(job, exc) from exc
        try:
            selector.register(tree.exited, selectors.EVENT_READ)
            selector.select(timeout)
            exit_code = tree.poll()
        finally:
            tree.end(term_after=0, kill_after=0)
            tree.close()
        if exit_code is None:
            raise ProviderTimeout(
                f"{job.name!r} did not finish within {timeout:g} s; "
                "run it yourself to see what it waits for"
            )
        return subprocess.CompletedProcess(argv, exit_code, _text(stdout), _text(stderr))


def _text(file: IO[bytes]) -> str:
    size = file.seek(0, 2)
    file.seek(0)
    return file.read(min(size, _OUTPUT_LIMIT)).decode(errors="replace")
