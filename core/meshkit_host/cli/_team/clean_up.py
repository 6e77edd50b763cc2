"""`meshkit clean-up`."""

import functools
from collections.abc import Sequence
from typing import Annotated

import typer

from meshkit.client import Client
from meshkit.wire import CleanedItem
from meshkit_host.cli._errors import UsageError
from meshkit_host.cli._output import JsonOption, print_json, print_text
from meshkit_host.cli._remote.arguments import YesOption, confirm
from meshkit_host.cli._remote.connecting import with_client
from meshkit_host.cli._remote.names import find_project
from meshkit_host.cli._remote.printing import print_rows


@with_client
async def clean_up(
    client: Client,
    project: Annotated[
        str | None, typer.Argument(metavar="[PROJECT]", help="With none, the whole host.")
    ] = None,
    archived: Annotated[
        float | None,
        typer.Option(min=0, metavar="DAYS", help="Delete archived sessions idle for this long."),
    ] = None,
    output: Annotated[
        float | None,
        typer.Option(min=0, metavar="DAYS", help="Drop the journal of runtimes ended this long."),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only list what would go.")] = False,
    yes: YesOption = False,
    as_json: JsonOption = False,
) -> None:
    """Remove old sessions and old output. The audit stays, and records this."""
    if archived is None and output is None:
        raise UsageError("give --archived DAYS, --output DAYS or both")
    ask = functools.partial(
        client.retention.clean_up,
        archived_days=archived,
        output_days=output,
        project=None if project is None else (await find_project(client, project)).id,
    )
    cleaned = await ask(dry_run=True)
    if cleaned.removed and not dry_run:
        confirm(f"removes {_count(cleaned.removed)} for good", yes=yes)
    if not dry_run:
        cleaned = await ask()
    if as_json:
        print_json(cleaned)
        return
    if items := [*cleaned.removed, *cleaned.kept]:
        print_rows(map(_row, items))
    print_text(f"{'Would remove' if dry_run else 'Removed'} {_count(cleaned.removed)}")


def _count(items: Sequence[CleanedItem]) -> str:
    sessions = sum(item.kind == "session" for item in items)
    runtimes = len(items) - sessions
    return (
        f"{sessions:,} session{'s' * (sessions != 1)} "
        f"and the output of {runtimes:,} runtime{'s' * (runtimes != 1)}"
    )


def _row(item: CleanedItem) -> dict[str, object]:
    return {
        "kind": item.kind,
        "id": item.id,
        "session": item.title,
        "idle since": item.idle_since[:10],
        "kept because": item.kept_because,
    }
