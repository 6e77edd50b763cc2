"""The commands that every kind of definition has."""

import difflib
from typing import Annotated

import typer

from meshkit.client import Client
from meshkit.wire import AgentDefinition, Content, DefinitionKind, Revision, SharedInstructions
from meshkit_host.cli._errors import CommandError
from meshkit_host.cli._output import JsonOption, print_json, print_text
from meshkit_host.cli._remote.connecting import with_client
from meshkit_host.cli._remote.printing import print_fields, print_list, print_result
from meshkit_host.cli._safety import exact

Name = Annotated[str, typer.Argument(metavar="NAME")]
ProposeOption = Annotated[
    bool, typer.Option("--propose", help="No launch gets the change until it is approved.")
]
_Number = Annotated[int, typer.Argument(metavar="REVISION", min=1, help="Its number.")]
_STYLES = {"+": "green", "-": "red", "@": "dim"}


def add_revision_commands(app: typer.Typer, kind: DefinitionKind) -> None:
    @app.command()
    @with_client
    async def revisions(client: Client, name: Name, as_json: JsonOption = False) -> None:
        """List its revisions."""
        found = await client.definitions.revisions(kind, name)
        print_list(found, revision_row, empty="", as_json=as_json)

    @app.command()
    @with_client
    async def diff(
        client: Client, name: Name, number: _Number, as_json: JsonOption = False
    ) -> None:
        """Show what a revision changes in the one that it was written against."""
        new = await client.definitions.get(kind, name, number)
        old = await client.definitions.get(kind, name, new.based_on) if new.based_on else None
        if as_json:
            print_json({"revision": new, "basedOn": old})
            return
        print_fields(revision_row(new))
        before, after = texts_of(old.content if old else None), texts_of(new.content)
        for part in before | after:
            sides = (texts.get(part, "").split("\n") for texts in (before, after))
            for line in difflib.unified_diff(next(sides), next(sides), part, part, lineterm=""):
                print_text(exact(line), style=_STYLES.get(line[:1]))

    @app.command()
    @with_client
    async def approve(
        client: Client, name: Name, number: _Number, as_json: JsonOption = False
    ) -> None:
        """Make a proposed revision the one that launches get."""
        print_revision(await client.definitions.approve(kind, name, number), as_json=as_json)

    @app.command()
    @with_client
    async def reject(
        client: Client, name: Name, number: _Number, as_json: JsonOption = False
    ) -> None:
        """Turn down a proposed revision."""
        print_revision(await client.definitions.reject(kind, name, number), as_json=as_json)

    @app.command()
    @with_client
    async def restore(
        client: Client, name: Name, number: _Number, as_json: JsonOption = False
    ) -> None:
        """Approve an earlier revision's content again, as a new revision."""
        if (content := (await client.definitions.get(kind, name, number)).content) is None:
            raise CommandError(f"revision {number} records a removal; choose one with content")
        print_revision(await client.definitions.revise(name, content), as_json=as_json)


def print_revision(revision: Revision, *, as_json: bool) -> None:
    which = f"Revision {revision.number} of the {revision.kind} {revision.name}"
    print_result(revision, f"{which} is {_state(revision)}", as_json=as_json)


def revision_row(revision: Revision) -> dict[str, object]:
    return {
        "name": revision.name,
        "revision": revision.number,
        "state": _state(revision),
        "author": revision.author,
        "created": revision.created_at,
    }


def texts_of(content: Content | None) -> dict[str, str]:
    """Return the parts of a revision's content, by name."""
    if content is None:
        return {}
    if isinstance(content, SharedInstructions):
        return {"text": content.text}
    if isinstance(content, AgentDefinition):
        return {
            "soul": content.soul or "",
            "instructions": "\n".join(content.shared_instructions or ()),
            "skills": "\n".join(content.skills or ()),
            "ceiling": "no limit" if content.ceiling is None else "\n".join(content.ceiling),
        }
    files = {f"./{path}": text for path, text in content.files.items()}
    return {"description": content.description} | files


def _state(revision: Revision) -> str:
    return "removed" if revision.removal else "current" if revision.current else revision.state
