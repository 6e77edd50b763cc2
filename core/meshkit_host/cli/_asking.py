"""Asking a person on the terminal whether a tool may run."""

import os
import sys
import termios
from typing import Literal

import anyio

from meshkit_host.cli._output import note
from meshkit_host.cli._safety import exact, safe_line

Choice = Literal["once", "always", "no"]
_CHOICES: dict[bytes, Choice] = {
    b"y": "once",
    b"yes": "once",
    b"a": "always",
    b"all": "always",
    b"always": "always",
    b"n": "no",
    b"no": "no",
    b"": "no",
}
_FITS_LINES, _FITS_CHARACTERS = 12, 1000


def find_keyboard() -> int | None:
    """Return the terminal to read answers from, if a person can see the questions."""
    if not sys.stderr.isatty():
        return None
    if sys.stdin.isatty():
        return sys.stdin.fileno()
    try:
        return os.open("/dev/tty", os.O_RDONLY)
    except OSError:
        return None


async def ask(keyboard: int, tool: str, summary: str) -> Choice:
    """Show the whole of what will run, and wait for an answer. It may be cancelled."""
    # What was typed before the question showed is no answer to it.
    termios.tcflush(keyboard, termios.TCIFLUSH)
    lines = exact(summary).split("\n")
    note(f"{safe_line(tool, 80)} needs your approval:", style="bold yellow")
    note("\n".join(f"  │ {line}" for line in lines))
    if len(lines) > _FITS_LINES or len(summary) > _FITS_CHARACTERS:
        size = f"{len(lines):,} line(s), {len(summary):,} characters"
        note(f"That is long ({size}). Scroll up to read it all.", style="yellow")
    while True:
        note("Allow? [y] once  [a] all in this run  [N] no: ", style="bold", end="")
        typed = b""
        try:
            await anyio.wait_readable(keyboard)
            typed = os.read(keyboard, 4096)
        finally:
            if not typed.endswith(b"\n"):
                note("")
        if choice := _CHOICES.get(typed.strip().lower()):
            return choice
