"""What one check found, and the notices that say so."""

import os
import re
from collections.abc import Iterable
from typing import Literal

from meshkit._base.ids import new_id
from meshkit._schema.parts import Notice

Kind = Literal["set aside", "committed", "merging", "between turns", "approved", "failed"]
_TEXTS: dict[Kind, str] = {
    "set aside": (
        "Changes that would run code later were set aside: {paths}. "
        "To put them back, run: meshkit set-aside restore {batch}"
    ),
    "committed": "New commits change what runs code later: {paths}. Review them before you go on",
    "merging": "An unfinished merge changes what runs code later: {paths}. Review it",
    "between turns": (
        "What runs code later changed between turns, and stays: {paths}. "
        "If that wasn't you, review it"
    ),
    "approved": "An approved edit changed what runs code later, and stays: {paths}",
    "failed": "A change to what runs code later could not be set aside: {paths}. Review it",
}
_MOST_NAMED = 12


class Findings:
    def __init__(self) -> None:
        self.batch = new_id("set")
        self._found: dict[Kind, dict[str, str]] = {}

    def add(self, kind: Kind, path: str, details: Iterable[str] = ()) -> None:
        # A key can hold a URL, and that a password.
        said = _some([re.sub(r"//.*@", "//", detail)[:100] for detail in details])
        self._found.setdefault(kind, {})[path] = f" ({said})" if said else ""

    @property
    def paths(self) -> set[str]:
        return {path for found in self._found.values() for path in found}

    def notices(self, cwd: str) -> list[Notice]:
        """One for each kind. Paths in `cwd` are given relative to it."""
        notices = []
        for kind, found in self._found.items():
            named = [f"{path.removeprefix(cwd + os.sep)!r}{said}" for path, said in found.items()]
            text = _TEXTS[kind].format(paths=_some(named), batch=self.batch)
            text = text.encode(errors="backslashreplace").decode()
            notices.append(Notice(text, severity=None if kind == "approved" else "warning"))
        return notices


def _some(names: list[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")
