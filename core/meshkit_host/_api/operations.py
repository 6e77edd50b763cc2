"""The routes that watch and maintain the host itself."""

from collections.abc import Callable, Coroutine
from typing import Any

import anyio
from anyio.to_thread import run_sync
from fastapi import Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from meshkit.wire import Changed, Cleaned, CleanUp, Health
from meshkit_host._api.routing import GuardedRoute, ThisHost, needs, router, running_host
from meshkit_host._base.permissions import Permission
from meshkit_host._base.sse_format import Chunks, sse_event
from meshkit_host._http.openapi import streams
from meshkit_host._http.sse import EventStream
from meshkit_host._operations import cleaning
from meshkit_host._store.notifier import ANYTHING

routes = router("", "operations")
_HEALTH_SECONDS = 1.5
_READ = [needs(Permission.READ_HOST)]


class _HealthRoute(GuardedRoute):
    """Answers in time though the database doesn't, which even a token's look-up waits for."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def in_time(request: Request) -> Response:
            host = await running_host(request)
            return await host.database.within(_HEALTH_SECONDS, handle(request))

        return in_time


async def get_health(host: ThisHost, request: Request) -> Health:
    """Report the host's health: 503 while it drains, or can't record what happens."""
    host.runtimes.require_fit()
    with host.database.read():
        return Health(version=request.app.version)


routes.add_api_route("/health", get_health, dependencies=_READ, route_class_override=_HealthRoute)


@routes.get("/v1/changes", dependencies=[needs(Permission.LIST_SESSIONS)], **streams(Changed))
async def stream_changes(host: ThisHost) -> EventStream:
    """Stream one event at once, and one after any changes, at most ten a second.

    A browser has six connections to a host, so a console can't stream each thing that it shows.
    """

    async def chunks() -> Chunks:
        async for _ in host.database.notifier.changes(ANYTHING):
            yield sse_event("changed", Changed())
            await anyio.sleep(0.1)

    return EventStream(host.subscribers, chunks())


@routes.post("/v1/mesh/clean-up", dependencies=[needs(Permission.CLEAN_UP)])
async def clean_up(host: ThisHost, request: CleanUp) -> Cleaned:
    """Delete old archived sessions, and drop the journal of runtimes that ended long ago."""
    return await cleaning.clean_up(host, request)


@routes.get("/metrics", dependencies=_READ, response_class=PlainTextResponse)
async def get_metrics(host: ThisHost) -> PlainTextResponse:
    return PlainTextResponse(generate_latest(host.metrics.registry), media_type=CONTENT_TYPE_LATEST)


@routes.get("/openapi.json", dependencies=_READ)
async def get_openapi(request: Request) -> dict[str, Any]:
    document: dict[str, Any] = await run_sync(request.app.openapi)  # The first takes a second.
    return document | {"servers": [{"url": request.scope.get("root_path") or "/"}]}
