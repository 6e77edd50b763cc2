"""What an ingress does with projects and sessions, whatever its transport."""

from collections.abc import Sequence

import meshkit as mk
from meshkit.client import Client, NotFound
from meshkit.wire import Message, OriginHint, Project, Registration

_PAGE = 200


async def open_projects(client: Client) -> list[Project]:
    found: list[Project] = []
    while True:
        page = await client.projects.list(archived=False, limit=_PAGE, offset=len(found))
        found += page.projects
        if len(page.projects) < _PAGE:
            return found


async def find_project(client: Client, name: str) -> Project:
    """By its id or its title."""
    found = [
        project for project in await open_projects(client) if name in (project.id, project.title)
    ]
    if len(found) > 1:
        ids = ", ".join(project.id for project in found)
        raise mk.InvalidOption(f"several projects are called {name!r}; name one of {ids}")
    if not found:
        raise NotFound(f"no open project is called {name!r}; see `meshkit project list`")
    return found[0]


async def require_agents(client: Client, project: Project, agents: Sequence[str]) -> None:
    """Refuse now what `open_session` would refuse later."""
    roster = await client.members.roster(project.id)
    if not (agents or roster or project.member_templates):
        raise _no_members(project)
    for name in agents:
        if not (_member_called(name, roster) or _template_called(name, project)):
            await client.agents.get(name)


async def open_session(
    client: Client,
    project: Project,
    agents: Sequence[str],
    *,
    title: str,
    origin: OriginHint,
    cwd: str | None = None,
) -> str:
    """A new session with exactly these agents, or with the project's own if none is named."""
    session = (await client.projects.create_session(project.id, title, cwd=cwd, origin=origin)).id
    try:
        invited = {one.member.id for one in await client.members.list(session)}
        if agents or not invited:
            names = agents or await _everyone(client, project)
            chosen = {await _bind(client, project, session, name) for name in names}
            for member in invited - chosen:
                await client.members.remove(session, member)
    except mk.MeshkitError:
        await client.sessions.remove(session)
        raise
    return session


async def _everyone(client: Client, project: Project) -> list[str]:
    roster = [one.member for one in await client.members.roster(project.id)]
    used = {member.profile_id for member in roster}
    names = [member.id for member in roster if member.lifecycle == "enabled"]
    if not (names := names + [t.id for t in project.member_templates if t.id not in used]):
        raise _no_members(project)
    return names


async def _bind(client: Client, project: Project, session: str, name: str) -> str:
    """An agent that is new to the project becomes a member once, and is found as one after that."""
    if member := _member_called(name, await client.members.roster(project.id)):
        joined = await client.members.bind(session, member)
    elif template := _template_called(name, project):
        joined = await client.members.invite(session, template)
    else:
        joined = await client.members.add(session, name)
    return joined.member.id


def _member_called(name: str, roster: Sequence[Registration]) -> str | None:
    shown = [one for one in roster if name in (one.member.id, one.member.display_name)]
    found = shown or [one for one in roster if one.agent_name == name]
    return found[0].member.id if found else None


def _template_called(name: str, project: Project) -> str | None:
    found = (t.id for t in project.member_templates if name in (t.id, t.display_name, t.name))
    return next(found, None)


def _no_members(project: Project) -> mk.InvalidOption:
    return mk.InvalidOption(f"the project {project.title!r} has no members; name one with --agent")


async def messages_after(client: Client, session: str, seq: int) -> list[Message]:
    """Oldest first."""
    pages = [await client.sessions.messages(session)]
    while (before := pages[-1].next_cursor) and pages[-1].messages[0].seq > seq:
        pages.append(await client.sessions.messages(session, before=before, limit=_PAGE))
    return [message for page in reversed(pages) for message in page.messages if message.seq > seq]


async def question_answered_by(client: Client, session: str, text: str) -> str | None:
    """The message of the latest open question, since a chat has no other way to answer one.

    Text that opens with a mention is taken to be meant for that member instead.
    """
    if text.lstrip().startswith("@") or not (pending := await client.questions.pending(session)):
        return None
    return pending[-1].message_id
