"""`meshkit acp`."""

import os
import stat
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated

import anyio
import typer

import meshkit as mk
from meshkit.client import Client
from meshkit_host.cli import UsageError, note
from meshkit_plugins._teams import find_project, require_agents

_FAREWELL_SECONDS = 2


def acp(
    project: Annotated[
        str | None,
        typer.Option(help="The project. The default is the one whose folder the editor is in."),
    ] = None,
    agent: Annotated[
        list[str] | None, typer.Option(help="A member or an agent. The default is the whole team.")
    ] = None,
) -> None:
    """Be an editor's ACP agent, on stdin and stdout, with a project's team behind it."""
    if sys.stdin.isatty():
        note("This speaks ACP on stdin and stdout. Name it as an agent in your editor's settings.")
    for stream in (sys.stdin, sys.stdout):
        mode = os.fstat(stream.fileno()).st_mode
        if not (stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode) or stream.isatty()):
            raise UsageError("stdin and stdout must be pipes; let an editor start this command")
    anyio.run(_serve, project, agent or [])


async def _serve(project: str | None, agents: Sequence[str]) -> None:
    # The SDK is slow to import, and `--help` doesn't need it.
    from acp import run_agent

    from meshkit_plugins.acp._agent import TeamAgent

    async with Client() as operator:
        if project:
            await require_agents(operator, await find_project(operator, project), agents)
        token = (await operator.plugins.request("POST", "acp", "token"))["token"]
    async with Client(token=token) as client:
        try:
            await run_agent(TeamAgent(client, project, agents))  # type: ignore[arg-type]
        finally:
            with anyio.move_on_after(_FAREWELL_SECONDS, shield=True), suppress(mk.MeshkitError):
                await client.plugins.request("DELETE", "acp", "token")
