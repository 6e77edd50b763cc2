"""`meshkit webhook`."""

from typing import Annotated

import typer
from pydantic import ValidationError

from meshkit.client import SyncClient
from meshkit_host.cli import JsonOption, UsageError, note, print_json, print_table, print_text
from meshkit_plugins.webhook._shapes import ChannelCreated, ChannelList, ChannelStatus, NewChannel

app = typer.Typer(help="Let a chat service talk to a project through signed webhooks.")
_Name = Annotated[str, typer.Argument(help="The channel's name.")]


@app.command()
def add(
    name: _Name,
    project: Annotated[str, typer.Option(help="The project that its sessions belong to.")],
    reply_url: Annotated[str, typer.Option(help="Where the agents' replies are posted.")],
    agent: Annotated[
        list[str] | None, typer.Option(help="A member or an agent. The default is the whole team.")
    ] = None,
    guidance: Annotated[
        str | None, typer.Option(help="Told to the agents with each message.")
    ] = None,
    json: JsonOption = False,
) -> None:
    """Add a channel, and print its secret."""
    fields = {"name": name, "project": project, "reply_url": reply_url, "guidance": guidance}
    try:
        body = NewChannel.model_validate(fields | {"agents": agent or []})
    except ValidationError as exc:
        problem = exc.errors()[0]
        field = str(problem["loc"][0]).replace("_", "-")
        raise UsageError(f"the {field} is not valid: {problem['msg']}") from None
    with SyncClient() as client:
        reply = client.plugins.request("POST", "webhooks", body=body)
        url = f"{client.url}/v1/webhooks/{name}/messages"
    if json:
        print_json(reply | {"url": url})
    else:
        note(f"Post to {url}, signed with this secret. It is not shown again.")
        print_text(ChannelCreated.model_validate(reply).secret)


@app.command("list")
def list_channels(json: JsonOption = False) -> None:
    """List the channels, why any reply is being retried, and how many were given up."""
    with SyncClient() as client:
        channels = ChannelList.model_validate(client.plugins.request("GET", "webhooks")).channels
    if json:
        for channel in channels:
            print_json(channel)
    elif not channels:
        note("There are no channels. Add one with `meshkit webhook add`.")
    else:
        columns = ("name", "project", "agents", "replies to", "failing", "given up")
        print_table(columns, map(_as_row, channels))


def _as_row(channel: ChannelStatus) -> tuple[str | None, ...]:
    agents, host = ", ".join(channel.agents) or "all", channel.reply_url.host
    return channel.name, channel.project, agents, host, channel.last_error, str(channel.given_up)


@app.command()
def remove(name: _Name) -> None:
    """Remove a channel. Its sessions stay."""
    with SyncClient() as client:
        client.plugins.request("DELETE", "webhooks", name)
    note(f"Removed the channel {name}.")
