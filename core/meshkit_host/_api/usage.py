"""The routes of what runtimes and agents have spent."""

from typing import Annotated

from meshkit import Usage
from meshkit.wire import AgentUsage, UsageOverview, UsageReply
from meshkit_host._api.routing import ThisHost, needs, router
from meshkit_host._api.runtime_scope import RUNTIME_PATH, OwnedRuntime, ThisRuntime
from meshkit_host._base.permissions import Caller, Permission
from meshkit_host._http.openapi import streams
from meshkit_host._http.sse import EventStream
from meshkit_host._operations import usage
from meshkit_host._rules.runtimes.progress import progress_of

routes = router("", "usage")
_READ = [needs(Permission.READ_SESSION)]


@routes.get("/v1/mesh/usage")
async def get_usage_overview(
    caller: Annotated[Caller, needs(Permission.LIST_SESSIONS, sifts=True)], host: ThisHost
) -> UsageOverview:
    with host.database.read() as tx:
        return usage.overview(tx, caller.place)


@routes.get("/v1/mesh/agents/{name}/usage", dependencies=[needs(Permission.READ_AGENTS)])
async def get_agent_usage(host: ThisHost, name: str) -> AgentUsage:
    with host.database.read() as tx:
        return usage.agent_usage(tx, name)


@routes.get(f"{RUNTIME_PATH}/usage", dependencies=_READ)
async def get_runtime_usage(host: ThisHost, runtime_row: OwnedRuntime) -> UsageReply:
    """Return a runtime's usage over all epochs and subagents, or null until there is any."""
    hosted = host.runtimes.find(runtime_row.id)
    progress = hosted.progress if hosted else progress_of(runtime_row)
    return UsageReply(usage=progress.usage, model=progress.model, context=progress.context)


@routes.get(f"{RUNTIME_PATH}/usage/events", dependencies=_READ, **streams(Usage))
async def stream_runtime_usage(host: ThisHost, runtime_row: ThisRuntime) -> EventStream:
    return EventStream(host.subscribers, usage.usage_stream(host.database, runtime_row))
