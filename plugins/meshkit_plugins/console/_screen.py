"""A terminal's output as HTML: what its screen shows, and what has scrolled off the top."""

import functools
import itertools
import math
import re
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from html import escape

import pyte
from pyte.screens import Char

_SCROLLBACK = 1000
# pyte shifts the numbers of private modes.
_APPLICATION_KEYS, _PASTE = 1 << 5, 2004 << 5
# The page's policy allows no styles in markup, so every colour becomes one of these classes.
_COLOURS = {
    "black": (0, 0, 0),
    "red": (205, 49, 49),
    "green": (13, 188, 89),
    "brown": (229, 200, 16),
    "blue": (36, 84, 220),
    "magenta": (188, 63, 188),
    "cyan": (17, 188, 205),
    "grey": (128, 128, 128),
    "white": (229, 229, 229),
}
_BEFORE_A_SEQUENCE = re.compile("(?=\x1b)")


class Screen(pyte.Screen):
    """A screen that is fed output piece by piece."""

    def __init__(self, columns: int = 80, rows: int = 24) -> None:
        super().__init__(columns, rows)
        self._scrolled: deque[Mapping[int, Char]] = deque(maxlen=_SCROLLBACK)
        self._stream = pyte.Stream(self)

    def feed(self, output: str) -> None:
        for piece in _BEFORE_A_SEQUENCE.split(output):
            # pyte raises for a sequence with arguments that it doesn't expect, and starts afresh.
            with suppress(Exception):
                self._stream.feed(piece)

    def take_scrolled(self) -> list[str]:
        """Return the rows that have left the screen since the last call."""
        rows = list(map(_row, self._scrolled))
        self._scrolled.clear()
        return rows

    def rows(self, *, with_cursor: bool) -> list[str]:
        x, y = min(self.cursor.x, self.columns - 1), self.cursor.y
        marked = y if with_cursor and not self.cursor.hidden else None
        return [_row(self.buffer[at], x if at == marked else -1) for at in range(self.lines)]

    def state(self) -> dict[str, object]:
        """Return the fields of a `ConsoleScreen`."""
        return {
            "scrolled": self.take_scrolled(),
            "rows": self.rows(with_cursor=True),
            "applicationKeys": _APPLICATION_KEYS in self.mode,
            "takesPaste": _PASTE in self.mode,
        }

    def resize(self, lines: int | None = None, columns: int | None = None) -> None:
        """pyte's own drops what no longer fits. Here the rows above the cursor wrap and scroll."""
        lines, columns = lines or self.lines, columns or self.columns
        if (lines, columns) == (self.lines, self.columns):
            return
        old = [self.buffer[y] for y in range(self.lines)]
        self.buffer.clear()
        above = [part for row in old[: self.cursor.y] for part in _wrapped(row, columns)]
        rest = [next(_wrapped(row, columns)) for row in old[self.cursor.y :]]
        excess = max(0, len(above) + 1 - lines)
        self._scrolled.extend(above[:excess])
        for y, row in enumerate((above[excess:] + rest)[:lines]):
            self.buffer[y].update(row)
        self.lines, self.columns, self.margins = lines, columns, None
        self.cursor.x, self.cursor.y = min(self.cursor.x, columns), len(above) - excess

    def index(self) -> None:
        top, bottom = self.margins or (0, self.lines - 1)
        if top == 0 and self.cursor.y == bottom:
            self._scrolled.append(self.buffer[0])
        super().index()


def screen(output: str) -> str:
    """All of the output at once, on a screen of 80 by 24."""
    terminal = Screen()
    terminal.feed(output)
    shown = "\n".join(terminal.take_scrolled() + terminal.rows(with_cursor=False)).rstrip("\n")
    return f'<pre class="screen" tabindex="0">{shown}</pre>'


def _wrapped(cells: Mapping[int, Char], columns: int) -> Iterator[dict[int, Char]]:
    width = max((x + 1 for x, cell in cells.items() if cell.data != " "), default=0)
    for start in range(0, width or 1, columns):
        yield {x - start: cells[x] for x in range(start, min(start + columns, width))}


def _row(cells: Mapping[int, Char], cursor: int = -1) -> str:
    def style(column: int) -> str:
        return _style(cells[column]._replace(data=""), column == cursor)

    runs = (
        (classes, escape("".join(cells[column].data for column in run)))
        for classes, run in itertools.groupby(range(max([cursor, *cells]) + 1), style)
    )
    spans = (
        f'<span class="{classes}">{text}</span>' if classes else text for classes, text in runs
    )
    return "".join(spans).rstrip(" ")


@functools.lru_cache(4096)
def _style(cell: Char, cursor: bool) -> str:
    ink, ground = _colour(cell.fg), _colour(cell.bg)
    if cell.reverse:
        ink, ground = ground or "black", ink or "white"
    styles = {
        ink: ink,
        f"on-{ground}": ground,
        "bold": cell.bold,
        "italic": cell.italics,
        "underline": cell.underscore,
        "cursor": cursor,
    }
    return " ".join(f"ansi-{name}" for name, applies in styles.items() if applies)


def _colour(given: str) -> str:
    """The nearest of the page's colours to a name or a hexadecimal one. The default has none."""
    if not re.fullmatch("[0-9a-f]{6}", given):
        name = "grey" if given == "brightblack" else given.removeprefix("bright")
        return name if name in _COLOURS else ""
    wanted = bytes.fromhex(given)
    return min(_COLOURS, key=lambda name: math.dist(_COLOURS[name], wanted))
