"""Asking a person on the terminal whether a tool may run, and what the agent wants to know."""

import itertools
import os
import sys
import termios
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Literal

import anyio

import meshkit as mk
from meshkit_host.cli._diffs import diff_lines
from meshkit_host.cli._output import note
from meshkit_host.cli._safety import exact, safe_line

Choice = Literal["once", "same", "always", "no"]
_CHOICES: dict[str, Choice] = {
    "y": "once",
    "yes": "once",
    "s": "same",
    "same": "same",
    "a": "always",
    "all": "always",
    "always": "always",
    "n": "no",
    "no": "no",
    "": "no",
}
_FITS_LINES, _FITS_CHARACTERS = 12, 1000
_LOCAL_MODES = 3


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


async def ask(
    keyboard: int, tool: str, summary: str, changes: Sequence[mk.FileChange] = ()
) -> Choice:
    """Show the whole of what will run, and wait for an answer. It may be cancelled."""
    # What was typed before the question showed is no answer to it.
    termios.tcflush(keyboard, termios.TCIFLUSH)
    lines: list[tuple[str, str | None]] = [(line, None) for line in summary.split("\n")]
    lines += diff_lines(changes)
    note(f"{safe_line(tool, 80)} needs your approval:", style="bold yellow")
    for style, alike in itertools.groupby(lines, lambda line: line[1]):
        shown = (exact(line).replace("\n", "\\n") for line, _ in alike)
        note("\n".join(f"  │ {line}" for line in shown), style=style)
    characters = sum(len(line) + 1 for line, _ in lines) - 1
    if len(lines) > _FITS_LINES or characters > _FITS_CHARACTERS:
        size = f"{len(lines):,} line(s), {characters:,} characters"
        note(f"That is long ({size}). Scroll up to read it all.", style="yellow")
    while True:
        label = "Allow? [y] once  [s] this and the same again  [a] all in this run  [N] no: "
        if choice := _CHOICES.get((await _read_line(keyboard, label)).strip().lower()):
            return choice


async def ask_question(keyboard: int, question: mk.AgentQuestion) -> list[str] | None:
    """Show the question's options, and wait for an answer. None declines it."""
    termios.tcflush(keyboard, termios.TCIFLUSH)
    labels = {str(number): each.label for number, each in enumerate(question.options, 1)}
    for number, option in enumerate(question.options, 1):
        note(safe_line(f"[{number}] {option.label}  {option.description}"))
    ways = ["numbers" if question.multiple else "a number"] if labels else []
    ways += ["text"] if question.free_text else []
    label = f"Answer with {' or '.join(ways)}, or Enter to decline: "
    while True:
        with _without_echo(keyboard) if question.secret else nullcontext():
            typed = await _read_line(keyboard, label)
        words = typed.replace(",", " ").split()
        if not words:
            return None
        if set(words) <= labels.keys() and (question.multiple or len(words) == 1):
            return [labels[word] for word in dict.fromkeys(words)]
        if question.free_text or typed in labels.values():
            return [typed]


async def _read_line(keyboard: int, label: str) -> str:
    note(label, style="bold", end="")
    typed = b""
    try:
        await anyio.wait_readable(keyboard)
        typed = os.read(keyboard, 4096)
    finally:
        if not typed.endswith(b"\n"):
            note("")
    return typed.decode(errors="replace").removesuffix("\n")


@contextmanager
def _without_echo(keyboard: int) -> Iterator[None]:
    usual, quiet = termios.tcgetattr(keyboard), termios.tcgetattr(keyboard)
    quiet[_LOCAL_MODES] = quiet[_LOCAL_MODES] & ~termios.ECHO | termios.ECHONL
    termios.tcsetattr(keyboard, termios.TCSANOW, quiet)
    try:
        yield
    finally:
        termios.tcsetattr(keyboard, termios.TCSANOW, usual)
