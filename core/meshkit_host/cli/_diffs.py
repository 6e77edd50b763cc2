"""File changes as a terminal shows them."""

from collections.abc import Iterable, Iterator

import meshkit as mk

_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def diff_lines(changes: Iterable[mk.FileChange]) -> Iterator[tuple[str, str | None]]:
    """Yield each line with its style: for each file what happens to it, and then its hunks."""
    for change in changes:
        yield f"{change.kind} {change.path}{f' to {change.to}' if change.to else ''}", "bold"
        lines = change.diff.removesuffix("\n").split("\n") if change.diff else []
        first = next((at for at, line in enumerate(lines) if line.startswith("@@")), 0)
        for line in lines[first:]:
            yield line, _STYLES.get(line[:1])
