"""`meshkit member add`, which makes whatever is missing on the way."""

from pathlib import Path
from typing import Annotated

import typer

from meshkit.client import Client
from meshkit.wire import MemberRole, Project, Registration, Session, TakeoverReview
from meshkit_host.cli._errors import CommandError, UsageError
from meshkit_host.cli._output import JsonOption, note
from meshkit_host.cli._remote.arguments import (
    CheckoutOption,
    SessionArgument,
    YesOption,
    changes,
    confirm,
    directory,
)
from meshkit_host.cli._remote.connecting import with_client
from meshkit_host.cli._remote.names import (
    all_sessions,
    find_session,
    match_member,
    name_of_session,
    project_of,
    require_free,
    split_place,
)
from meshkit_host.cli._remote.printing import print_result
from meshkit_host.cli._safety import safe_line
from meshkit_host.cli._team.agent import check_provider

RoleOption = Annotated[MemberRole | None, typer.Option(help="A new member is a contributor.")]
CwdOption = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Where it works, in place of the session's.")
]
PromptOption = Annotated[str | None, typer.Option(metavar="TEXT", help="Adds to its agent's soul.")]
ReadOnlyOption = Annotated[
    bool | None,
    typer.Option("--read-only/--writable", help="Whether it can change the session's folder."),
]
_BY_HANDOVER = (
    "{} can't carry on a copy here, so the member starts from an account of the conversation."
)


@with_client
async def add(
    client: Client,
    place: SessionArgument,
    agent: Annotated[
        str, typer.Argument(metavar="AGENT", help="An agent, a provider, or the project's member.")
    ],
    role: RoleOption = None,
    cwd: CwdOption = None,
    prompt: PromptOption = None,
    name: Annotated[
        str | None,
        typer.Option("--name", metavar="NAME", help="Its own name, for several of one agent."),
    ] = None,
    checkout: CheckoutOption = None,
    read_only: ReadOnlyOption = None,
    resume: Annotated[
        str | None,
        typer.Option(metavar="REF", help="Take over a conversation of the provider's own program."),
    ] = None,
    yes: YesOption = False,
    as_json: JsonOption = False,
) -> None:
    """Put an agent in a session. If it is a member of the project already, that member joins.

    A missing session is created, and a provider's name gives an agent with its defaults.
    """
    folder, (project, session) = directory(cwd), await _find_place(client, place)
    known = await _known(client, project.id, agent, name)
    if known is None:
        await _have_agent(client, agent)
    review = None
    if resume is not None:
        review = await client.members.review_takeover(known.agent_name if known else agent, resume)
        _confirm_takeover(review, yes=yes)
    if isinstance(session, str):
        session = await client.projects.create_session(project.id, session)
        note(safe_line(f"Created the session {project.title}/{session.title} ({session.id})"))
    if known:
        if folder or prompt is not None:
            await client.members.update(project.id, known.member.id, cwd=folder, prompt=prompt)
        joined = await client.members.bind(
            session.id, known.member.id, checkout=checkout, read_only=read_only
        )
    else:
        settings = changes(cwd=folder, custom_prompt=prompt)
        joined = await client.members.add(
            session.id, agent, name=name, settings=settings, checkout=checkout, read_only=read_only
        )
    member = joined.member
    if role:
        await client.members.set_role(project.id, member.id, role)
    if review:
        taken = await client.members.take_over(session.id, member.id, review)
        if taken.method == "handover":
            note(_BY_HANDOVER.format(review.provider), style="yellow")
    added = await client.members.get(project.id, member.id)
    where = await name_of_session(client, session)
    sentence = f"{member.display_name} is in {where}, as {added.role} ({member.id})"
    print_result(added, sentence, as_json=as_json)


async def _find_place(client: Client, place: str) -> tuple[Project, Session | str]:
    """Return the project, and the session or else the name to create it under."""
    if "/" in place:
        project, name = await split_place(client, place)
        sessions = await all_sessions(client, project)
        if not (name.startswith("ses_") or any(one.title == name for one in sessions)):
            require_free("session", name, ())
            return project, name
    session = await find_session(client, place)
    return await client.projects.get(project_of(session)), session


async def _have_agent(client: Client, name: str) -> None:
    if any(agent.name == name for agent in await client.agents.list()):
        return
    providers = [preset.provider for preset in await client.agents.presets()]
    if name not in providers:
        raise CommandError(
            f"no agent is named {name!r}; see `meshkit agent list`, "
            f"or name a provider: {', '.join(providers)}"
        )
    await check_provider(client, name, own_program=True)
    await client.agents.put(name, provider=name)
    note(f"Added the agent {name}. Change its settings with `meshkit agent edit {name}`.")


def _confirm_takeover(review: TakeoverReview, *, yes: bool) -> None:
    for label, value in {
        "conversation": f"{review.ref}, of {review.provider}",
        "prompts": str(review.prompt_count),
        "first prompt": review.first_prompt,
        "last answer": review.last_answer,
    }.items():
        note(f"{label:14}{safe_line(value or '-', 200)}")
    consequence = (
        "gives the member all of that conversation, which it may repeat to the session. "
        "The original stays as it is"
    )
    confirm(consequence, yes=yes, otherwise="no member was added")


async def _known(client: Client, project: str, agent: str, name: str | None) -> Registration | None:
    """Return the project's member that `member add` means, if it exists yet."""
    roster = await client.members.roster(project)
    if name is not None:
        named = [one for one in roster if one.member.display_name.casefold() == name.casefold()]
        found = match_member(name, named)
        if found and found.agent_name != agent:
            raise CommandError(f"{name!r} is a member of the agent {found.agent_name!r} already")
        return found
    found = match_member(agent, roster)
    if found is None or agent in (found.agent_name, found.member.id):
        return found
    if any(other.name == agent for other in await client.agents.list()):
        raise UsageError(
            f"{agent!r} names both an agent and a member of the agent {found.agent_name!r}; "
            f"give {found.member.id} for the member, or --name for a new one"
        )
    return found
