"""Telling the user when the sandbox is what stands in an agent's way, and which flag helps."""

import itertools
import os
import re
import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path

from meshkit._schema.events import Event
from meshkit._system.sandbox.mounts import Access, Mounts

_PATH = re.compile(r"""(?<![\w.~/}])(?:~|\$HOME|\$\{HOME\}|\.\.)?/[^\s'"`‘’;:|&<>(),*\\]+""")  # noqa: RUF001
_QUOTED_PATH = re.compile(r"""(?<=['"`‘])~?/[^\n'"`’]+""")  # noqa: RUF001
_HOME = re.compile(r"^(~|\$HOME|\$\{HOME\})(?=/)")
_READ_ONLY = re.compile(r"read-only file ?system|EROFS", re.IGNORECASE)
_MISSING = re.compile(r"no such file|ENOENT|not found|not exist|cannot find", re.IGNORECASE)
# These arguments hold what a tool writes or says, not what it touches.
_PROSE = re.compile(r"content|text|string|prompt|description|diff|patch|message", re.IGNORECASE)
_TEXT_LIMIT = 8 * 1024
_TEXTS_IN_AN_EVENT = 32
_PATHS_IN_AN_EVENT = 32
_CALLS_KEPT = 64
_MAX_NOTICES = 20


class Hints:
    """The notices of one sandbox. Each path gets one, and twenty paths at most."""

    def __init__(self, mounts: Mounts, home: Path, cwd: Path) -> None:
        self.opening: list[str] = []
        """What to say in the first turn, or if the start fails."""
        self._mounts, self._home, self._cwd = mounts, home, cwd
        self._told: set[Path] = set()
        self._calls: dict[str | None, list[Path]] = {}

    def for_tool(self, event: Event) -> str | None:
        """The notice for a call that names a hidden path, or a result that shows a refusal."""
        if (tool := event.tool) is None or len(self._told) >= _MAX_NOTICES:
            return None
        if event.kind == "tool-call":
            self._calls[tool.call_id] = named = self._paths(_texts(tool.input, skip=_PROSE))
            if len(self._calls) > _CALLS_KEPT:
                del self._calls[next(iter(self._calls))]
            return self._hidden(named)
        lines = [line for text in _texts([tool.output, event.text]) for line in text.splitlines()]
        return self._refusal(lines, self._calls.pop(tool.call_id, []))

    def for_turn(self) -> list[str]:
        """The notices that are still owed when a turn starts."""
        owed, self.opening = self.opening, []
        return owed

    def for_failed_start(self, said: str, *, guess: bool) -> str:
        """The lines to add to the error of a start that failed after the program `said` this.

        With `guess`, the hidden home is offered as a cause even if no path points to it.
        """
        lines = said[-_TEXT_LIMIT:].splitlines()
        self._told.clear()
        notice = self._refusal(lines, []) or self._hidden(self._paths(lines))
        if notice is None and guess and self._mounts.is_veiled(self._home.resolve()):
            notice = "the sandbox hides your home; to show a file there, pass --read PATH"
        return "".join(f"\nNote: {text}" for text in (*self.opening, notice) if text)

    def _refusal(self, lines: list[str], named: list[Path]) -> str | None:
        if refused := list(filter(_READ_ONLY.search, lines)):
            return self._read_only(self._paths(refused) or named)
        return self._hidden(self._paths(filter(_MISSING.search, lines)))

    def _hidden(self, paths: list[Path]) -> str | None:
        for path in paths:
            hidden = self._mounts.access(path) in (Access.VEILED, Access.HIDDEN)
            if hidden and os.path.exists(path) and self._is_news(path):  # noqa: PTH110
                return f"the sandbox hides {str(path)!r}; to show it, pass {grant('--read', path)}"
        return None

    def _read_only(self, paths: list[Path]) -> str | None:
        # A shell's message starts with the shell's own path, so the last one is what was refused.
        for path in reversed(paths):
            if self._mounts.access(path) not in (Access.WRITE, Access.PRIVATE):
                folder = next(filter(os.path.isdir, (path, *path.parents)))
                if not self._is_news(path):
                    break
                if any(map(self._mounts.is_granted, path.parents[:-1])):
                    return f"the sandbox keeps {str(path)!r} read-only; change it yourself"
                remedy = f"to allow writing, pass {grant('--root', folder)}"
                return f"{str(path)!r} is read-only in the sandbox; {remedy}"
        return None

    def _is_news(self, path: Path) -> bool:
        news = path not in self._told
        self._told.add(path)
        return news

    def _paths(self, texts: Iterable[str]) -> list[Path]:
        mentions = itertools.islice(_mentions(texts), _PATHS_IN_AN_EVENT)
        expanded = (_HOME.sub(lambda _: str(self._home), mention) for mention in mentions)
        return [Path(os.path.realpath(self._cwd / text)) for text in expanded if text.isprintable()]


def grant(flag: str, path: Path) -> str:
    """A flag and its path, as one would type them."""
    return f"{flag} {shlex.quote(str(path))}"


def _mentions(texts: Iterable[str]) -> Iterator[str]:
    for text in texts:
        if text.startswith(("/", "~/")) and ": " not in text and " -" not in text:
            yield text  # A file tool's argument, which may hold spaces.
        quoted = _QUOTED_PATH.findall(text)
        bare = (mention.rstrip(".") for mention in _PATH.findall(text))
        yield from (found for found in bare if not any(q.startswith(found) for q in quoted))
        yield from quoted


def _texts(value: object, skip: re.Pattern[str] | None = None) -> Iterator[str]:
    """The first strings in a JSON value. Of a long one, both ends."""
    pending = [value]
    for item in itertools.islice(pending, _TEXTS_IN_AN_EVENT):
        if isinstance(item, str):
            yield item[:_TEXT_LIMIT]
            yield item[max(_TEXT_LIMIT, len(item) - _TEXT_LIMIT) :]
        elif isinstance(item, dict):
            entries = itertools.islice(item.items(), _TEXTS_IN_AN_EVENT)
            pending += (inner for key, inner in entries if not (skip and skip.search(key)))
        elif isinstance(item, list):
            pending += item[:_TEXTS_IN_AN_EVENT]
