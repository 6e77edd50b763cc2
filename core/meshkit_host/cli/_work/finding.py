"""From what a person typed to a task, a mission or their place, and from an id to a name."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Annotated, TypeVar

import typer

from meshkit import wire
from meshkit.client import Client
from meshkit_host.cli._errors import CommandError, UsageError
from meshkit_host.cli._remote.names import find_project, find_session

T = TypeVar("T", wire.Task, wire.Mission)

ScopeArgument = Annotated[
    str, typer.Argument(metavar="PROJECT[/SESSION]", help="A session, or the project itself.")
]
CriteriaOption = Annotated[
    list[str] | None,
    typer.Option("--criterion", metavar="TEXT", help="What must hold once it is done. Repeatable."),
]
ReasonOption = Annotated[str | None, typer.Option(metavar="TEXT", help="For the record.")]
VersionOption = Annotated[
    int | None,
    typer.Option("--if-version", metavar="N", help="Refuse if it has changed since version N."),
]


async def find_scope(client: Client, place: str) -> tuple[str, str | None]:
    """Return the id of the session or project that `place` names, and that of the project."""
    if "/" in place or re.fullmatch(wire.id_pattern("ses"), place):
        session = await find_session(client, place)
        return session.id, session.project_id
    project = await find_project(client, place)
    return project.id, project.id


def pick(kind: str, name: str, records: Sequence[T], version: int | None = None) -> T:
    """Return the record with this id, or else with this whole title."""
    found = [one for one in records if one.id == name] or [
        one for one in records if (one.text if isinstance(one, wire.Task) else one.title) == name
    ]
    if not found:
        raise CommandError(f"there is no {kind} {name!r} here; see `meshkit {kind} list`")
    if len(found) > 1:
        ids = ", ".join(one.id for one in found[:10])
        raise UsageError(f"{name!r} fits {len(found)} {kind}s; give an id instead: {ids}")
    return found[0] if version is None else found[0].model_copy(update={"version": version})


async def task_ids(client: Client, scope: str, names: Sequence[str]) -> list[str]:
    """Return the ids of the named tasks.

    An id is left for the host to check, since it may be another session's.
    """
    ids = {name for name in names if re.fullmatch(wire.id_pattern("todo"), name)}
    known = await client.tasks.list(scope) if set(names) - ids else []
    return [name if name in ids else pick("task", name, known).id for name in names]


async def mission_id(client: Client, scope: str, name: str | None) -> str | None:
    return name and pick("mission", name, await client.missions.list(scope)).id


async def member_names(client: Client, project_id: str | None) -> dict[str, str]:
    roster = await client.members.roster(project_id) if project_id else []
    return {one.member.id: one.member.display_name for one in roster}
