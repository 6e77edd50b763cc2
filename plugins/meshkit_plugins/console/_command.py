"""`meshkit open`."""

from typing import Annotated

import typer

from meshkit.client import SyncClient
from meshkit_host.cli import JsonOption, note, print_json, print_text
from meshkit_plugins.console._shapes import ConsoleLink, ConsoleLinkRequest


def open_console(
    observer: Annotated[
        bool, typer.Option("--observer", help="The link lets one watch, and change nothing.")
    ] = False,
    revoke: Annotated[
        bool, typer.Option("--revoke", help="First sign every browser out, and void unused links.")
    ] = False,
    json: JsonOption = False,
) -> None:
    """Print a link that signs one browser in to the web console."""
    with SyncClient() as client:
        if revoke:
            ended = client.plugins.request("DELETE", "console", "sign-ins")
            note(f"Browsers signed out: {ended['browsers']}")
        wanted = ConsoleLinkRequest(observer=observer)
        reply = client.plugins.request("POST", "console", "links", body=wanted)
        url = client.url + ConsoleLink.model_validate(reply).path
    if json:
        print_json({"url": url})
    else:
        note("Open this link in a browser. It works once, within an hour.")
        print_text(url)
