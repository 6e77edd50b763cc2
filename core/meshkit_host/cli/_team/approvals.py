"""`meshkit approvals` and `meshkit approve`."""

from typing import Annotated

import typer

import meshkit as mk
from meshkit.client import Client
from meshkit_host.cli._access.requests import answer_request, print_request
from meshkit_host.cli._errors import CommandError, UsageError
from meshkit_host.cli._output import JsonOption, note, print_json
from meshkit_host.cli._remote.connecting import with_client
from meshkit_host.cli._remote.names import find_session
from meshkit_host.cli._remote.printing import print_result
from meshkit_host.cli._remote.waiting import print_waiting, waiting_approvals


@with_client
async def approvals(
    client: Client,
    place: Annotated[
        str | None, typer.Argument(metavar="[PROJECT/SESSION]", help="By default, all sessions.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """List what waits for approval: tool calls in full, and requests beyond a delegation."""
    session = None if place is None else (await find_session(client, place)).id
    found = await waiting_approvals(client, await client.runtimes.list(session=session))
    for waiting in found:
        if as_json:
            print_json(waiting.as_json())
        else:
            print_waiting(waiting)
    requests = await client.access.requests(session=session)
    for request in requests:
        (print_json if as_json else print_request)(request)
    if not as_json:
        any_waits = found or requests
        note("Answer with: meshkit approve ID [--deny]" if any_waits else "No approval is waiting.")


@with_client
async def approve(
    client: Client,
    approval: Annotated[str, typer.Argument(metavar="ID", help="From `meshkit approvals`.")],
    deny: Annotated[bool, typer.Option("--deny", help="Refuse the call.")] = False,
    remember: Annotated[
        bool, typer.Option("--remember", help="Also allow the same call again, in this runtime.")
    ] = False,
    reason: Annotated[str | None, typer.Option(metavar="TEXT", help="For the agent.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Allow one tool call or one request beyond a delegation, or deny it."""
    if remember and (deny or approval.startswith("ask_")):
        raise UsageError("--remember is for allowing a tool call")
    if approval.startswith("ask_"):
        await answer_request(client, approval, allow=not deny, reason=reason, as_json=as_json)
        return
    found = await waiting_approvals(client, await client.runtimes.list())
    if (waiting := next((one for one in found if one.approval.id == approval), None)) is None:
        raise CommandError(
            f"no approval {approval!r} is waiting; it may have been answered, or have expired. "
            "See `meshkit approvals`"
        )
    answer = mk.Answer("deny" if deny else "allow", reason, remember=remember)
    await client.runtimes.approve(waiting.runtime, approval, answer)
    sentence = f"{'Denied' if deny else 'Allowed'} {waiting.title}"
    print_result(waiting.as_json() | {"allow": not deny}, sentence, as_json=as_json)
