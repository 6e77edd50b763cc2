"""`meshkit diff` and `meshkit undo`."""

import shlex
from collections.abc import Mapping
from typing import Annotated

import typer

from meshkit import UndoRefused
from meshkit.client import Client
from meshkit.wire import MemberDiff, TurnChanges
from meshkit_host.cli._diffs import headline, print_changes
from meshkit_host.cli._errors import CommandError, UsageError
from meshkit_host.cli._output import JsonOption, note, print_json, print_text
from meshkit_host.cli._remote.arguments import SessionArgument
from meshkit_host.cli._remote.connecting import with_client
from meshkit_host.cli._remote.names import (
    find_member_ever,
    find_session,
    project_of,
)
from meshkit_host.cli._remote.printing import print_list
from meshkit_host.cli._safety import safe_line

_MEMBER = "The member's name or id."
_Turn = Annotated[
    str | None, typer.Option(metavar="ID", help="A turn or an undo, as `diff --turns` lists them.")
]
_Files = Annotated[
    list[str] | None,
    typer.Option("--file", metavar="PATH", help="Only this file or folder. Repeatable."),
]


@with_client
async def diff(
    client: Client,
    place: SessionArgument,
    member: Annotated[str | None, typer.Argument(metavar="[MEMBER]", help=_MEMBER)] = None,
    turn: _Turn = None,
    files: _Files = None,
    turns: Annotated[bool, typer.Option("--turns", help="List the turns instead.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Show what each member changed in its folder, by whatever tool or command."""
    if turns and (turn or files):
        raise UsageError("--turns lists every turn; leave out --turn and --file")
    session = await find_session(client, place)
    member_id = member and (await find_member_ever(client, session, member)).member.id
    if turns:
        roster = await client.members.roster(project_of(session))
        names = {one.member.id: one.member.display_name for one in roster}
        listed = await client.diffs.turns(session.id, member_id, limit=1000)
        print_list(listed, lambda one: _row(one, names), empty="No changes.", as_json=as_json)
        return
    found = await client.diffs.get(session.id, member_id, turn=turn, paths=files)
    if as_json:
        print_json(found)
        return
    for problem in found.problems:
        note(f"warning: {safe_line(problem)}", style="yellow")
    for own in found.members:
        _print(own)
    if not found.members:
        note("No changes.")


@with_client
async def undo(
    client: Client,
    place: SessionArgument,
    member: Annotated[str, typer.Argument(metavar="MEMBER", help=_MEMBER)],
    turn: _Turn = None,
    files: _Files = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what it would do.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Take back what a member's latest turn changed, and keep all later work.

    Run it again for the turn before. A turn that overlapped another's needs --file.
    """
    session = await find_session(client, place)
    member_id = (await find_member_ever(client, session, member)).member.id
    try:
        done = await client.diffs.undo(
            session.id, member_id, turn=turn, paths=files, dry_run=dry_run
        )
    except UndoRefused as refusal:
        hint = ". Name a file with --file PATH" * bool(refusal.paths and not files)
        raise CommandError(f"{refusal}{hint}") from None
    if as_json:
        print_json(done)
    elif dry_run:
        print_changes(done.changes)
    else:
        print_text(safe_line(f"Undid {done.undoes} in {done.folder}"))
        for change in done.changes:
            print_text(f"  {headline(change)}")
        again = shlex.join(["meshkit", "undo", place, member, "--turn", done.id or ""])
        note(f"To undo this: {safe_line(again)}")


def _print(own: MemberDiff) -> None:
    print_text(safe_line(f"{own.name}, in {own.folder}"), style="bold underline")
    if own.overlapped:
        print_text("(overlapped another turn, so some of this may be that one's)", style="yellow")
    print_changes(own.changes)


def _row(turn: TurnChanges, names: Mapping[str, str]) -> dict[str, object]:
    marks = {
        f"undoes {turn.undoes}": turn.undoes,
        "overlapped": turn.overlapped,
        "overwrote": turn.overwrote,
        "undone": turn.undone,
    }
    rest = turn.file_count - 3
    return {
        "id": turn.id,
        "member": names.get(turn.project_member_id, turn.project_member_id),
        "ended": turn.ended_at[:19],
        "files": ", ".join(turn.paths[:3]) + f" and {rest:,} more" * (rest > 0),
        "notes": ", ".join(mark for mark, holds in marks.items() if holds),
    }
