"""Printing. Results go to stdout and progress to stderr, and no text is taken for markup."""

import functools
import json
import os
import sys
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING, Annotated, Any, TextIO

import typer

from meshkit_host.cli._safety import safe, safe_json, safe_line

if TYPE_CHECKING:
    from rich.console import Console

JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON, one value a line.")]


def print_text(text: str, *, style: str | None = None, end: str = "\n") -> None:
    """Print a result. `style` is one of Rich's, such as "bold red", and shows on a terminal."""
    write(sys.stdout, text, style=style, end=end)


def note(text: str, *, style: str | None = None, end: str = "\n") -> None:
    """Print progress, a hint or a warning."""
    write(sys.stderr, text, style=style, end=end)


def print_json(value: object) -> None:
    """Print one line of JSON. The value may hold dataclasses, and msgspec or pydantic models."""
    import msgspec

    try:
        document = msgspec.json.encode(value, enc_hook=_plain).decode()
    except UnicodeEncodeError:  # A file name that isn't UTF-8.
        document = json.dumps(msgspec.to_builtins(value, enc_hook=_plain), separators=(",", ":"))
    _write_bytes(f"{safe_json(document)}\n".encode())


def print_table(
    headers: Sequence[str], rows: Iterable[Sequence[object]], *, whole: Sequence[str] = ()
) -> None:
    """Print aligned columns. Those not named in `whole` wrap, but only on a terminal."""
    cells = [["-" if cell is None else safe_line(str(cell)) for cell in row] for row in rows]
    if sys.stdout.isatty():
        lines = _wrapped(headers, cells, whole)
    else:
        lines = _aligned([[header.upper() for header in headers], *cells])
    _send(sys.stdout, "".join(f"{line.rstrip()}\n" for line in lines))


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    from rich.cells import cell_len, set_cell_size

    widths = [max(map(cell_len, column)) for column in zip_longest(*rows, fillvalue="")]
    return ["  ".join(map(set_cell_size, row, widths)) for row in rows]


def _wrapped(
    headers: Sequence[str], rows: Sequence[Sequence[str]], whole: Sequence[str]
) -> list[str]:
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False)
    for header in headers:
        table.add_column(Text(header.upper()), overflow="fold", no_wrap=header in whole)
    for row in rows:
        table.add_row(*map(Text, row))
    console = _console(sys.stdout)
    with console.capture() as captured:
        console.print(table)
    return captured.get().splitlines()


def write(stream: TextIO, text: str, *, style: str | None = None, end: str = "\n") -> None:
    text = safe(text)
    if style and text and stream.isatty():
        console = _console(stream)
        if console.color_system:
            chosen = console.get_style(style)
            text = (chosen.without_color if console.no_color else chosen).render(text)
    _send(stream, text + end)


def write_record(record: bytes) -> None:
    """Print a provider's record exactly, or made safe if a terminal would get it."""
    if sys.stdout.isatty():
        print_text(record.decode(errors="backslashreplace"), end="")
    else:
        _write_bytes(record)


def _write_bytes(data: bytes) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


def _send(stream: TextIO, text: str) -> None:
    encoding = stream.encoding or "utf-8"
    stream.write(text.encode(encoding, "replace").decode(encoding))
    stream.flush()


@functools.cache
def _console(stream: TextIO) -> "Console":
    from rich.console import Console

    return Console(file=stream)


def _plain(value: Any) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", by_alias=True)
    raise NotImplementedError(f"a {type(value).__name__} can't be printed as JSON")
