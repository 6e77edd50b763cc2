"""A pseudo-terminal for programs that insist on one."""

import contextlib
import os
import termios
from collections.abc import Sequence
from io import FileIO
from typing import Any

import pexpect

from meshkit._base.errors import InvalidOption, LaunchError

# In line mode the kernel drops what exceeds 4,095 bytes on Linux, or 1,023 on macOS.
_LONGEST_LINE = 1000
_LOCAL_MODES, _CONTROL_CHARACTERS = 3, 6


class Terminal:
    def __init__(self) -> None:
        self._child: Any = None
        self._line_length = 0

    def start(self, argv: list[str], env: dict[str, str], fds: Sequence[int]) -> "Terminal":
        def inherit() -> None:
            for fd in fds:
                os.set_inheritable(fd, True)

        class Spawn(pexpect.spawn):  # type: ignore[type-arg]
            def _spawnpty(self, args: list[str], **options: Any) -> Any:
                return super()._spawnpty(args, pass_fds=fds, **options)  # type: ignore[misc]

        try:
            self._child = Spawn(argv[0], argv[1:], env=env, cwd="/", preexec_fn=inherit)
        except pexpect.ExceptionPexpect as exc:
            raise LaunchError(f"can't run {argv[0]!r} on a terminal; check that it exists") from exc
        self._child.ptyproc.delayafterclose = 0
        os.set_inheritable(self._child.child_fd, False)
        return self

    def open(self) -> FileIO:
        return FileIO(os.dup(self._child.child_fd), "r+")

    def wait(self) -> None:
        """Wait for the child, then close the terminal."""
        with contextlib.suppress(pexpect.ExceptionPexpect, ChildProcessError):
            self._child.wait()
        with contextlib.suppress(pexpect.ExceptionPexpect):
            self._child.close()

    def resize(self, cols: int, rows: int) -> None:
        if not (0 < cols < 2**16 and 0 < rows < 2**16):
            raise InvalidOption(f"a terminal can't be {cols} by {rows}; use 1 to 65535 for each")
        with contextlib.suppress(termios.error, ValueError):
            termios.tcsetwinsize(self._child.child_fd, (rows, cols))

    def make_room(self, data: bytes) -> None:
        """Leave line mode if it would cut `data`. Until then, erase and ^D work as usual."""
        lengths = [len(line) for line in data.replace(b"\r", b"\n").split(b"\n")]
        lengths[0] += self._line_length
        self._line_length = lengths[-1]
        if max(lengths) <= _LONGEST_LINE:
            return
        with contextlib.suppress(termios.error, ValueError):
            modes = termios.tcgetattr(self._child.child_fd)
            if modes[_LOCAL_MODES] & termios.ICANON:
                modes[_LOCAL_MODES] &= ~termios.ICANON
                modes[_CONTROL_CHARACTERS][termios.VMIN] = 1
                modes[_CONTROL_CHARACTERS][termios.VTIME] = 0
                termios.tcsetattr(self._child.child_fd, termios.TCSANOW, modes)
