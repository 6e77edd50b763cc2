"""`meshkit approvals` and `meshkit approve`."""

from typing import Annotated

import typer

from meshkit.client import Client
from meshkit_host.cli._errors import CommandError
from meshkit_host.cli._output import JsonOption, note, print_json
from meshkit_host.cli._team.connecting import with_client
from meshkit_host.cli._team.names import find_session
from meshkit_host.cli._team.printing import print_result
from meshkit_host.cli._team.waiting import print_waiting, waiting_approvals


@with_client
async def approvals(
    client: Client,
    place: Annotated[
        str | None, typer.Argument(metavar="[PROJECT/SESSION]", help="By default, all sessions.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """List the tool calls that wait for approval, each with the whole of what will run."""
    session = None if place is None else (await find_session(client, place)).id
    found = await waiting_approvals(client, await client.runtimes.list(session=session))
    for waiting in found:
        if as_json:
            print_json(waiting.as_json())
        else:
            print_waiting(waiting)
    if not as_json:
        note("Answer with: meshkit approve ID [--deny]" if found else "No approval is waiting.")


@with_client
async def approve(
    client: Client,
    approval: Annotated[str, typer.Argument(metavar="ID", help="From `meshkit approvals`.")],
    deny: Annotated[bool, typer.Option("--deny", help="Refuse the call.")] = False,
    reason: Annotated[str | None, typer.Option(metavar="TEXT", help="For the agent.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Allow one tool call, or deny it."""
    found = await waiting_approvals(client, await client.runtimes.list())
    if (waiting := next((one for one in found if one.approval.id == approval), None)) is None:
        raise CommandError(
            f"no approval {approval!r} is waiting; it may have been answered, or have expired. "
            "See `meshkit approvals`"
        )
    await client.runtimes.approve(waiting.runtime, approval, not deny, reason=reason)
    sentence = f"{'Denied' if deny else 'Allowed'} {waiting.title}"
    print_result(waiting.as_json() | {"allow": not deny}, sentence, as_json=as_json)
