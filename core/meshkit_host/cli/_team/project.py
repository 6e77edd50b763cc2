"""`meshkit project`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from meshkit.client import Client
from meshkit.wire import Project
from meshkit_host.cli._output import JsonOption, print_json
from meshkit_host.cli._remote.arguments import (
    ArchivedOption,
    NewNameOption,
    ProjectArgument,
    YesOption,
    changes,
    confirm,
    directory,
    require_a_change,
)
from meshkit_host.cli._remote.connecting import with_client
from meshkit_host.cli._remote.names import all_projects, all_sessions, find_project, require_free
from meshkit_host.cli._remote.printing import print_fields, print_list, print_result, summary
from meshkit_host.cli._team.budgets import (
    MaxCostOption,
    MaxTokensOption,
    PerOption,
    limits_from,
    report_budgets,
)
from meshkit_host.cli._team.merge import warn_of_unmerged_work

app = typer.Typer(help="A project has members, sessions, and files that they share.")

_Cwd = Annotated[Path | None, typer.Option(metavar="DIR", help="Where its new sessions work.")]


@app.command()
@with_client
async def create(
    client: Client,
    name: Annotated[str, typer.Argument(metavar="NAME")],
    cwd: _Cwd = None,
    as_json: JsonOption = False,
) -> None:
    """Create a project."""
    require_free("project", name, (one.title for one in await all_projects(client)))
    project = await client.projects.create(name, cwd=directory(cwd))
    print_result(project, f"Created the project {name} ({project.id})", as_json=as_json)


@app.command("list")
@with_client
async def list_(
    client: Client, archived: ArchivedOption = False, as_json: JsonOption = False
) -> None:
    """List the projects."""
    projects = [one for one in await all_projects(client) if archived or not one.archived]
    empty = "There are no open projects. Create one: meshkit project create NAME"
    print_list(projects, summary, empty=empty, as_json=as_json)


@app.command()
@with_client
async def show(client: Client, name: ProjectArgument, as_json: JsonOption = False) -> None:
    """Show a project, with its sessions and members."""
    project = await find_project(client, name)
    sessions = await all_sessions(client, project)
    members = await client.members.roster(project.id)
    if as_json:
        print_json(project.model_dump() | {"sessions": sessions, "members": members})
        return
    more = {
        "gating": project.require_gating and "required",
        "sessions": ", ".join(f"{one.title}{' (archived)' * one.archived}" for one in sessions),
        "members": ", ".join(f"{one.member.display_name} ({one.role})" for one in members),
    }
    print_fields(summary(project) | more)


@app.command()
@with_client
async def edit(
    client: Client,
    name: ProjectArgument,
    new_name: NewNameOption = None,
    cwd: _Cwd = None,
    gating: Annotated[
        bool | None,
        typer.Option(
            "--require-gating/--allow-observed",
            help="Whether to refuse providers whose tool calls can only be observed.",
        ),
    ] = None,
    max_tokens: MaxTokensOption = None,
    max_cost: MaxCostOption = None,
    per: PerOption = None,
    as_json: JsonOption = False,
) -> None:
    """Rename a project, or change its settings or its budget."""
    limits = limits_from(max_tokens, max_cost, per)
    require_a_change(new_name, cwd, gating, limits or None)
    project = await find_project(client, name)
    if new_name not in (None, project.title):
        require_free("project", new_name or "", (one.title for one in await all_projects(client)))
    changed: dict[str, Any] = changes(title=new_name, cwd=directory(cwd), require_gating=gating)
    if changed:
        project = await client.projects.update(project.id, **changed)
    budgets = await client.budgets.set_for_project(project.id, **limits) if limits else None
    _report("Changed", project, as_json)
    report_budgets(budgets, as_json=as_json)


@app.command()
@with_client
async def archive(client: Client, name: ProjectArgument, as_json: JsonOption = False) -> None:
    """Stop a project's members, and keep everything."""
    project = await find_project(client, name)
    _report("Archived", await client.projects.update(project.id, archived=True), as_json)


@app.command()
@with_client
async def reopen(client: Client, name: ProjectArgument, as_json: JsonOption = False) -> None:
    """Carry on with an archived project."""
    project = await find_project(client, name)
    _report("Reopened", await client.projects.update(project.id, archived=False), as_json)


@app.command()
@with_client
async def remove(
    client: Client, name: ProjectArgument, yes: YesOption = False, as_json: JsonOption = False
) -> None:
    """Delete a project for good. Its --cwd is left alone."""
    project = await find_project(client, name)
    await warn_of_unmerged_work(client, *await all_sessions(client, project))
    confirm(f"deletes {project.title!r}, with its sessions, members and shared files", yes=yes)
    await client.projects.remove(project.id)
    _report("Removed", project, as_json)


def _report(verb: str, project: Project, as_json: bool) -> None:
    print_result(project, f"{verb} the project {project.title}", as_json=as_json)
