"""`meshkit agent personal`."""

from typing import Annotated

import typer

from meshkit.client import Client, NotFound
from meshkit.wire import Audience, PersonalNote
from meshkit_host.cli._definitions.revisions import Name
from meshkit_host.cli._definitions.shared import TextFile, text_in
from meshkit_host.cli._errors import CommandError, UsageError
from meshkit_host.cli._output import JsonOption, print_json
from meshkit_host.cli._remote.connecting import with_client
from meshkit_host.cli._remote.names import find_project, find_session, name_of_session, project_of
from meshkit_host.cli._remote.printing import print_fields, print_indented, print_list, print_result

personal = typer.Typer(help="Your preferences and notes, and which members get them.")


@personal.command("set")
@with_client
async def set_(
    client: Client,
    name: Name,
    file: TextFile,
    preference: Annotated[
        bool, typer.Option("--preference", help="Every member of every project gets it.")
    ] = False,
    places: Annotated[
        list[str] | None,
        typer.Option("--for", metavar="PROJECT[/SESSION]", help="Its members get it. Repeatable."),
    ] = None,
    agent: Annotated[
        str | None, typer.Option(metavar="NAME", help="With --for: only this agent's members.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Add a note, or replace it and who gets it. With no option, nobody does."""
    if preference and places:
        raise UsageError("every member gets a preference; give --preference or --for, not both")
    if agent is not None and not places:
        raise UsageError("--agent narrows --for; give both")
    if agent is not None:
        await client.agents.get(agent)
    audiences = [await _audience(client, place, agent) for place in places or ()]
    note = await client.personal_notes.put(
        name, text_in("the note", file), preference=preference, audiences=audiences
    )
    print_result(note, f"The note {name} goes to {await _readers(client, note)}", as_json=as_json)


@personal.command("list")
@with_client
async def list_(client: Client, as_json: JsonOption = False) -> None:
    """List the notes."""
    notes = await client.personal_notes.list()
    readers = {note.name: await _readers(client, note) for note in notes}
    print_list(
        notes,
        lambda note: {"name": note.name, "for": readers[note.name], "changed": note.updated_at},
        empty="There are no notes. Add one: meshkit agent personal set NAME FILE --preference",
        as_json=as_json,
    )


@personal.command()
@with_client
async def show(client: Client, name: Name, as_json: JsonOption = False) -> None:
    """Show a note."""
    note = await _find(client, name)
    if as_json:
        print_json(note)
        return
    print_fields({"name": note.name, "for": await _readers(client, note)})
    print_indented(note.text)


@personal.command()
@with_client
async def remove(client: Client, name: Name, as_json: JsonOption = False) -> None:
    """Remove a note. A conversation that has had it keeps it until Fresh."""
    note = await _find(client, name)
    await client.personal_notes.remove(name)
    print_result(note, f"Removed the note {name}", as_json=as_json)


async def _find(client: Client, name: str) -> PersonalNote:
    for note in await client.personal_notes.list():
        if note.name == name:
            return note
    raise CommandError(f"there is no personal note {name!r}; see `meshkit agent personal list`")


async def _audience(client: Client, place: str, agent: str | None) -> Audience:
    if "/" in place or place.startswith("ses_"):
        session = await find_session(client, place)
        return Audience(project_id=project_of(session), session_id=session.id, agent_name=agent)
    return Audience(project_id=(await find_project(client, place)).id, agent_name=agent)


async def _readers(client: Client, note: PersonalNote) -> str:
    if note.preference:
        return "every member"
    return ", ".join([await _named(client, audience) for audience in note.audiences]) or "nobody"


async def _named(client: Client, audience: Audience) -> str:
    try:
        if audience.session_id:
            place = await name_of_session(client, await client.sessions.get(audience.session_id))
        else:
            place = (await client.projects.get(audience.project_id)).title
    except NotFound:
        place = f"{audience.session_id or audience.project_id} (removed)"
    return f"{audience.agent_name} in {place}" if audience.agent_name else place
