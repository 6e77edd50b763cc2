"""How a route is declared: on a `router`, with one `needs`, and `async` so it runs on the loop."""

import inspect
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import Annotated, Any

import msgspec
from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.routing import APIRoute

from meshkit_host._access.permissions import Caller, Permission, authorize
from meshkit_host._errors import Unauthorized, Unavailable
from meshkit_host._host import Host


async def _host(request: Request) -> Host:
    if (host := request.app.state.host) is None:
        raise Unavailable("the host isn't running; a mounted one needs its `lifespan` entered")
    assert isinstance(host, Host)
    return host


ThisHost = Annotated[Host, Depends(_host)]


@dataclass(frozen=True)
class _Need:
    permission: Permission | None

    async def __call__(self, request: Request) -> Caller | None:
        if self.permission is None:
            return None
        caller: Caller = request.state.caller
        authorize(caller, self.permission)
        return caller


def needs(permission: Permission) -> Any:
    """The dependency that yields the caller, if that has the permission."""
    return Depends(_Need(permission))


def public() -> Any:
    """In place of `needs`, for a route that anybody may call: a page, or one that checks itself."""
    return Depends(_Need(None))


class _JsonRequest(Request):
    async def json(self) -> Any:
        # Unlike the standard library, this refuses NaN and half a surrogate pair.
        try:
            return msgspec.json.decode(await self.body())
        except (ValueError, RecursionError) as exc:
            raise HTTPException(400, f"the body is not valid JSON: {exc}") from None


class Route(APIRoute):
    def __init__(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
        super().__init__(path, endpoint, **options)
        needed = [d.call for d in self.dependant.dependencies if isinstance(d.call, _Need)]
        if len(needed) != 1 or not inspect.iscoroutinefunction(endpoint):
            raise TypeError(f"{path} must be an async function with exactly one `needs`")
        permission = needed[0].permission
        access = {"x-permission": permission} if permission else {"security": []}
        self.openapi_extra = {**(self.openapi_extra or {}), **access}

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def identify_first(request: Request) -> Response:
            # FastAPI reads the body before any dependency, and a stranger's isn't worth reading.
            request, host = _JsonRequest(request.scope, request.receive), await _host(request)
            if "x-permission" in (self.openapi_extra or ()):
                request.state.caller = await self.identify(host, request)
            return await handle(request)

        return identify_first

    async def identify(self, host: Host, request: Request) -> Caller:
        return await _identify(host, request)


async def _identify(host: Host, request: Request) -> Caller:
    try:
        return host.credentials.identify(request)
    except Unauthorized:
        caller: Caller | None = await request.app.state.plugins.identify(host, request)
        if caller is None:
            raise
        return caller


def is_guarded(route: object) -> bool:
    return isinstance(route, Route)


def router(prefix: str, tag: str) -> APIRouter:
    """Each of its routes is async, and has exactly one `needs` or `public`."""
    return APIRouter(prefix=prefix, tags=[tag], route_class=Route)
