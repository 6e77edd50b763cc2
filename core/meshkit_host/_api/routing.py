"""How a route is declared: on a `router`, with one `needs`, and `async` so it runs on the loop."""

import functools
import inspect
from collections.abc import Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Annotated, Any

import anyio
from fastapi import APIRouter, Depends, Request, Response
from fastapi.dependencies.models import Dependant
from fastapi.routing import APIRoute
from starlette.routing import Match
from starlette.types import Scope

from meshkit import MeshkitError
from meshkit_host._base.errors import HostUnavailable, Unauthorized
from meshkit_host._base.fibers import join_lane
from meshkit_host._base.permissions import OPERATOR, Caller, Permission, authorize
from meshkit_host._host import Host
from meshkit_host._http.bodies import JsonRequest
from meshkit_host._http.bounds import check_parameters
from meshkit_host._http.sse import EventStream
from meshkit_host._rules.access.deciding import ACCESS, Target, decide
from meshkit_host._rules.audit.actors import act_as
from meshkit_host._store.scopes import WHOLE_HOST, usual_scope

_TARGET = "transcriptTargetId"
# A change under one of these can leave a runtime running where it no longer may.
_MAY_BAR = {
    Permission.MANAGE_AGENTS,
    Permission.MANAGE_PROJECTS,
    Permission.MANAGE_MEMBERS,
    Permission.MANAGE_SESSION,
    Permission.MANAGE_ACCESS,
}


async def running_host(request: Request) -> Host:
    if (host := request.app.state.host) is None:
        raise HostUnavailable("the host isn't running; a mounted one needs its `lifespan` entered")
    assert isinstance(host, Host)
    return host


ThisHost = Annotated[Host, Depends(running_host)]


@dataclass(frozen=True)
class _Need:
    permission: Permission | None
    sifts: bool = False

    async def __call__(self, request: Request) -> Caller | None:
        if self.permission is None:
            return None
        caller: Caller = request.state.caller
        self.check(request.app.state.host, caller, request.state.target)
        held = f"role {caller.role}; {self.permission}" if caller.role else str(self.permission)
        act_as(caller.id, held, member_id=caller.id if caller.id.startswith("pmem_") else None)
        return caller

    def check(self, host: Host, caller: Caller, target: Target) -> None:
        assert self.permission is not None
        if caller.place is None:  # Most requests are the operator's, and need no look-up.
            authorize(caller, self.permission)
            return
        with host.database.read() as tx:
            decide(tx, caller, self.permission, replace(target, sifted=self.sifts))


def needs(permission: Permission, *, sifts: bool = False) -> Any:
    """Return the dependency that yields the caller, if that has the permission.

    A caller with a `place` gets by only if the path's `project_id` or `session_id`, or the query's
    `transcriptTargetId`, is inside it, or if the route `sifts`: it keeps to that place by itself.
    """
    return Depends(_Need(permission, sifts))


def public() -> Any:
    """Stand in for `needs` on a route that anybody may call: a page, or one that checks itself."""
    return Depends(_Need(None))


class GuardedRoute(APIRoute):
    def __init__(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
        options["generate_unique_id_function"] = lambda route: route.name
        super().__init__(path, endpoint, **options)
        needed = [d.call for d in self.dependant.dependencies if isinstance(d.call, _Need)]
        if len(needed) != 1 or not inspect.iscoroutinefunction(endpoint):
            raise TypeError(f"{path} must be an async function with exactly one `needs`")
        self._need, permission = needed[0], needed[0].permission
        self._reads_target = _reads_query(self.dependant, _TARGET)
        self._last_word = [part for part in path.split("/") if "{" not in part][-1]
        access: dict[str, object] = {"x-permission": permission} if permission else {"security": []}
        self.openapi_extra = {**(self.openapi_extra or {}), **access}

    def matches(self, scope: Scope) -> tuple[Match, Scope]:
        # Each request is tried against route after route, so the quickest test comes first.
        return super().matches(scope) if self._last_word in scope["path"] else (Match.NONE, {})

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def identify_first(request: Request) -> Response:
            # FastAPI reads the body before any dependency, and a stranger's isn't worth reading.
            request = JsonRequest(request.scope, request.receive)
            host = await running_host(request)
            check_parameters(request)
            # The task may have inherited these, from a plugin or from its connection's last one.
            join_lane(None)
            usual_scope.set(WHOLE_HOST)
            if self._need.permission is None:
                return await handle(request)
            request.state.caller = caller = await self.identify(host, request)
            request.state.target = target = self.target(request)
            usual_scope.set(target.project_id or target.session_id or WHOLE_HOST)
            reads = request.method == "GET" and self._need.permission != Permission.READ_HOST
            if target.session_id or reads:
                await host.database.steps.wait(target.session_id)
            join_lane(target.runtime_id)
            response = await host.forwarder.answer(request, handle)
            if request.method != "GET" and self._need.permission in _MAY_BAR:
                await host.dispatcher.stop_barred()
            if isinstance(response, EventStream) and caller is not OPERATOR:
                response.until = functools.partial(self._access_ends, host, request)
            return response

        return identify_first

    async def identify(self, host: Host, request: Request) -> Caller:
        return await _identify(host, request)

    def target(self, request: Request) -> Target:
        path = request.path_params
        # A parameter that the route ignores says nothing of what it will touch.
        in_query = request.query_params.get(_TARGET) if self._reads_target else None
        return Target(
            project_id=path.get("project_id"),
            session_id=path.get("session_id", in_query),
            runtime_id=path.get("runtime_id"),
            member_id=path.get("member_id"),
        )

    async def _access_ends(self, host: Host, request: Request) -> None:
        """Wait until the request would be refused. An expiry is seen within a keepalive."""
        changes = host.database.notifier.changes(ACCESS)
        with suppress(MeshkitError):
            while True:
                with anyio.move_on_after(host.settings.keepalive_interval):
                    if await anext(changes, False) is False:
                        await anyio.sleep_forever()  # The host is closing, and ends the stream.
                self._need.check(host, await self.identify(host, request), request.state.target)


def _reads_query(dependant: Dependant, name: str) -> bool:
    own = any(parameter.alias == name for parameter in dependant.query_params)
    return own or any(_reads_query(inner, name) for inner in dependant.dependencies)


async def _identify(host: Host, request: Request) -> Caller:
    try:
        return host.credentials.identify(request)
    except Unauthorized:
        caller: Caller | None = await request.app.state.plugins.identify(host, request)
        if caller is None:
            raise
        return caller


def is_guarded(route: object) -> bool:
    return isinstance(route, GuardedRoute)


def router(prefix: str, tag: str) -> APIRouter:
    """Make a router, each of whose routes must be async and have one `needs` or `public`."""
    return APIRouter(prefix=prefix, tags=[tag], route_class=GuardedRoute)
