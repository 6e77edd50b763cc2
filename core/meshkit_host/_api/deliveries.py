"""The routes that follow messages on their way to members."""

from typing import Annotated

from fastapi import Query

from meshkit.wire import (
    DeliveryList,
    DeliveryReply,
    DeliveryState,
    FanOut,
    ResolutionBody,
    id_pattern,
)
from meshkit_host._api.routing import ThisHost, needs, router
from meshkit_host._api.runtime_scope import TargetId
from meshkit_host._base.permissions import Permission
from meshkit_host._rules.messages import deliveries
from meshkit_host._rules.messages.chains import await_fan_out

routes = router("/v1", "deliveries")
_READ = [needs(Permission.READ_SESSION)]


@routes.get("/mesh/deliveries", dependencies=_READ)
async def list_deliveries(
    host: ThisHost,
    session_id: TargetId,
    state: DeliveryState | None = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    before: Annotated[str | None, Query(pattern=id_pattern("deliv"))] = None,
) -> DeliveryList:
    with host.database.read() as tx:
        return deliveries.list_deliveries(tx, session_id, state=state, limit=limit, before=before)


@routes.get("/mesh/deliveries/{delivery_id}", dependencies=_READ)
async def get_delivery(host: ThisHost, session_id: TargetId, delivery_id: str) -> DeliveryReply:
    with host.database.read() as tx:
        return DeliveryReply(delivery=deliveries.get_delivery(tx, session_id, delivery_id))


@routes.post(
    "/mesh/deliveries/{delivery_id}/resolve", dependencies=[needs(Permission.MANAGE_SESSION)]
)
async def resolve_delivery(
    host: ThisHost, session_id: TargetId, delivery_id: str, body: ResolutionBody
) -> DeliveryReply:
    """Settle a delivery that is `uncertain` or `failed`. Nothing else sends one a second time."""
    with host.database.write() as tx:
        return DeliveryReply(
            delivery=deliveries.resolve(tx, session_id, delivery_id, body.resolution)
        )


@routes.get("/sessions/{session_id}/messages/{message_id}/fan-out", dependencies=_READ)
async def get_fan_out(
    host: ThisHost,
    session_id: str,
    message_id: str,
    wait: Annotated[float, Query(ge=0, le=60)] = 0,
    seen: Annotated[int | None, Query(ge=0)] = None,
) -> FanOut:
    """Return what has come of a message: its deliveries and the replies.

    With `wait`, holds the reply for up to that many seconds, until the fan-out has settled or has
    more replies than `seen`.
    """
    return await await_fan_out(host.database, session_id, message_id, wait, seen)
