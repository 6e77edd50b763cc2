"""`meshkit demo`."""

import os
import shlex
import signal
import tempfile
from pathlib import Path
from typing import Annotated

import anyio
import typer
import uvloop

from meshkit.client import Client
from meshkit.hosting import discard_folder
from meshkit.wire import TOKEN_FILE
from meshkit_host._base.settings import Settings
from meshkit_host._server import Server, log_as_json
from meshkit_host.cli._output import JsonOption, note, print_json, print_text
from meshkit_host.cli._team import sample

_NEXT = f"""
  meshkit status {sample.PLACE}          who is doing what
  meshkit session show {sample.PLACE}    what they have said
  meshkit approvals                   what waits for you
  meshkit say {sample.PLACE} "@ada how is it going?" --wait

Ctrl-C ends the demo and deletes its files."""


def demo(
    port: Annotated[int, typer.Option(min=0, max=65535, help="By default, a free one.")] = 0,
    as_json: JsonOption = False,
) -> None:
    """Run a host with a sample team at work, in a temporary home. It needs no account."""
    log_as_json("error")
    folder = Path(tempfile.mkdtemp(prefix="meshkit-demo-")).resolve()
    try:
        uvloop.run(_host_the_sample(folder, port, as_json=as_json))
    finally:
        discard_folder(folder)


async def _host_the_sample(folder: Path, port: int, *, as_json: bool) -> None:
    home = folder / "home"
    settings = Settings(home=home, token=None, database=None, drain_timeout=0)

    async def present(url: str) -> None:
        note("Setting up a sample project…", style="dim")
        async with Client(url, token=(home / TOKEN_FILE).read_text()) as client:
            await sample.stage(client, folder)
        _announce(url, home, await server.app._sign_in_links(url), as_json=as_json)

    async with anyio.create_task_group() as tasks:
        server = Server(
            settings, "127.0.0.1", port, on_ready=lambda url: tasks.start_soon(present, url)
        )
        if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:
            signal.signal(signal.SIGHUP, server.handle_exit)  # A closed terminal leaves no files.
        await server.serve_until_stopped()
        tasks.cancel_scope.cancel()
    if signal.SIGINT in server.signals:
        raise KeyboardInterrupt


def _announce(url: str, home: Path, links: list[str], *, as_json: bool) -> None:
    if as_json:
        print_json({"url": url, "home": home, "session": sample.PLACE, "links": links})
        return
    note(f"Two demo agents, ada and bob, are at work in {sample.PLACE}, on {url}.")
    if links:
        note("Watch them in a browser:")
    for link in links:
        print_text(link)
    note(f"\n{'Or try' if links else 'Try'} these in another terminal:\n")
    if elsewhere := [name for name in ("MESHKIT_URL", "MESHKIT_TOKEN") if name in os.environ]:
        note(f"  unset {' '.join(elsewhere)}")
    note(f"  export MONAD_HOME={shlex.quote(str(home))}{_NEXT}")
