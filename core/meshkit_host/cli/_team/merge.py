"""`meshkit merge`."""

from typing import Annotated

import typer

from meshkit.client import Client
from meshkit.wire import Session
from meshkit_host.cli._output import JsonOption, note, print_text
from meshkit_host.cli._remote.arguments import MemberArgument, SessionArgument
from meshkit_host.cli._remote.connecting import with_client
from meshkit_host.cli._remote.names import (
    find_member_ever,
    find_session,
)
from meshkit_host.cli._remote.printing import print_result
from meshkit_host.cli._safety import safe_line


@with_client
async def merge(
    client: Client,
    place: SessionArgument,
    agent: MemberArgument,
    message: Annotated[
        str | None,
        typer.Option("--message", "-m", metavar="TEXT", help="For what it hasn't committed."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Bring a member's work, committed or not, from its own checkout into the session's branch."""
    session = await find_session(client, place)
    found = await find_member_ever(client, session, agent)
    merged = await client.checkouts.merge(session.id, found.member.id, message=message)
    name, branch = found.member.display_name, merged.branch
    sentence = (
        f"Merged the work of {name} into {branch} ({merged.commit[:12]})"
        if merged.commit
        else f"Nothing to merge: {branch} has all the work of {name}"
    )
    print_result(merged, sentence, as_json=as_json)
    for path in () if as_json else merged.files:
        print_text(f"  {safe_line(path)}")


async def warn_of_unmerged_work(client: Client, *sessions: Session) -> None:
    """Say what would be lost with these sessions."""
    for session in sessions:
        for checkout in await client.checkouts.list(session.id):
            if checkout.warning:
                warning = f"warning: in {session.title!r}, {checkout.warning}"
                note(safe_line(warning), style="yellow")
