"""The routes by which a member takes over one of the operator's own conversations."""

from typing import Annotated

from fastapi import Query

from meshkit.wire import NO_NUL, TakenOver, Takeover, TakeoverReview
from meshkit_host._api.routing import ThisHost, needs, router
from meshkit_host._base.permissions import Permission
from meshkit_host._operations import takeover

routes = router("/v1", "members")
_TAKE_OVER = [needs(Permission.TAKE_OVER)]


@routes.get("/mesh/agents/{name}/takeover", dependencies=_TAKE_OVER)
async def review_takeover(
    host: ThisHost,
    name: str,
    ref: Annotated[str, Query(pattern=NO_NUL, min_length=1, max_length=200)],
) -> TakeoverReview:
    """Describe a conversation in the store of the agent's own program."""
    return await takeover.review(host, name, ref)


@routes.post("/sessions/{session_id}/members/{member_id}/takeover", dependencies=_TAKE_OVER)
async def take_over(host: ThisHost, session_id: str, member_id: str, body: Takeover) -> TakenOver:
    """Launch a member that has had no turn on a reviewed conversation. The original stays."""
    return await takeover.take_over(host, session_id, member_id, body)
