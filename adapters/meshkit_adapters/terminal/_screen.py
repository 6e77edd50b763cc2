"""Terminal output as the text that a person would read, by way of pyte."""

import re
from contextlib import suppress
from typing import Any

import pyte
from pyte.screens import Char
from wcwidth import wcwidth

MAX_CHARACTERS = 16 * 1024 * 1024
_CUT = "\n[the rest is in the raw view]\n"
_PASTE_MODE = 2004
# Kept in a row's own cells, so that it moves when the row scrolls.
_WRAP_CELL, _WRAPS = -1, Char("\n")
_ASCII_CELLS = {chr(code): Char(chr(code)) for code in range(128)}
# Colours, and the sequences that pyte would misread or print.
_IGNORED = re.compile(
    r"\x1b\[(?:[0-?]*m|[<=>][0-?]*[ -/]*[@-~]|[0-?]*[ -/]+[@-~])|\x1b[P_][^\x1b]*\x1b\\"
)
_SEQUENCE = re.compile(r"(\x1b\[[0-?]*[@-~])")
_UNFINISHED = re.compile(r"\x1b(?:\[[0-?]{0,99}[ -/]{0,9}|[P_][^\x1b]{0,4096}\x1b?)?\Z")


class Screen(pyte.Screen):
    """A screen that is read from a mark onward, however much has scrolled by since."""

    def __init__(self) -> None:
        self._scrolled: list[str] = []
        self._size = 0
        self._mark = (0, 0)
        self._streamed = 0
        self._unfinished = ""
        self._answers: list[str] = []
        self.drawn = 0
        """How many characters have been drawn in all."""
        self.echo_ends_with_paste_mode = False
        """Line editors leave paste mode once they have drawn the input for the last time."""
        super().__init__(80, 24)
        self._stream = pyte.Stream(self)

    @property
    def takes_paste(self) -> bool:
        return _PASTE_MODE << 5 in self.mode  # pyte shifts the numbers of private modes.

    def feed(self, output: str) -> str:
        """Returns the terminal's answers to the program's queries."""
        output = self._unfinished + output
        unfinished = _UNFINISHED.search(output)
        whole = unfinished.start() if unfinished else len(output)
        self._unfinished = output[whole:]
        for piece in _SEQUENCE.split(_IGNORED.sub("", output[:whole])):
            # pyte raises on a sequence with parameters that it doesn't expect.
            with suppress(TypeError, ValueError, UnboundLocalError, AssertionError):
                self._stream.feed(piece)
        answers, self._answers = self._answers, []
        return "".join(answers)

    def mark(self) -> None:
        """Forget all that comes before the cursor."""
        self._scrolled, self._size, self._streamed = [], 0, 0
        self._mark = (self.cursor.y, self.cursor.x)

    def text(self) -> str:
        rows = (self._row(y) for y in range(self._mark[0], self.lines))
        return "".join((*self._scrolled, *rows)).rstrip().lstrip("\n")

    def new_rows(self) -> str:
        """The rows that the cursor has left since the last call. They may yet be redrawn."""
        rows = self._scrolled[self._streamed :]
        first = self._mark[0] + max(0, self._streamed - len(self._scrolled))
        rows += [self._row(y) for y in range(first, self.cursor.y)]
        self._streamed += len(rows)
        return "".join(rows)

    def before_cursor(self) -> str:
        """The cursor's line from the mark on, as far as it is on the screen."""
        y = top = self.cursor.y
        if y < self._mark[0]:
            return ""
        while top > self._mark[0] and self._wraps(top - 1):
            top -= 1
        return "".join(map(self._row, range(top, y))) + self._cells(y, self.cursor.x)

    def _wraps(self, y: int) -> bool:
        return self.buffer[y].get(_WRAP_CELL) is _WRAPS

    def _cells(self, y: int, end: int) -> str:
        row, start = self.buffer[y], self._mark[1] if y == self._mark[0] else 0
        return "".join([row[x].data for x in range(start, end)])

    def _row(self, y: int) -> str:
        text = self._cells(y, max(self.buffer[y], default=-1) + 1)
        return text if self._wraps(y) else text.rstrip(" ") + "\n"

    def _scroll_off(self) -> None:
        if self._mark[0]:
            self._mark = (self._mark[0] - 1, self._mark[1])
            return
        if self._size <= MAX_CHARACTERS:
            row = self._row(0)
            self._size += len(row)
            self._scrolled.append(row if self._size <= MAX_CHARACTERS else _CUT)
        self._mark = (0, 0)

    # The rest overrides pyte.

    def draw(self, data: str) -> None:
        """pyte's own doesn't tell of wrapping, and drops the text after a joiner or a selector."""
        cursor = self.cursor
        self.drawn += len(data)
        for character in data:
            cell = _ASCII_CELLS.get(character)
            width = 1 if cell and character.isprintable() else wcwidth(character)
            if width > 0:
                if cursor.x + width > self.columns:
                    self._wrap(width)
                if pyte.modes.IRM in self.mode:
                    self.insert_characters(width)
                row = self.buffer[cursor.y]
                row[cursor.x] = cell or Char(character)
                if width == 2:
                    row[cursor.x + 1] = Char("")
                cursor.x += width
            elif width == 0 and cursor.x:
                row = self.buffer[cursor.y]
                row[cursor.x - 1] = Char(row[cursor.x - 1].data[:32] + character)

    def _wrap(self, width: int) -> None:
        if pyte.modes.DECAWM in self.mode:
            self.buffer[self.cursor.y][_WRAP_CELL] = _WRAPS
            self.carriage_return()
            self.index()
        else:
            self.cursor.x = max(0, self.columns - width)

    def index(self) -> None:
        top, bottom = self.margins or (0, self.lines - 1)
        if top == 0 and self.cursor.y == bottom:
            self._scroll_off()
        super().index()

    def erase_in_line(self, how: int = 0, private: bool = False) -> None:
        if how == 1:
            super().erase_in_line(how)
            return
        row, start = self.buffer[self.cursor.y], 0 if how else self.cursor.x
        for x in [x for x in row if x >= start or x == _WRAP_CELL]:
            del row[x]

    def erase_in_display(self, how: int = 0, *args: Any, **kwargs: Any) -> None:
        if how > 1 or (how, self.cursor.y, self.cursor.x) == (0, 0, 0):
            self._mark = (0, 0)
        super().erase_in_display(how)

    def reset(self) -> None:
        super().reset()
        self._mark = (0, 0)

    def reset_mode(self, *modes: int, **kwargs: Any) -> None:
        super().reset_mode(*modes, **kwargs)
        if _PASTE_MODE in modes and self.echo_ends_with_paste_mode:
            self.echo_ends_with_paste_mode = False
            self.mark()

    def resize(self, lines: int | None = None, columns: int | None = None) -> None:
        """pyte's own drops the text that no longer fits."""
        lines, self.margins = lines or self.lines, None
        excess = max(0, self.cursor.y - lines + 1)
        y, self.cursor.y = self.cursor.y - excess, self.lines - 1
        for _ in range(excess):
            self.index()
        self.cursor.y, self.lines, self.columns = y, lines, columns or self.columns

    def write_process_input(self, data: str) -> None:
        self._answers.append(data)
