"""`meshkit serve`."""

import gc
import signal
import sys
from enum import StrEnum
from typing import Annotated

import typer

from meshkit.wire import TOKEN_FILE
from meshkit_host._base.open_files import raise_file_limit
from meshkit_host._base.settings import Settings
from meshkit_host._server import Server, log_as_json
from meshkit_host.cli._database import DatabaseOption
from meshkit_host.cli._output import JsonOption, print_json, print_text

DEFAULT_PORT = 4780


class LogLevel(StrEnum):
    INFO = "info"
    WARNING = "warning"
    ERROR = "error"


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = DEFAULT_PORT,
    database: DatabaseOption = None,
    peer_address: Annotated[
        str | None,
        typer.Option(metavar="NAME[:PORT]", help="Where hosts on other machines reach this one."),
    ] = None,
    lease: Annotated[
        float, typer.Option(help="Seconds unheard after which other hosts take this one for dead.")
    ] = Settings.lease,
    allow_host: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A name that clients reach the host by. Repeatable."),
    ] = None,
    allow_origin: Annotated[
        list[str] | None,
        typer.Option(metavar="ORIGIN", help="An origin whose pages may call. Repeatable."),
    ] = None,
    max_runtimes: Annotated[
        int, typer.Option(min=1, help="How many runtimes may be alive at once.")
    ] = Settings.max_runtimes,
    max_subscribers: Annotated[
        int, typer.Option(min=1, help="How many streams may be open at once.")
    ] = Settings.max_subscribers,
    drain_timeout: Annotated[
        float, typer.Option(min=0, help="Seconds that running turns get to end at shutdown.")
    ] = Settings.drain_timeout,
    log_level: Annotated[LogLevel, typer.Option(help="For the log, on stderr.")] = LogLevel.INFO,
    as_json: JsonOption = False,
) -> None:
    """Run the host, with its records in MONAD_HOME, until it is interrupted."""
    settings = Settings(
        database=database,
        peer_address=peer_address,
        lease=lease,
        allowed_hosts=[host, *(allow_host or ())],
        allowed_origins=[origin.rstrip("/") for origin in allow_origin or ()],
        max_runtimes=max_runtimes,
        max_subscribers=max_subscribers,
        drain_timeout=drain_timeout,
    )
    token_file = None if settings.token else settings.home / TOKEN_FILE

    def announce(url: str) -> None:
        # The web stack's objects stay for good, and every full collection would walk them again.
        gc.freeze()
        # A collection stalls every stream, so keep the young ones small and the full ones rare.
        gc.set_threshold(20_000, 2, 30)
        # Beside a busy thread, the event loop waits this long after each call to the system.
        sys.setswitchinterval(0.0005)
        if as_json:
            print_json({"url": url, "tokenFile": token_file})
        else:
            print_text(f"Listening on {url}\nThe token is in {token_file or 'MESHKIT_TOKEN'}")

    log_as_json(log_level)
    raise_file_limit(settings)
    server = Server(settings, host, port, on_ready=announce)
    server.run_until_stopped()
    if signal.SIGINT in server.signals:
        raise KeyboardInterrupt
