"""A terminal's output as HTML: what its screen shows, and what has scrolled off the top."""

import itertools
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from html import escape

import pyte
from pyte.screens import Char

_COLUMNS, _ROWS, _SCROLLBACK = 80, 24, 1000
_COLOURS = {"red", "green", "brown", "blue", "magenta", "cyan"}


class _Screen(pyte.Screen):
    def __init__(self) -> None:
        super().__init__(_COLUMNS, _ROWS)
        self.scrolled: deque[Mapping[int, Char]] = deque(maxlen=_SCROLLBACK)

    def index(self) -> None:
        if self.cursor.y == _ROWS - 1:
            self.scrolled.append(self.buffer[0])
        super().index()


def screen(output: str) -> str:
    terminal = _Screen()
    stream = pyte.Stream(terminal)
    for piece in output.splitlines(keepends=True):
        # pyte raises for a sequence with arguments that it doesn't expect, and then starts afresh.
        with suppress(Exception):
            stream.feed(piece)
    lines = [*terminal.scrolled, *(terminal.buffer[row] for row in range(_ROWS))]
    shown = "\n".join(map(_line, lines)).rstrip("\n")
    return f'<pre class="screen" tabindex="0">{shown}</pre>'


def _line(cells: Mapping[int, Char]) -> str:
    used = (cells[column] for column in range(max(cells, default=-1) + 1))
    runs = (
        (style, escape("".join(cell.data for cell in run)))
        for style, run in itertools.groupby(used, _style)
    )
    spans = (f'<span class="{style}">{text}</span>' if style else text for style, text in runs)
    return "".join(spans).rstrip(" ")


def _style(cell: Char) -> str:
    colour = cell.fg.removeprefix("bright")
    styles = {colour: colour in _COLOURS, "bold": cell.bold, "reverse": cell.reverse}
    return " ".join(f"ansi-{name}" for name, applies in styles.items() if applies)
