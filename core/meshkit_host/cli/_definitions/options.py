"""The options of `meshkit agent add` and `edit` that make up a definition, besides the soul."""

from typing import Annotated, Any

import typer

from meshkit.client import Client
from meshkit_host.cli._remote.arguments import changes

InstructionsOption = Annotated[
    list[str] | None,
    typer.Option("--instructions", metavar="NAME", help="Shared instructions. Repeatable."),
]
SkillsOption = Annotated[
    list[str] | None, typer.Option("--skill", metavar="NAME", help="A skill. Repeatable.")
]
CeilingOption = Annotated[
    list[str] | None,
    typer.Option(
        "--ceiling", metavar="ROLE|PERMISSION", help="The most that it may do. Repeatable."
    ),
]
FIELDS = {"instructions": "shared_instructions", "skill": "skills", "ceiling": "ceiling"}
"""By option."""


async def definition_fields(
    client: Client,
    instructions: list[str] | None,
    skills: list[str] | None,
    ceiling: list[str] | None,
) -> dict[str, Any]:
    """Return the definition's fields that were given. A role stands for its permissions."""
    if ceiling:
        roles: dict[str, list[str]] = {r.name: r.permissions for r in await client.access.roles()}
        ceiling = sorted({held for name in ceiling for held in roles.get(name, [name])})
    return changes(shared_instructions=instructions, skills=skills, ceiling=ceiling)
