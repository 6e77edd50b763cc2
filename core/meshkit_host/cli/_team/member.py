"""`meshkit member`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from meshkit.client import Client
from meshkit.wire import MemberRole, Registration
from meshkit_host.cli._errors import CommandError, UsageError
from meshkit_host.cli._output import JsonOption, print_json
from meshkit_host.cli._remote.arguments import (
    MemberArgument,
    NewNameOption,
    SessionArgument,
    changes,
    directory,
    require_a_change,
)
from meshkit_host.cli._remote.connecting import with_client
from meshkit_host.cli._remote.names import (
    find_member,
    find_project,
    find_session,
    match_member,
    members_of,
    name_of_session,
    project_of,
    require_free,
)
from meshkit_host.cli._remote.printing import print_fields, print_list, print_result
from meshkit_host.cli._team.agent import find_agent

app = typer.Typer(help="A member is an agent's lasting identity in one project.")

_Role = Annotated[MemberRole | None, typer.Option(help="A new member is a contributor.")]
_Cwd = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Where it works, in place of the session's.")
]
_Prompt = Annotated[str | None, typer.Option(metavar="TEXT", help="Adds to its agent's soul.")]


@app.command()
@with_client
async def add(
    client: Client,
    place: SessionArgument,
    agent: MemberArgument,
    role: _Role = None,
    cwd: _Cwd = None,
    prompt: _Prompt = None,
    name: Annotated[
        str | None,
        typer.Option("--name", metavar="NAME", help="Its own name, for several of one agent."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Put an agent in a session. If it is a member of the project already, that member joins."""
    session = await find_session(client, place)
    project = project_of(session)
    changed = changes(cwd=directory(cwd), prompt=prompt)
    if known := await _known(client, project, agent, name):
        member = (await client.members.bind(session.id, known.member.id)).member
    else:
        await find_agent(client, agent)
        member = (await client.members.add(session.id, agent, name=name)).member
    added = await _change(client, project, member.id, role, changed)
    where = await name_of_session(client, session)
    sentence = f"{member.display_name} is in {where}, as {added.role} ({member.id})"
    print_result(added, sentence, as_json=as_json)


@app.command("list")
@with_client
async def list_(
    client: Client,
    place: Annotated[str, typer.Argument(metavar="PROJECT[/SESSION]", help="Names or ids.")],
    as_json: JsonOption = False,
) -> None:
    """List a session's members, or all who have ever been in a project."""
    if "/" in place or place.startswith("ses_"):
        members = await members_of(client, await find_session(client, place))
    else:
        members = list(await client.members.roster((await find_project(client, place)).id))
    empty = "There are no members. Add one: meshkit member add PROJECT/SESSION AGENT"
    print_list(members, _row, empty=empty, as_json=as_json)


@app.command()
@with_client
async def show(
    client: Client, place: SessionArgument, agent: MemberArgument, as_json: JsonOption = False
) -> None:
    """Show a member, and its part in a session."""
    session = await find_session(client, place)
    found = await find_member(client, session, agent)
    bindings = {one.member.id: one.binding for one in await client.members.list(session.id)}
    binding = bindings.get(found.member.id)
    if as_json:
        print_json(found.model_dump() | {"binding": binding})
        return
    more = {
        "cwd": found.member.working_directory_override,
        "prompt": found.member.custom_prompt,
        "runtime": binding and binding.current_native_runtime_session_id,
        "health": binding and binding.last_health,
    }
    print_fields(_row(found) | more)


@app.command()
@with_client
async def edit(
    client: Client,
    place: SessionArgument,
    agent: MemberArgument,
    name: NewNameOption = None,
    role: _Role = None,
    cwd: _Cwd = None,
    prompt: _Prompt = None,
    enabled: Annotated[
        bool | None, typer.Option("--enable/--disable", help="A disabled member is stopped.")
    ] = None,
    concurrency: Annotated[
        int | None, typer.Option(metavar="N", help="How many runtimes it may have in this session.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Change a member, in all its sessions. --cwd and --prompt hold from its next launch."""
    require_a_change(name, role, cwd, prompt, enabled, concurrency)
    session = await find_session(client, place)
    project, member = project_of(session), (await find_member(client, session, agent)).member
    if name is not None:
        others = [o.member for o in await client.members.roster(project) if o.member != member]
        taken = (name for other in others if other.display_name.casefold() == name.casefold())
        require_free("member", name, taken)
    if concurrency is not None:
        await client.launches.set_concurrency(session.id, member.id, concurrency)
    lifecycle = None if enabled is None else "enabled" if enabled else "disabled"
    changed = changes(name=name, cwd=directory(cwd), prompt=prompt, lifecycle=lifecycle)
    edited = await _change(client, project, member.id, role, changed)
    print_result(edited, f"Changed the member {edited.member.display_name}", as_json=as_json)


@app.command()
@with_client
async def remove(
    client: Client, place: SessionArgument, agent: MemberArgument, as_json: JsonOption = False
) -> None:
    """Stop a member, and take it out of a session. Added again, it carries on its conversation."""
    session = await find_session(client, place)
    found = await find_member(client, session, agent)
    await client.members.remove(session.id, found.member.id)
    sentence = f"{found.member.display_name} has left {await name_of_session(client, session)}"
    print_result(found, sentence, as_json=as_json)


async def _known(client: Client, project: str, agent: str, name: str | None) -> Registration | None:
    """Return the project's member that `member add` means, if it exists yet."""
    roster = await client.members.roster(project)
    if name is not None:
        named = [one for one in roster if one.member.display_name.casefold() == name.casefold()]
        found = match_member(name, named)
        if found and found.agent_name != agent:
            raise CommandError(f"{name!r} is a member of the agent {found.agent_name!r} already")
        return found
    found = match_member(agent, roster)
    if found is None or agent in (found.agent_name, found.member.id):
        return found
    if any(other.name == agent for other in await client.agents.list()):
        raise UsageError(
            f"{agent!r} names both an agent and a member of the agent {found.agent_name!r}; "
            f"give {found.member.id} for the member, or --name for a new one"
        )
    return found


async def _change(
    client: Client, project: str, member: str, role: MemberRole | None, changed: dict[str, Any]
) -> Registration:
    if changed:
        await client.members.update(project, member, **changed)
    if role:
        await client.members.set_role(project, member, role)
    return await client.members.get(project, member)


def _row(registration: Registration) -> dict[str, object]:
    member = registration.member
    return {
        "name": member.display_name,
        "id": member.id,
        "agent": registration.agent_name,
        "role": registration.role,
        "state": member.lifecycle,
    }
