"""`meshkit history`: the conversations of a directory, or one of them."""

import contextlib
import functools
import sqlite3
import sys
from collections.abc import Awaitable, Callable, Iterator
from pathlib import Path
from typing import Annotated

import anyio
import msgspec
import typer

import meshkit as mk
from meshkit import History, ProgramOptions
from meshkit_host.cli._errors import CommandError, UsageError
from meshkit_host.cli._launch_flags import Given, as_options, with_launch_flags
from meshkit_host.cli._options import (
    ProviderArgument,
    RawOption,
    choose_format,
)
from meshkit_host.cli._output import JsonOption, note, print_json, print_table, write_record
from meshkit_host.cli._safety import safe_line
from meshkit_host.cli._transcript import Transcript

# Items by their ids if they have any, oldest first, and the cursor of the page before them.
_Page = tuple[list[tuple[str | None, bytes]], str | None]
_ReadPage = Callable[[str | None, int], Awaitable[_Page]]


@with_launch_flags(mk.ProgramOptions.__annotations__)
def history(
    provider: ProviderArgument,
    ref: Annotated[
        str | None, typer.Argument(metavar="[REF]", help="The conversation to show.")
    ] = None,
    file: Annotated[
        Path | None, typer.Option(metavar="PATH", help="Show one of the provider's own files.")
    ] = None,
    limit: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="N", help="Only the latest N events, records or conversations."
        ),
    ] = None,
    *,
    flags: Given,
    as_json: JsonOption = False,
    raw: RawOption = False,
) -> None:
    """Show a conversation, oldest first. With no REF, list those of the directory."""
    form = choose_format(as_json=as_json, raw=raw)
    program = as_options(flags)
    if ref is None and file is None:
        if raw:
            raise UsageError("--raw prints a conversation's records; give a REF or --file")
        _list(provider, program, limit, as_json=as_json)
        return
    stored = mk.open_history(provider, ref, file=file, **program)
    if form == "raw":
        for record in _oldest_first(functools.partial(_records, stored), limit):
            unended_line = record.startswith(b"{") and not record.endswith(b"\n")
            write_record(record + b"\n" if unended_line else record)
        return
    show = print_json if as_json else Transcript(sys.stdout, sys.stdout, prompts=True).show
    for event in _oldest_first(functools.partial(_events, stored), limit):
        show(msgspec.json.decode(event, type=mk.Event))


def _list(provider: str, program: ProgramOptions, limit: int | None, *, as_json: bool) -> None:
    found = mk.list_conversations(provider, **program)[:limit]
    if as_json:
        for c in found:
            print_json({"ref": c.ref, "updatedAt": c.updated_at, "title": c.title, "cwd": c.cwd})
    elif found:
        rows = [
            (c.ref, f"{c.updated_at.astimezone():%Y-%m-%d %H:%M}", safe_line(c.title or "-", 60))
            for c in found
        ]
        print_table(["ref", "updated", "title"], rows, whole=["ref", "updated"])
    else:
        where = Path(program.get("cwd", ".")).resolve()
        note(f"{provider} has no conversations in {where}. --cwd names another directory.")


async def _events(stored: mk.History, before: str | None, limit: int) -> _Page:
    page = await stored.page(before=before, limit=limit)
    return [(event.id, msgspec.json.encode(event)) for event in page.events], page.next_cursor


async def _records(stored: mk.History, before: str | None, limit: int) -> _Page:
    page = await stored.raw_page(before=before, limit=limit)
    return [(None, bytes(record)) for record in page.records], page.next_cursor


def _oldest_first(read: _ReadPage, limit: int | None) -> Iterator[bytes]:
    """Yield a conversation's events, oldest first.

    Pages come newest first, so they wait in a temporary file rather than in memory.
    """
    try:
        with contextlib.closing(sqlite3.connect("")) as spool:
            spool.execute("CREATE TABLE items (age INTEGER PRIMARY KEY, id TEXT UNIQUE, data BLOB)")
            anyio.run(_spool, read, limit or sys.maxsize, spool)
            for (data,) in spool.execute("SELECT data FROM items ORDER BY age DESC"):
                yield data
    except sqlite3.OperationalError as exc:
        raise CommandError(f"can't use a temporary file: {exc}; set TMPDIR or --limit") from exc


async def _spool(read: _ReadPage, limit: int, spool: sqlite3.Connection) -> None:
    count, before = 0, None
    while count < limit:
        items, before = await read(before, min(History.MAX_PAGE, limit - count))
        # An event that two pages hold keeps its first place and its last form.
        spool.executemany(
            "INSERT INTO items VALUES (?, ?, ?) ON CONFLICT (id) DO UPDATE SET age = excluded.age",
            ((age, *item) for age, item in enumerate(reversed(items), count)),
        )
        count += len(items)
        if before is None:
            return
