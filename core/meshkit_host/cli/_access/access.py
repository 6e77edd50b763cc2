"""`meshkit access`."""

from typing import Annotated

import typer

from meshkit.client import Client
from meshkit.wire import Delegation, MemberAccess, MemberRole, Session
from meshkit_host.cli._access.arguments import HoursOption, WithoutOption, find_holder, seconds
from meshkit_host.cli._errors import CommandError, UsageError
from meshkit_host.cli._output import JsonOption, note, print_json, print_text
from meshkit_host.cli._remote.arguments import MemberArgument, SessionArgument
from meshkit_host.cli._remote.connecting import with_client
from meshkit_host.cli._remote.names import find_member, find_session, project_of
from meshkit_host.cli._remote.printing import print_fields, print_result
from meshkit_host.cli._safety import safe_line

app = typer.Typer(help="See and change what members may do.")

_Holder = Annotated[str, typer.Argument(metavar="WHO", help="A member, or a token's id.")]
_Subject = Annotated[str, typer.Argument(metavar="AGENT", help="Whose conversation.")]
_Revoke = Annotated[bool, typer.Option("--revoke", help="Take it back.")]


@app.command()
@with_client
async def roles(client: Client, as_json: JsonOption = False) -> None:
    """List the roles, each with what it adds to the one before."""
    before: list[str] = []
    for role in await client.access.roles():
        added = [name for name in role.permissions if name not in before]
        print_result(role, f"{role.name:13}{' '.join(added)}", as_json=as_json)
        before = role.permissions


@app.command()
@with_client
async def show(
    client: Client, place: SessionArgument, agent: MemberArgument, as_json: JsonOption = False
) -> None:
    """Show what a member may do in a session, and why."""
    session = await find_session(client, place)
    member = (await find_member(client, session, agent)).member
    _print_access(await client.access.of(session.id, member.id), as_json)


@app.command()
@with_client
async def narrow(
    client: Client,
    place: SessionArgument,
    agent: MemberArgument,
    without: WithoutOption = None,
    restore: Annotated[
        list[str] | None, typer.Option(metavar="PERMISSION", help="Give this back. Repeatable.")
    ] = None,
    everywhere: Annotated[
        bool, typer.Option("--everywhere", help="In all the project's sessions.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Take permissions away from a member's role, or give them back. It holds at once."""
    if not (without or restore):
        raise UsageError("nothing to change; give --without or --restore")
    session = await find_session(client, place)
    member = (await find_member(client, session, agent)).member
    found = await client.access.of(session.id, member.id)
    taken = set(found.without_in_project if everywhere else found.without_in_session)
    if absent := set(restore or ()) - taken:
        raise CommandError(f"{min(absent)!r} was not taken away here; see `meshkit access show`")
    names = sorted(taken.union(without or ()).difference(restore or ()))
    await client.access.narrow(
        member.project_id if everywhere else session.id, member.id, without=names
    )
    _print_access(await client.access.of(session.id, member.id), as_json)


@app.command()
@with_client
async def grant(
    client: Client,
    place: SessionArgument,
    reader: _Holder,
    agent: _Subject,
    revoke: _Revoke = False,
    as_json: JsonOption = False,
) -> None:
    """Let WHO read AGENT's conversation and evidence in this session. Nothing is sent to WHO."""
    session = await find_session(client, place)
    reader_id = await find_holder(client, session, reader)
    member_id = (await find_member(client, session, agent)).member.id
    if not revoke:
        made = await client.access.grant(session.id, reader=reader_id, member=member_id)
        print_result(made, f"{reader} may read the conversation of {agent}", as_json=as_json)
        return
    grants = {(g.reader_id, g.project_member_id): g for g in await client.access.grants(session.id)}
    if (found := grants.get((reader_id, member_id))) is None:
        raise CommandError("there is no such grant; see `meshkit access list PROJECT/SESSION`")
    await client.access.revoke_grant(session.id, found.id)
    print_result(found, f"{reader} may no longer read the conversation of {agent}", as_json=as_json)


@app.command()
@with_client
async def delegate(
    client: Client,
    place: SessionArgument,
    holder: _Holder,
    *,
    register: Annotated[
        list[str] | None, typer.Option(metavar="AGENT", help="It may add this agent. Repeatable.")
    ] = None,
    max_role: Annotated[MemberRole, typer.Option(help="For those it adds.")] = "contributor",
    most: Annotated[int, typer.Option("--max", metavar="N", help="How many it may add.")] = 1,
    assign: Annotated[
        list[str] | None, typer.Option(metavar="MEMBER", help="It may give this one work.")
    ] = None,
    assign_all: Annotated[bool, typer.Option("--assign-all", help="Or any member.")] = False,
    hours: HoursOption = None,
    revoke: _Revoke = False,
    as_json: JsonOption = False,
) -> None:
    """Say what a coordinator may do without asking you. It replaces the delegation before."""
    if revoke == bool(register or assign or assign_all):
        raise UsageError("give --register, --assign or --assign-all, or else --revoke")
    session = await find_session(client, place)
    holder_id = await find_holder(client, session, holder)
    if revoke:
        await client.access.revoke_delegation(session.id, holder_id)
        print_result({"holderId": holder_id}, f"{holder} has no delegation now", as_json=as_json)
        return
    assignees = [(await find_member(client, session, name)).member.id for name in assign or ()]
    made = await client.access.delegate(
        session.id,
        holder_id,
        agents=register or (),
        max_role=max_role,
        max_registrations=most,
        assignees="all" if assign_all else assignees,
        expires_in=seconds(hours),
    )
    print_result(made, _sentence(made, await _names(client, session)), as_json=as_json)


@app.command("list")
@with_client
async def list_(client: Client, place: SessionArgument, as_json: JsonOption = False) -> None:
    """List a session's delegations and conversation grants."""
    session = await find_session(client, place)
    delegations = await client.access.delegations(session.id)
    grants = await client.access.grants(session.id)
    if as_json:
        print_json({"delegations": delegations, "grants": grants})
        return
    names = await _names(client, session)
    lines = [_sentence(delegation, names) for delegation in delegations]
    for one in grants:
        reader, member = names.get(one.reader_id, one.reader_id), names[one.project_member_id]
        lines.append(f"{reader} may read the conversation of {member}")
    for line in lines:
        print_text(safe_line(line))
    if not lines:
        note("Nothing is delegated or granted in this session.")


async def _names(client: Client, session: Session) -> dict[str, str]:
    roster = await client.members.roster(project_of(session))
    return {one.member.id: one.member.display_name for one in roster}


def _sentence(held: Delegation, names: dict[str, str]) -> str:
    powers = []
    if held.agents:
        agents = " or ".join(held.agents)
        powers.append(f"add {held.registrations_left} more of {agents}, up to {held.max_role}")
    if held.assignees:
        whom = ["anybody"] if held.assignees == "all" else map(names.__getitem__, held.assignees)
        powers.append(f"assign work to {', '.join(whom)}")
    until = f", until {held.expires_at}" if held.expires_at else ""
    holder = names.get(held.holder_id, held.holder_id)
    return f"{holder} may {', and '.join(powers) or 'do nothing unasked'}{until}"


def _print_access(access: MemberAccess, as_json: bool) -> None:
    if as_json:
        print_json(access)
        return
    ceiling = None if access.ceiling is None else " ".join(access.ceiling) or "nothing"
    print_fields(
        {
            "role": access.role,
            "without, everywhere": " ".join(access.without_in_project),
            "without, here": " ".join(access.without_in_session),
            "ceiling": ceiling,
            "may": " ".join(access.permissions) or "nothing",
        }
    )
