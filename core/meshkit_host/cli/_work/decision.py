"""`meshkit decision`."""

from typing import Annotated

import typer

from meshkit.client import Client
from meshkit.wire import Decision
from meshkit_host.cli._errors import CommandError
from meshkit_host.cli._output import JsonOption, note, print_json, print_text
from meshkit_host.cli._remote.connecting import with_client
from meshkit_host.cli._remote.printing import print_indented, print_result
from meshkit_host.cli._safety import safe_line
from meshkit_host.cli._work.finding import (
    ReasonOption,
    ScopeArgument,
    find_scope,
    member_names,
    mission_id,
    task_ids,
)

app = typer.Typer(help="An approved decision goes into the brief of each member whom it concerns.")


@app.command()
@with_client
async def add(
    client: Client,
    place: ScopeArgument,
    text: Annotated[str, typer.Argument(metavar="TEXT")],
    mission: Annotated[str | None, typer.Option(metavar="NAME", help="What it is about.")] = None,
    task: Annotated[str | None, typer.Option(metavar="NAME", help="What it is about.")] = None,
    deviation: Annotated[bool, typer.Option("--deviation", help="It leaves the plan.")] = False,
    affects: Annotated[
        list[str] | None, typer.Option(metavar="TASK", help="What its approval pauses.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Record a decision. Unless you may approve it, it is a proposal."""
    scope, _ = await find_scope(client, place)
    decision = await client.decisions.add(
        scope,
        text,
        mission=await mission_id(client, scope, mission),
        task=task and (await task_ids(client, scope, [task]))[0],
        deviation=deviation,
        affects=await task_ids(client, scope, affects or ()),
    )
    _report(decision, as_json=as_json)


@app.command("list")
@with_client
async def list_(client: Client, place: ScopeArgument, as_json: JsonOption = False) -> None:
    """List decisions. A session's include its project's own."""
    scope, project = await find_scope(client, place)
    names, decisions = await member_names(client, project), await client.decisions.list(scope)
    for one in decisions:
        if as_json:
            print_json(one)
            continue
        facts = [one.status, *["a deviation"] * one.deviation, f"by {names.get(one.by, one.by)}"]
        facts += [f"about {name}" for name in (one.mission_id, one.task_id) if name]
        facts += [f"pauses {name}" for name in one.affects]
        print_text(safe_line(f"{one.id}  {', '.join(facts)}"), style="bold")
        print_indented(one.text)
    if not (decisions or as_json):
        note("Add one with `meshkit decision add`.")


@app.command()
@with_client
async def approve(
    client: Client,
    place: ScopeArgument,
    name: Annotated[str, typer.Argument(metavar="ID")],
    deny: Annotated[bool, typer.Option("--deny", help="Decline it.")] = False,
    reason: ReasonOption = None,
    as_json: JsonOption = False,
) -> None:
    """Answer a proposed decision."""
    scope, _ = await find_scope(client, place)
    if not (found := [one for one in await client.decisions.list(scope) if one.id == name]):
        raise CommandError(f"there is no decision {name!r} here; see `meshkit decision list`")
    decision = await client.decisions.answer(found[0], approve=not deny, reason=reason)
    _report(decision, as_json=as_json)


def _report(decision: Decision, *, as_json: bool) -> None:
    print_result(decision, f"The decision {decision.id} is {decision.status}", as_json=as_json)
