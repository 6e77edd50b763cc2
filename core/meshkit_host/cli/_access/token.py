"""`meshkit token`."""

from typing import Annotated

import typer

from meshkit.client import Client
from meshkit.wire import MemberRole, Token
from meshkit_host.cli._access.arguments import HoursOption, WithoutOption, seconds
from meshkit_host.cli._errors import CommandError, UsageError
from meshkit_host.cli._output import JsonOption, note
from meshkit_host.cli._remote.arguments import ProjectArgument
from meshkit_host.cli._remote.connecting import with_client
from meshkit_host.cli._remote.names import find_project, find_session, project_of
from meshkit_host.cli._remote.printing import print_list, print_result

app = typer.Typer(help="A token lets a person or a service into one project, with a role.")


@app.command()
@with_client
async def issue(
    client: Client,
    place: Annotated[str, typer.Argument(metavar="PROJECT[/SESSION]", help="All that it reaches.")],
    name: Annotated[str, typer.Argument(metavar="NAME", help="Whose it is.")],
    role: Annotated[MemberRole, typer.Option(help="See `meshkit access roles`.")] = "viewer",
    without: WithoutOption = None,
    conversations: Annotated[
        bool, typer.Option("--conversations", help="Let it read members' own conversations.")
    ] = False,
    hours: HoursOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print a new token, once. Its holder sets MESHKIT_URL and MESHKIT_TOKEN."""
    session = await find_session(client, place) if "/" in place else None
    issued = await client.access.issue_token(
        project_of(session) if session else (await find_project(client, place)).id,
        name,
        role=role,
        session=session.id if session else None,
        without=without or (),
        conversations=conversations,
        expires_in=seconds(hours),
    )
    if as_json:
        print_result(issued, "", as_json=True)
    else:
        note(f"Issued {issued.token.id}. Keep what follows, since it is never shown again.")
        typer.echo(issued.secret)


@app.command("list")
@with_client
async def list_(client: Client, project: ProjectArgument, as_json: JsonOption = False) -> None:
    """List a project's tokens."""
    tokens = await client.access.tokens((await find_project(client, project)).id)
    empty = "There are no tokens. Issue one: meshkit token issue PROJECT NAME"
    print_list(tokens, _row, empty=empty, as_json=as_json)


@app.command()
@with_client
async def revoke(
    client: Client,
    project: ProjectArgument,
    token: Annotated[str, typer.Argument(metavar="TOKEN", help="Its name or id.")],
    as_json: JsonOption = False,
) -> None:
    """End a token at once, and its open streams with it."""
    tokens = await client.access.tokens((await find_project(client, project)).id)
    if not (found := [one for one in tokens if token in (one.id, one.name)]):
        raise CommandError("the project has no such token; see `meshkit token list PROJECT`")
    if len(found) > 1:
        raise UsageError(f"{token!r} fits {len(found)} tokens; give its id instead")
    await client.access.revoke_token(found[0].project_id, found[0].id)
    print_result(found[0], f"Revoked the token of {found[0].name}", as_json=as_json)


def _row(token: Token) -> dict[str, object]:
    return {
        "name": token.name,
        "id": token.id,
        "role": token.role,
        "session": token.session_id or "all",
        "conversations": "all" if "runtime.observe" in token.permissions else "by grant",
        "expires": token.expires_at or "never",
    }
