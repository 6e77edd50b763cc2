"""File changes as a terminal shows them."""

from collections.abc import Callable, Iterable, Iterator

import meshkit as mk
from meshkit_host.cli._output import print_text
from meshkit_host.cli._safety import exact

_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def diff_lines(changes: Iterable[mk.FileChange]) -> Iterator[tuple[str, str | None]]:
    """Yield each line with its style: for each file what happens to it, and then its hunks."""
    for change in changes:
        yield headline(change), "bold"
        lines = change.diff.removesuffix("\n").split("\n") if change.diff else []
        first = next((at for at, line in enumerate(lines) if line.startswith("@@")), 0)
        for line in lines[first:]:
            yield line, _STYLES.get(line[:1])


def headline(change: mk.FileChange) -> str:
    """Say what happens to a file, on one line whatever its name holds."""
    to = f" to {change.to}" if change.to else ""
    return exact(f"{change.kind} {change.path}{to}").replace("\n", "\\n")


def print_changes(changes: Iterable[mk.FileChange], show: Callable[..., None] = print_text) -> None:
    for line, style in diff_lines(changes):
        show(line, style=style)
