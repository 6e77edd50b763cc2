"""`meshkit set-aside`: what was taken out of work trees, and putting it back."""

import os
from pathlib import Path
from typing import Annotated, Any

import typer

from meshkit.hosting import SetAside, list_set_aside, restore_set_aside
from meshkit_host.cli._errors import CommandError
from meshkit_host.cli._output import JsonOption, note, print_json, print_table, print_text
from meshkit_host.cli._safety import safe_line

app = typer.Typer(
    rich_markup_mode=None, help="List the settings and hooks that agents planted, or restore them."
)


@app.command("list")
def list_changes(as_json: JsonOption = False) -> None:
    """List the settings and hooks that agents changed, and that were set aside."""
    items = list_set_aside()
    if as_json:
        for item in items:
            print_json(_describe(item))
    elif items:
        rows = ((item.batch, item.at, item.path, _change(item)) for item in items)
        print_table(["id", "time", "path", "change"], rows, whole=["id", "time"])
    else:
        note("Nothing is set aside.")


@app.command()
def restore(
    names: Annotated[
        list[str],
        typer.Argument(metavar="ID|PATH...", help="An id from a notice, a file, or a folder."),
    ],
    as_json: JsonOption = False,
) -> None:
    """Put changes back where they were. They may then run code, outside the sandbox too."""
    items = list_set_aside()
    chosen = {item.id: item for name in names for item in _named(name, items)}
    replaced = restore_set_aside(chosen.values())
    for item in chosen.values():
        if as_json:
            print_json(_describe(item))
        else:
            print_text(f"Restored {safe_line(str(item.path))}")
    for item in replaced:
        note(f"{safe_line(str(item.path))} had changed since. That is set aside as {item.batch}.")


def _named(name: str, items: list[SetAside]) -> list[SetAside]:
    """The changes of one check, or the latest change to each file at or below a path."""
    if batch := [item for item in items if item.batch == name]:
        return batch
    paths = Path(os.path.abspath(name)), Path(name).resolve()  # noqa: PTH100 - it may be a link.
    latest = {item.path: item for item in items if any(map(item.path.is_relative_to, paths))}
    if not (name and latest):
        raise CommandError(f"nothing is set aside as {name!r}; see: meshkit set-aside list")
    return list(latest.values())


def _change(item: SetAside) -> str:
    if item.keys:
        return ", ".join(f"{key}={' '.join(values)}" for key, values in item.keys.items())
    return f"as in {item.copy}" if item.copy else "removed"


def _describe(item: SetAside) -> dict[str, Any]:
    return {
        "id": item.batch,
        "at": item.at,
        "path": item.path,
        "copy": item.copy,
        "keys": item.keys,
    }
