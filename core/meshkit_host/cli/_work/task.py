"""`meshkit task`."""

from typing import Annotated

import typer

from meshkit.client import Client
from meshkit.wire import Move, Session, Task
from meshkit_host.cli._errors import UsageError
from meshkit_host.cli._output import JsonOption, print_json
from meshkit_host.cli._remote.arguments import SessionArgument, YesOption, confirm, require_a_change
from meshkit_host.cli._remote.connecting import with_client
from meshkit_host.cli._remote.names import find_member, find_session
from meshkit_host.cli._remote.printing import print_list, print_result
from meshkit_host.cli._work.finding import (
    CriteriaOption,
    VersionOption,
    member_names,
    mission_id,
    pick,
    task_ids,
)
from meshkit_host.cli._work.printing import assignee, print_task, standing, task_row

app = typer.Typer(
    help="A task is a todo of a session's plan. What a member changes comes under one."
)

_Task = Annotated[str, typer.Argument(metavar="TASK", help="Its id or its title.")]
_Reason = Annotated[str, typer.Argument(metavar="REASON", help="For the record.")]
_Mission = Annotated[str | None, typer.Option(metavar="MISSION", help="What it is part of.")]
_After = Annotated[
    list[str] | None, typer.Option(metavar="TASK", help="What must be completed first. Repeatable.")
]
_REVIEW = "Somebody who didn't work on it must accept it."
_CHECKPOINT = "An owner must accept it."
_MOVES: dict[Move, str] = {
    "start": "Mark a task as in progress. It starts nobody's turn.",
    "stop": "Mark a task as pending again.",
    "finish": "Complete a task, or hand it in if it must be accepted.",
    "cancel": "Give up a task, and keep its record.",
    "reopen": "Make a task pending again that was handed in, completed or cancelled.",
}


@app.command()
@with_client
async def add(
    client: Client,
    place: SessionArgument,
    title: Annotated[str, typer.Argument(metavar="TITLE")],
    assign: Annotated[str | None, typer.Option(metavar="AGENT", help="Whose it is.")] = None,
    mission: _Mission = None,
    criteria: CriteriaOption = None,
    after: _After = None,
    review: Annotated[bool, typer.Option("--review", help=_REVIEW)] = False,
    checkpoint: Annotated[bool, typer.Option("--checkpoint", help=_CHECKPOINT)] = False,
    as_json: JsonOption = False,
) -> None:
    """Add a task. It starts nobody's turn."""
    session = await find_session(client, place)
    task = await client.tasks.add(
        session.id,
        title,
        assignee=assign and (await find_member(client, session, assign)).member.id,
        mission=await mission_id(client, session.id, mission),
        criteria=criteria or (),
        depends_on=await task_ids(client, session.id, after or ()),
        review=review,
        checkpoint=checkpoint,
    )
    await _report(client, session, task, "Added", as_json=as_json)


@app.command("list")
@with_client
async def list_(
    client: Client,
    place: SessionArgument,
    finished: Annotated[bool, typer.Option("--all", help="Include the finished.")] = False,
    as_json: JsonOption = False,
) -> None:
    """List a session's tasks."""
    session = await find_session(client, place)
    names, tasks = (
        await member_names(client, session.project_id),
        await client.tasks.list(session.id),
    )
    shown = [t for t in tasks if finished or t.pause or t.status not in ("completed", "cancelled")]
    empty = "All are finished; --all shows them." if tasks else "Add one with `meshkit task add`."
    print_list(shown, lambda task: task_row(task, names), empty=empty, as_json=as_json)


@app.command()
@with_client
async def show(
    client: Client, place: SessionArgument, name: _Task, as_json: JsonOption = False
) -> None:
    """Show a task with its blockers, assignments, evidence and verdicts."""
    session, task = await _find(client, place, name)
    history = await client.tasks.history(session.id, task.id)
    if as_json:
        print_json(history)
    else:
        print_task(history, await member_names(client, session.project_id))


@app.command()
@with_client
async def edit(
    client: Client,
    place: SessionArgument,
    name: _Task,
    title: Annotated[str | None, typer.Option(metavar="TEXT", help="What it asks for.")] = None,
    mission: _Mission = None,
    criteria: CriteriaOption = None,
    after: _After = None,
    review: Annotated[bool | None, typer.Option(help=_REVIEW, show_default=False)] = None,
    checkpoint: Annotated[bool | None, typer.Option(help=_CHECKPOINT, show_default=False)] = None,
    version: VersionOption = None,
    as_json: JsonOption = False,
) -> None:
    """Change a task. Repeated options replace its list, and an empty value clears it."""
    require_a_change(title, mission, criteria, after, review, checkpoint)
    session, task = await _find(client, place, name, version)
    joined = task.mission_id if mission is None else await mission_id(client, session.id, mission)
    task = await client.tasks.update(
        task,
        text=title,
        mission=joined or None,
        criteria=criteria and [*filter(None, criteria)],
        depends_on=after and await task_ids(client, session.id, [*filter(None, after)]),
        review=review,
        checkpoint=checkpoint,
    )
    await _report(client, session, task, "Changed", as_json=as_json)


