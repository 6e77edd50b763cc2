"""`meshkit agent instructions` and `meshkit agent skill`."""

from pathlib import Path
from typing import Annotated

import typer

from meshkit.client import Client, build
from meshkit.hosting import read_text
from meshkit.wire import DefinitionKind, SharedInstructions
from meshkit_host.cli._definitions.revisions import (
    Name,
    ProposeOption,
    add_revision_commands,
    print_revision,
    revision_row,
    texts_of,
)
from meshkit_host.cli._definitions.skill_folder import read_skill
from meshkit_host.cli._output import JsonOption, print_json, print_text
from meshkit_host.cli._remote.connecting import with_client
from meshkit_host.cli._remote.printing import print_fields, print_indented, print_list, print_result
from meshkit_host.cli._safety import safe_line

TextFile = Annotated[str, typer.Argument(metavar="FILE", help="Or -, to read it from stdin.")]

instructions = typer.Typer(help="Instructions that several agents share.")
skill = typer.Typer(help="Folders of know-how, which an agent reads at need.")


def text_in(what: str, file: str) -> str:
    return read_text(what, None if file == "-" else Path(file))


@instructions.command("set")
@with_client
async def set_instructions(
    client: Client,
    name: Name,
    file: TextFile,
    propose: ProposeOption = False,
    as_json: JsonOption = False,
) -> None:
    """Add shared instructions, or a revision of them."""
    content = build(SharedInstructions, text=text_in("the instructions", file))
    revision = await client.definitions.revise(name, content, approve=not propose)
    print_revision(revision, as_json=as_json)


@skill.command("set")
@with_client
async def set_skill(
    client: Client,
    name: Name,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="It holds a SKILL.md.")],
    description: Annotated[
        str | None, typer.Option(metavar="TEXT", help="By default, that of its front matter.")
    ] = None,
    propose: ProposeOption = False,
    as_json: JsonOption = False,
) -> None:
    """Add a skill, or a revision of it. Its files are stored, not its path."""
    content = read_skill(folder, description)
    revision = await client.definitions.revise(name, content, approve=not propose)
    print_revision(revision, as_json=as_json)


def _add_commands(app: typer.Typer, kind: DefinitionKind) -> None:
    @app.command("list")
    @with_client
    async def list_(client: Client, as_json: JsonOption = False) -> None:
        """List the current revisions, and those that wait for approval."""
        empty = f"There are none. Add one: meshkit agent {kind} set"
        print_list(await client.definitions.list(kind), revision_row, empty=empty, as_json=as_json)

    @app.command()
    @with_client
    async def show(client: Client, name: Name, as_json: JsonOption = False) -> None:
        """Show the current revision."""
        revision = await client.definitions.get(kind, name)
        if as_json:
            print_json(revision)
            return
        print_fields(revision_row(revision))
        for part, text in texts_of(revision.content).items():
            print_text(safe_line(part))
            print_indented(text)

    @app.command()
    @with_client
    async def remove(client: Client, name: Name, as_json: JsonOption = False) -> None:
        """Remove one that no agent uses. Its revisions are kept."""
        revision = await client.definitions.get(kind, name)
        await client.definitions.remove(kind, name)
        print_result(revision, f"Removed the {kind} {name}", as_json=as_json)

    add_revision_commands(app, kind)


_add_commands(instructions, "instructions")
_add_commands(skill, "skill")
