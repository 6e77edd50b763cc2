"""`meshkit session`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from meshkit.client import Client
from meshkit.wire import Message, Session
from meshkit_host.cli._access.adoption import adopt
from meshkit_host.cli._output import JsonOption, note, print_json, print_text
from meshkit_host.cli._remote.arguments import (
    ArchivedOption,
    CheckoutOption,
    NewNameOption,
    SessionArgument,
    YesOption,
    confirm,
    directory,
    require_a_change,
)
from meshkit_host.cli._remote.connecting import with_client
from meshkit_host.cli._remote.names import (
    all_projects,
    all_sessions,
    find_project,
    find_session,
    name_of_session,
    require_free,
    split_place,
)
from meshkit_host.cli._remote.printing import (
    print_fields,
    print_list,
    print_message,
    print_result,
    summary,
)
from meshkit_host.cli._team.budgets import (
    MaxCostOption,
    MaxTokensOption,
    PerOption,
    limits_from,
    report_budgets,
)
from meshkit_host.cli._team.merge import warn_of_unmerged_work

app = typer.Typer(help="A session is where some of a project's members talk and work.")

_Cwd = Annotated[Path | None, typer.Option(metavar="DIR", help="Where its members work.")]
_PAGE = 100


@app.command()
@with_client
async def create(
    client: Client,
    place: Annotated[str, typer.Argument(metavar="PROJECT/SESSION")],
    cwd: _Cwd = None,
    checkout: CheckoutOption = None,
    as_json: JsonOption = False,
) -> None:
    """Create a session in a project."""
    project, name = await split_place(client, place)
    require_free("session", name, (one.title for one in await all_sessions(client, project)))
    session = await client.projects.create_session(
        project.id, name, cwd=directory(cwd), checkout=checkout
    )
    sentence = f"Created the session {project.title}/{name} ({session.id})"
    print_result(session, sentence, as_json=as_json)


@app.command("list")
@with_client
async def list_(
    client: Client,
    name: Annotated[
        str | None, typer.Argument(metavar="[PROJECT]", help="By default, every project.")
    ] = None,
    archived: ArchivedOption = False,
    as_json: JsonOption = False,
) -> None:
    """List sessions."""
    if name is None:
        projects = [one for one in await all_projects(client) if archived or not one.archived]
    else:
        projects = [await find_project(client, name)]
    sessions = [one for project in projects for one in await all_sessions(client, project)]
    titles: dict[str | None, str] = {project.id: project.title for project in projects}
    print_list(
        [one for one in sessions if archived or not one.archived],
        lambda one: summary(one) | {"name": f"{titles[one.project_id]}/{one.title}"},
        empty="There are no open sessions. Create one: meshkit session create PROJECT/SESSION",
        as_json=as_json,
    )


@app.command()
@with_client
async def show(
    client: Client,
    place: SessionArgument,
    limit: Annotated[int, typer.Option(min=0, metavar="N", help="How many messages.")] = 20,
    as_json: JsonOption = False,
) -> None:
    """Show a session, and its latest messages."""
    session = await find_session(client, place)
    messages = await _latest(client, session, limit)
    if as_json:
        print_json(session.model_dump() | {"messages": messages})
        return
    members = [one.member.display_name for one in await client.members.list(session.id)]
    more = {
        "name": await name_of_session(client, session),
        "members": ", ".join(members),
        "checkout": session.checkout,
    }
    print_fields(summary(session) | more)
    if messages and messages[0].seq > 1:
        note("Earlier messages are left out; raise --limit to see them.", style="dim")
    for message in messages:
        print_text("")
        print_message(message)


@app.command()
@with_client
async def edit(
    client: Client,
    place: SessionArgument,
    name: NewNameOption = None,
    cwd: _Cwd = None,
    max_tokens: MaxTokensOption = None,
    max_cost: MaxCostOption = None,
    per: PerOption = None,
    as_json: JsonOption = False,
) -> None:
    """Rename a session, or change its budget or where its members' new conversations work."""
    limits = limits_from(max_tokens, max_cost, per)
    require_a_change(name, cwd, limits or None)
    session = await find_session(client, place)
    if name is not None and name != session.title and session.project_id:
        others = await all_sessions(client, await client.projects.get(session.project_id))
        require_free("session", name, (one.title for one in others))
    if (name, cwd) != (None, None):
        session = await client.sessions.update(session.id, title=name, cwd=directory(cwd))
    budgets = await client.budgets.set_for_session(session.id, **limits) if limits else None
    await _report(client, "Changed", session, as_json)
    report_budgets(budgets, as_json=as_json)


@app.command()
@with_client
async def archive(client: Client, place: SessionArgument, as_json: JsonOption = False) -> None:
    """Stop a session's members, and keep everything."""
    session = await client.sessions.update((await find_session(client, place)).id, archived=True)
    await _report(client, "Archived", session, as_json)


@app.command()
@with_client
async def reopen(client: Client, place: SessionArgument, as_json: JsonOption = False) -> None:
    """Carry on with an archived session."""
    session = await client.sessions.update((await find_session(client, place)).id, archived=False)
    await _report(client, "Reopened", session, as_json)


app.command()(adopt)


@app.command()
@with_client
async def remove(
    client: Client, place: SessionArgument, yes: YesOption = False, as_json: JsonOption = False
) -> None:
    """Delete a session. Its --cwd is left alone."""
    session = await find_session(client, place)
    await warn_of_unmerged_work(client, session)
    confirm(f"deletes {session.title!r}, with its messages, tasks and shared files", yes=yes)
    await client.sessions.remove(session.id)
    await _report(client, "Removed", session, as_json)


@app.command()
@with_client
async def resolve(
    client: Client,
    place: SessionArgument,
    delivery: Annotated[str, typer.Argument(metavar="DELIVERY", help="From `meshkit status`.")],
    resolution: Annotated[Literal["done", "retry", "drop"], typer.Argument()],
    as_json: JsonOption = False,
) -> None:
    """Settle a delivery that is uncertain or has failed. Only retry sends it again."""
    session = await find_session(client, place)
    settled = await client.deliveries.resolve(session.id, delivery, resolution)
    print_result(settled, f"The delivery {settled.id} is now {settled.state}", as_json=as_json)


async def _latest(client: Client, session: Session, limit: int) -> list[Message]:
    """Return a session's latest messages, oldest first."""
    newest_first: list[Message] = []
    before = None
    while wanted := min(limit - len(newest_first), _PAGE):
        page = await client.sessions.messages(session.id, before=before, limit=wanted)
        newest_first += reversed(page.messages)
        if (before := page.next_cursor) is None:
            break
    return newest_first[::-1]


async def _report(client: Client, verb: str, session: Session, as_json: bool) -> None:
    sentence = f"{verb} the session {await name_of_session(client, session)}"
    print_result(session, sentence, as_json=as_json)
