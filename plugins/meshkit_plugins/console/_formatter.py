"""The program that formats. A line of JSON with a request comes in, and one with HTML goes out.

It is a process of its own because some lexers take minutes over a text that was made for it, and
a regular expression holds the whole interpreter while it runs.
"""

import json
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from html import escape

from cachetools import LRUCache

from meshkit_plugins.console._markup import markdown, record, shell, tool_input, visible
from meshkit_plugins.console._screen import Screen, screen

_LONGEST = 200_000
_CPU_SECONDS = 1
_FORMATS = {"record": record, "tool-input": tool_input, "shell": shell}
_screens: LRUCache[tuple[str, int], Screen] = LRUCache(32)
"""By their ids, and the step that each expects next."""


class _OutOfTime(BaseException):
    """Not an `Exception`, which a library might swallow."""


def main() -> None:
    signal.signal(signal.SIGVTALRM, _give_up)
    for line in sys.stdin.buffer:
        match json.loads(line):
            case {"texts": texts}:
                reply: object = {"html": [_format(**source) for source in texts]}
            case output:
                reply = _emulate(**output)
        print(json.dumps(reply), flush=True)


def _give_up(*_: object) -> None:
    raise _OutOfTime


@contextmanager
def _in_time() -> Iterator[None]:
    signal.setitimer(signal.ITIMER_VIRTUAL, _CPU_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def _format(format: str, text: str, names: Sequence[str]) -> str:
    try:
        with _in_time():
            return _as_html(format, text, names)
    except (_OutOfTime, RecursionError):
        return _plain(text)


def _emulate(id: str, step: int, output: str, cols: int, rows: int) -> dict[str, object] | None:
    if (terminal := _screens.pop((id, step), None) if step else Screen(cols, rows)) is None:
        return None
    try:
        with _in_time():
            terminal.resize(rows, cols)
            terminal.feed(output)
    except _OutOfTime:
        terminal = Screen(cols, rows)
        terminal.feed("[Some output took too long to draw. The raw view has it.]\r\n")
    _screens[id, step + 1] = terminal
    return terminal.state()


def _as_html(format: str, text: str, names: Sequence[str]) -> str:
    if format == "terminal":
        return screen(text[-_LONGEST:])
    if len(text) > _LONGEST:
        return _plain(text)
    if format == "markdown":
        return markdown(text, names)
    return _FORMATS[format](text)


def _plain(text: str) -> str:
    return f"<pre>{escape(visible(text))}</pre>"


if __name__ == "__main__":
    main()