@app.command()
@with_client
async def assign(
    client: Client,
    place: SessionArgument,
    name: _Task,
    agent: Annotated[str | None, typer.Argument(metavar="[AGENT]")] = None,
    nobody: Annotated[bool, typer.Option("--nobody", help="End its assignment.")] = False,
    version: VersionOption = None,
    as_json: JsonOption = False,
) -> None:
    """Give a task to a member. It starts nobody's turn."""
    if bool(agent) == nobody:
        raise UsageError("give either an agent or --nobody")
    session, task = await _find(client, place, name, version)
    member = (await find_member(client, session, agent)).member.id if agent else None
    task = await client.tasks.assign(task, member)
    given = member == (task.assignment and task.assignment.member_id)
    verb = "Changed" if given else "You may not assign to this member, so you have only asked for"
    await _report(client, session, task, verb, as_json=as_json)


def _add_move(move: Move, summary: str) -> None:
    @app.command(move, help=summary)
    @with_client
    async def command(
        client: Client,
        place: SessionArgument,
        name: _Task,
        evidence: Annotated[
            str | None, typer.Option(metavar="TEXT", help="What was checked, and what it showed.")
        ] = None,
        version: VersionOption = None,
        as_json: JsonOption = False,
    ) -> None:
        session, task = await _find(client, place, name, version)
        task = await client.tasks.move(task, move, evidence=evidence)
        await _report(client, session, task, "Moved", as_json=as_json)


for _move, _summary in _MOVES.items():
    _add_move(_move, _summary)


@app.command()
@with_client
async def evidence(
    client: Client,
    place: SessionArgument,
    name: _Task,
    text: Annotated[str, typer.Argument(metavar="TEXT")],
    action: Annotated[list[str] | None, typer.Option(metavar="ID", help="From the audit.")] = None,
    attachment: Annotated[list[str] | None, typer.Option(metavar="ID", help="A file.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Keep a result or a note with a task."""
    session, task = await _find(client, place, name)
    cited = {"actions": action or (), "attachments": attachment or ()}
    task = await client.tasks.add_evidence(task, text, **cited)
    await _report(client, session, task, "Added evidence to", as_json=as_json)


def _add_answer(verb: str, past: str, summary: str) -> None:
    @app.command(verb, help=summary)
    @with_client
    async def command(
        client: Client,
        place: SessionArgument,
        name: _Task,
        reason: _Reason,
        version: VersionOption = None,
        as_json: JsonOption = False,
    ) -> None:
        session, task = await _find(client, place, name, version)
        task = await getattr(client.tasks, verb)(task, reason)
        await _report(client, session, task, past, as_json=as_json)


_add_answer("accept", "Accepted", "Pass a task's review or its checkpoint, whichever it is at.")
_add_answer("reject", "Sent back", "Send a task back from its review or its checkpoint.")
_add_answer("reconcile", "Reconciled", "End a task's pause, once it fits the changed plan.")


@app.command()
@with_client
async def remove(
    client: Client,
    place: SessionArgument,
    name: _Task,
    yes: YesOption = False,
    version: VersionOption = None,
    as_json: JsonOption = False,
) -> None:
    """Delete a task. To keep its record, cancel it instead."""
    _, task = await _find(client, place, name, version)
    confirm("deletes the task with its evidence and verdicts", yes=yes)
    await client.tasks.remove(task)
    print_result({"id": task.id, "deleted": True}, f"Removed the task {task.id}", as_json=as_json)


async def _find(
    client: Client, place: str, name: str, version: int | None = None
) -> tuple[Session, Task]:
    session = await find_session(client, place)
    return session, pick("task", name, await client.tasks.list(session.id), version)


async def _report(
    client: Client, session: Session, task: Task, verb: str, *, as_json: bool
) -> None:
    whose = assignee(task, await member_names(client, session.project_id))
    sentence = f"{verb} the task {task.id}: {standing(task)}{f', for {whose}' if whose else ''}"
    print_result(task, sentence, as_json=as_json)
