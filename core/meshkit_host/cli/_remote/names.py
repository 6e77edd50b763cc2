"""From what a person typed to a record, and back. An id wins over a name. Nothing is guessed."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

from meshkit import wire
from meshkit.client import Client, NotFound
from meshkit_host.cli._errors import CommandError, UsageError
from meshkit_host.cli._safety import safe_line

T = TypeVar("T", wire.Project, wire.Session)
_PAGE = 200
_MOST_SHOWN = 10


async def all_projects(client: Client) -> list[wire.Project]:
    found: list[wire.Project] = []
    while True:
        page = await client.projects.list(limit=_PAGE, offset=len(found))
        found += page.projects
        if len(page.projects) < _PAGE:
            return found


async def all_sessions(client: Client, project: wire.Project) -> list[wire.Session]:
    found: list[wire.Session] = []
    while True:
        page = await client.projects.sessions(project.id, limit=_PAGE, offset=len(found))
        found += page.sessions
        if len(page.sessions) < _PAGE:
            return found


async def find_project(client: Client, name: str) -> wire.Project:
    return _pick("project", name, await all_projects(client), "meshkit project create NAME")


async def find_session(client: Client, place: str) -> wire.Session:
    """Return the session that `place` names, as PROJECT/SESSION or by its id alone."""
    if re.fullmatch(wire.id_pattern("ses"), place):
        try:
            return await client.sessions.get(place)
        except NotFound:
            raise CommandError(f"there is no session {place}; see `meshkit session list`") from None
    project, name = await split_place(client, place)
    remedy = "meshkit session create PROJECT/SESSION"
    return _pick("session", name, await all_sessions(client, project), remedy)


async def split_place(client: Client, place: str) -> tuple[wire.Project, str]:
    project, _, session = place.partition("/")
    if not (project and session):
        raise UsageError(f"{place!r} is not of the form PROJECT/SESSION, as in shop/checkout")
    return await find_project(client, project), session


def project_of(session: wire.Session) -> str:
    if session.project_id is None:
        raise CommandError(f"the session {session.id} is in no project, so it has no members")
    return session.project_id


async def members_of(client: Client, session: wire.Session) -> list[wire.Registration]:
    """List the members who are in the session now."""
    bound = {one.member.id for one in await client.members.list(session.id)}
    roster = await client.members.roster(project_of(session))
    return [one for one in roster if one.member.id in bound]


async def find_member(client: Client, session: wire.Session, name: str) -> wire.Registration:
    """Return the member of this name who is in the session now."""
    members = await members_of(client, session)
    if (found := match_member(name, members)) is None:
        known = _listed(one.member.display_name for one in members)
        remedy = f"it has {known}" if members else "add one with `meshkit member add`"
        raise CommandError(f"the session {session.title!r} has no member {name!r}; {remedy}")
    return found


async def find_member_ever(client: Client, session: wire.Session, name: str) -> wire.Registration:
    """Return a member of the session, or else one who has left it, whose work is still there."""
    found = match_member(name, await members_of(client, session))
    found = found or match_member(name, await client.members.roster(project_of(session)))
    return found or await find_member(client, session, name)


def match_member(name: str, members: Sequence[wire.Registration]) -> wire.Registration | None:
    """Return the member that a name means, if any.

    As in a mention, an agent's name serves where no member is shown under it.
    """
    found = (
        [one for one in members if one.member.id == name]
        or [one for one in members if one.member.display_name.casefold() == name.casefold()]
        or [one for one in members if one.agent_name == name]
    )
    _refuse_several("member", name, {one.member.id: one.member.display_name for one in found})
    return found[0] if found else None


def require_free(kind: str, name: str, taken: Iterable[str]) -> None:
    """Refuse a new name that couldn't be typed to find its record."""
    if not name.strip() or (kind == "project" and "/" in name):
        raise UsageError(f"{name!r} can't name a {kind}; give a word{' with no /' * ('/' in name)}")
    if name in taken:
        raise CommandError(f"there is a {kind} named {name!r} already; choose another name")


async def name_of_session(client: Client, session: wire.Session) -> str:
    if session.project_id is None:
        return session.id
    return f"{(await client.projects.get(session.project_id)).title}/{session.title}"


async def name_of_runtime(client: Client, session: wire.Session, runtime: wire.MeshSession) -> str:
    if session.project_id is None or runtime.project_member_id is None:
        return runtime.agent_name
    registration = await client.members.get(session.project_id, runtime.project_member_id)
    return registration.member.display_name


def _pick(kind: str, name: str, records: Sequence[T], how_to_make: str) -> T:
    found = [one for one in records if one.id == name] or [
        one for one in records if one.title == name
    ]
    if not found:
        known = f"choose from {_listed(one.title for one in records)}, or " if records else ""
        raise CommandError(f"there is no {kind} {name!r}; {known}make it with `{how_to_make}`")
    _refuse_several(kind, name, {one.id: one.title for one in found})
    return found[0]


def _refuse_several(kind: str, name: str, found: Mapping[str, str]) -> None:
    if len(found) > 1:
        ids = _listed(f"{id_} ({shown})" for id_, shown in found.items())
        raise UsageError(f"{name!r} fits {len(found)} {kind}s; give an id instead: {ids}")


def _listed(names: Iterable[str]) -> str:
    shown = [safe_line(name, 60) for name in names]
    more = f" and {len(shown) - _MOST_SHOWN} more" if len(shown) > _MOST_SHOWN else ""
    return ", ".join(shown[:_MOST_SHOWN]) + more
