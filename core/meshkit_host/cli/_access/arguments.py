"""Arguments that several access commands take."""

from typing import Annotated

import typer

from meshkit.client import Client
from meshkit.wire import Session
from meshkit_host.cli._remote.names import find_member

WithoutOption = Annotated[
    list[str] | None,
    typer.Option(metavar="PERMISSION", help="Take this away from the role. Repeatable."),
]
HoursOption = Annotated[
    float | None, typer.Option(metavar="N", min=0.001, help="End it after this many hours.")
]


def seconds(hours: float | None) -> float | None:
    return hours and hours * 3600


async def find_holder(client: Client, session: Session, name: str) -> str:
    """Return the id of the member or the token with this name."""
    if name.startswith("tok_"):
        return name
    return (await find_member(client, session, name)).member.id
