from typing import Any

from fastapi import Request
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from meshkit._wire.base import Health
from meshkit_host._access.permissions import Permission
from meshkit_host._http.routing import ThisHost, needs, router

routes = router("", "operations")
_READ = [needs(Permission.READ_HOST)]


@routes.get("/health", dependencies=_READ)
async def get_health(host: ThisHost, request: Request) -> Health:
    """503 while the host drains, or can't record what happens."""
    host.runtimes.require_fit()
    return Health(version=request.app.version)


@routes.get("/metrics", dependencies=_READ, response_class=PlainTextResponse)
async def get_metrics(host: ThisHost) -> PlainTextResponse:
    return PlainTextResponse(generate_latest(host.metrics.registry), media_type=CONTENT_TYPE_LATEST)


@routes.get("/openapi.json", dependencies=_READ)
async def get_openapi(request: Request) -> dict[str, Any]:
    document: dict[str, Any] = request.app.openapi()
    return document | {"servers": [{"url": request.scope.get("root_path") or "/"}]}
