"""`meshkit member`."""

from typing import Annotated, Any

import typer

from meshkit.client import Client
from meshkit.wire import MemberRole, Registration
from meshkit_host.cli._output import JsonOption, note, print_json
from meshkit_host.cli._remote.arguments import (
    CheckoutOption,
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
    members_of,
    name_of_session,
    project_of,
    require_free,
)
from meshkit_host.cli._remote.printing import print_fields, print_list, print_result
from meshkit_host.cli._safety import safe_line
from meshkit_host.cli._team.adding import CwdOption, PromptOption, ReadOnlyOption, RoleOption, add
from meshkit_host.cli._team.budgets import (
    MaxCostOption,
    MaxTokensOption,
    PerOption,
    limits_from,
    report_budgets,
)

app = typer.Typer(help="A member is an agent's lasting identity in one project.")

app.command()(add)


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
    role: RoleOption = None,
    cwd: CwdOption = None,
    prompt: PromptOption = None,
    checkout: CheckoutOption = None,
    read_only: ReadOnlyOption = None,
    enabled: Annotated[
        bool | None, typer.Option("--enable/--disable", help="A disabled member is stopped.")
    ] = None,
    concurrency: Annotated[
        int | None, typer.Option(metavar="N", help="How many runtimes it may have in this session.")
    ] = None,
    max_tokens: MaxTokensOption = None,
    max_cost: MaxCostOption = None,
    per: PerOption = None,
    as_json: JsonOption = False,
) -> None:
    """Change a member, in all its sessions. --cwd and --prompt hold from its next launch.

    --checkout, --read-only and --concurrency are for this session alone.
    """
    limits = limits_from(max_tokens, max_cost, per)
    require_a_change(
        name, role, cwd, prompt, checkout, read_only, enabled, concurrency, limits or None
    )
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
    if checkout or read_only is not None:
        bound = await client.members.bind(
            session.id, member.id, checkout=checkout, read_only=read_only
        )
        if checkout and bound.binding.current_native_runtime_session_id:
            note("A conversation that has begun keeps its folder, until `meshkit launch --fresh`.")
    budgets = await client.budgets.set_for_member(project, member.id, **limits) if limits else None
    print_result(edited, f"Changed the member {edited.member.display_name}", as_json=as_json)
    report_budgets(budgets, as_json=as_json)


@app.command()
@with_client
async def remove(
    client: Client, place: SessionArgument, agent: MemberArgument, as_json: JsonOption = False
) -> None:
    """Stop a member, and take it out of a session. Added again, it carries on its conversation."""
    session = await find_session(client, place)
    found = await find_member(client, session, agent)
    for warning in await client.members.remove(session.id, found.member.id):
        kept = "`meshkit merge` can still get it, until the session is deleted"
        note(safe_line(f"warning: {warning}; {kept}"), style="yellow")
    sentence = f"{found.member.display_name} has left {await name_of_session(client, session)}"
    print_result(found, sentence, as_json=as_json)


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
