"""One turn's answer, gathered from what follows each line of its input."""

from collections.abc import Iterator

import meshkit as mk


class Answer:
    """What it streams is a prefix of its final text, unless the program redraws a row."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._sections: list[str] = []
        self._streamed = 0
        self._blank: list[str] = []

    @property
    def begun(self) -> bool:
        return bool(self._sections or self._streamed)

    def stream(self, rows: str) -> Iterator[mk.Part]:
        """Trailing white space waits for more text, since the final text has none."""
        text = rows.rstrip()
        if text:
            piece, self._blank = "".join((*self._blank, text)), []
            yield self._delta(piece if self._streamed else piece.lstrip("\n"))
        self._blank.append(rows[len(text) :])

    def end_section(self, text: str) -> Iterator[mk.Part]:
        """`text` is the whole section, as the screen shows it in the end."""
        if rest := text[self._streamed :]:
            yield self._delta(rest)
        self._sections += [text] if text else []
        self._streamed, self._blank = 0, []

    def close(self) -> mk.Part:
        text = "\n".join(self._sections)
        return mk.Message(self._name, text) if text else mk.Retract(self._name)

    def _delta(self, text: str) -> mk.Delta:
        separator = "\n" if self._sections and not self._streamed else ""
        self._streamed += len(text)
        return mk.Delta(self._name, separator + text)
