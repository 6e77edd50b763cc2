"""`meshkit launch`, `attach` and `stop`."""

import sys
from typing import Annotated

import typer

from meshkit.client import Client
from meshkit.wire import LaunchResult, LaunchStatus, WorkDecision
from meshkit_host.cli._errors import UsageError
from meshkit_host.cli._launching.notices import aftermath
from meshkit_host.cli._launching.target import NamedMember, controlling, find_target
from meshkit_host.cli._launching.transcripts import follow
from meshkit_host.cli._output import JsonOption, note
from meshkit_host.cli._remote.arguments import MemberArgument, SessionArgument
from meshkit_host.cli._remote.connecting import with_client
from meshkit_host.cli._remote.printing import print_result
from meshkit_host.cli._safety import safe_line

_TakeOver = Annotated[
    bool, typer.Option("--take-over", help="Take control from the connection that has it.")
]
_Runtime = Annotated[
    str | None, typer.Option("--runtime", metavar="ID", help="One of its several runtimes.")
]


@with_client
async def launch(
    client: Client,
    agent: MemberArgument,
    place: SessionArgument,
    tasks: Annotated[
        list[str] | None, typer.Argument(metavar="[TASK]...", help="For --select or --abandon.")
    ] = None,
    fresh: Annotated[
        bool, typer.Option("--fresh", help="Replace its conversation, and keep its work.")
    ] = False,
    abandon: Annotated[
        bool, typer.Option("--abandon", help="With --fresh: end its assignments, or the TASKs'.")
    ] = False,
    select: Annotated[
        bool, typer.Option("--select", help="With --fresh: work on the TASKs.")
    ] = False,
    settle: Annotated[
        float | None,
        typer.Option(min=0, max=90, metavar="SECONDS", help="How long --fresh waits for commands."),
    ] = None,
    additional: Annotated[
        bool, typer.Option("--additional", help="Start one more runtime beside the current one.")
    ] = False,
    detach: Annotated[bool, typer.Option("--detach", help="Don't attach to it.")] = False,
    take_over: _TakeOver = False,
    as_json: JsonOption = False,
) -> None:
    """Resume a member's conversation, or begin its first. On a terminal, attach to it."""
    work = _work_decision(fresh=fresh, abandon=abandon, select=select, tasks=tasks or [])
    if fresh and additional:
        raise UsageError("--fresh replaces the current runtime; give it or --additional")
    if settle is not None and not fresh:
        raise UsageError("--settle limits the wait of --fresh; give both")
    target = await find_target(client, agent, place)
    session, member = target.session_id, target.member_id
    if fresh:
        current = [one for one in await target.running() if one.current]
        if any(one.runtime.activity.state == "running" for one in current):
            note(safe_line(f"{target} is at work. Its commands get time to end first."))
        async with controlling(client, current if take_over else ()):
            result = await client.launches.fresh(
                session, member, work=work, tasks=tasks or (), settle_seconds=settle
            )
    elif additional:
        result = await client.launches.additional(session, member)
    else:
        result = await client.launches.resume(session, member)
    print_result(result, _announcement(target, result), as_json=as_json)
    attaching = _on_a_terminal() and not (detach or as_json)
    if not as_json:
        for line in aftermath(result, with_mismatch=not attaching):
            note(line, style="yellow")
    if attaching and (result.outcome != "already-active" or _wants_to_attach()):
        await _attach(target, result.launch, take_over=take_over)


@with_client
async def attach(
    client: Client,
    agent: MemberArgument,
    place: SessionArgument,
    observe: Annotated[bool, typer.Option("--observe", help="Don't take control.")] = False,
    take_over: _TakeOver = False,
    runtime: _Runtime = None,
    as_json: JsonOption = False,
) -> None:
    """Talk to a running member. With --json or no terminal, print what it does until it stops."""
    interactive = _on_a_terminal() and not as_json
    if take_over and (observe or not interactive):
        raise UsageError("--take-over needs a terminal, and goes with neither --observe nor --json")
    target = await find_target(client, agent, place)
    found = await target.runtime(runtime)
    if interactive:
        await _attach(target, found, observe=observe, take_over=take_over)
    else:
        await follow(target, found.runtime, as_json=as_json)


@with_client
async def stop(
    client: Client,
    agent: MemberArgument,
    place: SessionArgument,
    take_over: _TakeOver = False,
    runtime: _Runtime = None,
    as_json: JsonOption = False,
) -> None:
    """Stop a member's runtimes in one session. It keeps its conversation and its work."""
    target = await find_target(client, agent, place)
    running = [await target.runtime(runtime)] if runtime else await target.running()
    async with controlling(client, running if take_over else ()):
        if runtime:
            await client.runtimes.stop(running[0].runtime)
            stopped = [runtime]
        else:
            stopped = [*await client.launches.stop(target.session_id, target.member_id)]
    sentence = f"Stopped {target} ({', '.join(stopped)})" if stopped else f"{target} is not running"
    print_result({"meshSessionIds": stopped}, sentence, as_json=as_json)


def _work_decision(*, fresh: bool, abandon: bool, select: bool, tasks: list[str]) -> WorkDecision:
    if abandon and select:
        raise UsageError("give --abandon or --select, not both")
    work: WorkDecision = "abandon" if abandon else "select" if select else "continue"
    if work != "continue" and not fresh:
        raise UsageError(f"--{work} needs --fresh, since Resume keeps the old context")
    if select and not tasks:
        raise UsageError("--select needs at least one TASK")
    if tasks and work == "continue":
        raise UsageError(f"{tasks[0]!r} is one argument too many; a TASK goes with --select")
    return work


def _announcement(target: NamedMember, result: LaunchResult) -> str:
    if result.outcome == "already-active":
        return f"already-active: {target} is running as {result.mesh_session_id}"
    return f"{result.message}: {target} ({result.mesh_session_id})"


def _on_a_terminal() -> bool:
    return all(stream.isatty() for stream in (sys.stdin, sys.stdout, sys.stderr))


def _wants_to_attach() -> bool:
    note("Attach to it? [y/N] ", style="bold", end="")
    return sys.stdin.buffer.readline().strip().lower() in (b"y", b"yes")


async def _attach(
    target: NamedMember, found: LaunchStatus, *, observe: bool = False, take_over: bool = False
) -> None:
    from meshkit_host.cli._launching.terminal import attend  # The line editor is slow to import.

    if code := await attend(target, found, observe=observe, take_over=take_over):
        raise typer.Exit(code)
