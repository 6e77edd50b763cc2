"""`meshkit mission`."""

from typing import Annotated

import typer

from meshkit.client import Client
from meshkit.wire import Mission, MissionReply
from meshkit_host.cli._errors import UsageError
from meshkit_host.cli._output import JsonOption, print_json, print_text
from meshkit_host.cli._remote.arguments import require_a_change
from meshkit_host.cli._remote.connecting import with_client
from meshkit_host.cli._remote.names import match_member
from meshkit_host.cli._remote.printing import print_fields, print_list, print_result, print_rows
from meshkit_host.cli._work.finding import (
    CriteriaOption,
    ReasonOption,
    ScopeArgument,
    VersionOption,
    find_scope,
    member_names,
    mission_id,
    pick,
    task_ids,
)
from meshkit_host.cli._work.printing import mission_row, print_section, task_row

app = typer.Typer(help="A mission is the approved goal that tasks serve.")

_Mission = Annotated[str, typer.Argument(metavar="MISSION", help="Its id or its title.")]
_Goal = Annotated[str | None, typer.Option(metavar="TEXT", help="What it is for.")]
_Owner = Annotated[str | None, typer.Option(metavar="AGENT", help="Who answers for it.")]


@app.command()
@with_client
async def add(
    client: Client,
    place: ScopeArgument,
    title: Annotated[str, typer.Argument(metavar="TITLE")],
    goal: _Goal = None,
    criteria: CriteriaOption = None,
    parent: Annotated[
        str | None, typer.Option(metavar="MISSION", help="The project's mission that it serves.")
    ] = None,
    owner: _Owner = None,
    as_json: JsonOption = False,
) -> None:
    """Add a mission to a session or to a project. Unless you are an owner, it is a proposal."""
    scope, project = await find_scope(client, place)
    mission = await client.missions.add(
        scope,
        title,
        goal=goal,
        criteria=criteria or (),
        parent=await mission_id(client, scope, parent),
        owner=await _owner_id(client, project, owner),
    )
    print_result(mission, f"Added the mission {mission.id}: {mission.status}", as_json=as_json)


@app.command("list")
@with_client
async def list_(client: Client, place: ScopeArgument, as_json: JsonOption = False) -> None:
    """List missions. A session's include its project's own."""
    scope, project = await find_scope(client, place)
    names, missions = await member_names(client, project), await client.missions.list(scope)
    empty = "Add one with `meshkit mission add`."
    print_list(missions, lambda one: mission_row(one, names), empty=empty, as_json=as_json)


@app.command()
@with_client
async def show(
    client: Client, place: ScopeArgument, name: _Mission, as_json: JsonOption = False
) -> None:
    """Show a mission, any change that is proposed to it, and its tasks in the session."""
    scope, project = await find_scope(client, place)
    mission = pick("mission", name, await client.missions.list(scope))
    if as_json:
        print_json(mission)
        return
    names = await member_names(client, project)
    more = {"version": mission.version, "parent": mission.parent_id}
    print_fields(mission_row(mission, names) | more)
    print_section("Goal", filter(None, [mission.goal]))
    print_section("Criteria", mission.criteria)
    if proposal := mission.proposal:
        wanted = proposal.patch.model_dump() | proposal.model_dump(include={"affects", "reason"})
        print_section("Proposed change", (f"{key}: {value}" for key, value in wanted.items()))
    tasks = await client.tasks.list(scope) if scope != project else []
    if own := [task for task in tasks if task.mission_id == mission.id]:
        print_text("\nTasks", style="bold")
        print_rows(task_row(task, names) for task in own)


@app.command()
@with_client
async def edit(
    client: Client,
    place: ScopeArgument,
    name: _Mission,
    title: Annotated[str | None, typer.Option(metavar="TEXT", help="Rename it.")] = None,
    goal: _Goal = None,
    criteria: CriteriaOption = None,
    owner: _Owner = None,
    affects: Annotated[
        list[str] | None,
        typer.Option(metavar="TASK", help="Pause only these. An empty value pauses none."),
    ] = None,
    reason: ReasonOption = None,
    version: VersionOption = None,
    as_json: JsonOption = False,
) -> None:
    """Change a mission. A new goal or new criteria pause its unfinished tasks."""
    require_a_change(title, goal, criteria, owner)
    scope, project = await find_scope(client, place)
    reply = await client.missions.update(
        pick("mission", name, await client.missions.list(scope), version),
        title=title,
        goal=goal,
        criteria=criteria and [*filter(None, criteria)],
        owner=await _owner_id(client, project, owner),
        affects=affects and await task_ids(client, scope, [*filter(None, affects)]),
        reason=reason,
    )
    _report(reply, "Proposed a change to" if reply.mission.proposal else "Changed", as_json=as_json)


@app.command()
@with_client
async def approve(
    client: Client,
    place: ScopeArgument,
    name: _Mission,
    deny: Annotated[bool, typer.Option("--deny", help="Decline it.")] = False,
    reason: ReasonOption = None,
    version: VersionOption = None,
    as_json: JsonOption = False,
) -> None:
    """Answer a proposed mission, or the change that is proposed to one."""
    mission = await _find(client, place, name, version)
    reply = await client.missions.answer(mission, approve=not deny, reason=reason)
    subject = " the change to" if mission.proposal else ""
    _report(reply, ("Declined" if deny else "Approved") + subject, as_json=as_json)


@app.command()
@with_client
async def close(
    client: Client,
    place: ScopeArgument,
    name: _Mission,
    cancel: Annotated[bool, typer.Option("--cancel", help="Give it up unfinished.")] = False,
    version: VersionOption = None,
    as_json: JsonOption = False,
) -> None:
    """Complete a mission whose tasks are all finished, or cancel it."""
    mission = await _find(client, place, name, version)
    mission = await client.missions.close(mission, "cancelled" if cancel else "completed")
    print_result(mission, f"The mission {mission.id} is {mission.status}", as_json=as_json)


async def _find(client: Client, place: str, name: str, version: int | None) -> Mission:
    scope, _ = await find_scope(client, place)
    return pick("mission", name, await client.missions.list(scope), version)


async def _owner_id(client: Client, project: str | None, name: str | None) -> str | None:
    if name is None or project is None or name == "operator" or name.startswith("tok_"):
        return name
    if (found := match_member(name, await client.members.roster(project))) is None:
        raise UsageError(f"the project has no member {name!r}; see `meshkit member list`")
    return found.member.id


def _report(reply: MissionReply, verb: str, *, as_json: bool) -> None:
    paused = f", which paused {', '.join(reply.paused)}" if reply.paused else ""
    print_result(reply, f"{verb} the mission {reply.mission.id}{paused}", as_json=as_json)
