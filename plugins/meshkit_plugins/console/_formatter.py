"""The program that formats. A line of JSON with texts comes in, and one with their HTML goes out.

It is a process of its own because some lexers take minutes over a text that was made for it, and
a regular expression holds the whole interpreter while it runs.
"""

import json
import signal
import sys
from collections.abc import Sequence
from html import escape

from meshkit_plugins.console._markup import diff, markdown, record, shell, tool_input, visible
from meshkit_plugins.console._screen import screen

_LONGEST = 200_000
_CPU_SECONDS = 1
_FORMATS = {"record": record, "tool-input": tool_input, "shell": shell, "diff": diff}


class _OutOfTime(BaseException):
    """Not an `Exception`, which a library might swallow."""


def main() -> None:
    signal.signal(signal.SIGVTALRM, _give_up)
    for line in sys.stdin.buffer:
        print(json.dumps([_in_time(**source) for source in json.loads(line)]), flush=True)


def _give_up(*_: object) -> None:
    raise _OutOfTime


def _in_time(format: str, text: str, names: Sequence[str]) -> str:
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, _CPU_SECONDS)
        html = _as_html(format, text, names)
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    except (_OutOfTime, RecursionError):
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        return _plain(text)
    return html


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
