import secrets
import time
from typing import Annotated

from fastapi import HTTPException, Request
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError

from meshkit.client import Conflict, NotFound
from meshkit_host.plugins import Caller, Permission, ThisHost, decode_body, needs, public, router
from meshkit_plugins._teams import find_project, require_agents
from meshkit_plugins.webhook._inbound import receive
from meshkit_plugins.webhook._records import Channel, Store
from meshkit_plugins.webhook._shapes import (
    ChannelCreated,
    ChannelList,
    ChannelMessage,
    ChannelReceipt,
    ChannelStatus,
    NewChannel,
)
from meshkit_plugins.webhook._signatures import new_secret, verify

routes = router("/v1/webhooks", "webhook")
_MANAGE = needs(Permission.MANAGE_PROJECTS)
_MAX_BODY = 1024 * 1024
_MESSAGE = {"schema": ChannelMessage.model_json_schema()}


@routes.post("", status_code=201)
async def add_channel(
    caller: Annotated[Caller, _MANAGE], host: ThisHost, body: NewChannel
) -> ChannelCreated:
    async with host.client(caller) as client:
        project = await find_project(client, body.project)
        await require_agents(client, project, body.agents)
    settings = body.model_copy(update={"project": project.id})
    channel = Channel(id=f"chn_{secrets.token_hex(6)}", secret=new_secret(), settings=settings)
    if not Store(host).channels.add(body.name, channel):
        raise Conflict(f"there is a channel called {body.name!r} already; remove it first")
    return ChannelCreated(name=body.name, secret=channel.secret)


@routes.get("", dependencies=[_MANAGE])
async def list_channels(host: ThisHost) -> ChannelList:
    store, found = Store(host), []
    for _, channel in store.channels.items():
        outboxes = [outbox for _, outbox in store.outboxes.items(f"{channel.id}/")]
        status = ChannelStatus(
            **dict(channel.settings),
            last_error=next((one.last_error for one in outboxes if one.last_error), None),
            given_up=sum(one.given_up for one in outboxes),
        )
        found.append(status)
    return ChannelList(channels=found)


@routes.delete("/{name}", dependencies=[_MANAGE])
async def remove_channel(host: ThisHost, name: str) -> dict[str, bool]:
    """Its sessions stay. Replies that haven't been sent are dropped."""
    store = Store(host)
    if (channel := store.channels.get(name)) is None:
        raise NotFound("there is no such channel; see `meshkit webhook list`")
    store.forget(channel)
    return {"deleted": True}


@routes.post(
    "/{name}/messages",
    status_code=202,
    dependencies=[public()],
    openapi_extra={"requestBody": {"required": True, "content": {"application/json": _MESSAGE}}},
)
async def post_to_channel(host: ThisHost, request: Request, name: str) -> ChannelReceipt:
    """Signed with the channel's secret, as Standard Webhooks describes."""
    store, body = Store(host), await _bounded_body(request)
    channel = store.channels.get(name)
    # An unknown name fails as a wrong signature does, so a stranger learns no names.
    secret = channel.secret if channel else new_secret()
    webhook_id = verify(secret, request.headers, body, now=time.time())
    assert channel
    try:
        message = ChannelMessage.model_validate(await decode_body(request, body))
    except ValidationError as exc:
        raise RequestValidationError(exc.errors()) from None
    async with host.client(channel.caller) as client:
        return await receive(client, store, channel, webhook_id, message)


async def _bounded_body(request: Request) -> bytes:
    """It is read before anybody is known, so it gets less room than the host's own limit."""
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > _MAX_BODY:
            raise HTTPException(413, f"the body is larger than the limit of {_MAX_BODY:,} bytes")
    return bytes(body)
