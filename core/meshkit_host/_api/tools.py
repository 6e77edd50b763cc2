"""The routes by which members call their tools."""

from collections.abc import Callable, Coroutine
from inspect import Parameter, Signature
from typing import Annotated, Any

from fastapi import APIRouter, Request
from pydantic import ValidationError

from meshkit.wire import Model
from meshkit_host._api.routing import GuardedRoute, ThisHost, needs
from meshkit_host._base.errors import Forbidden
from meshkit_host._base.permissions import Permission
from meshkit_host._host import Host
from meshkit_host._relay.relay import PREFIX, RUNTIME_HEADER
from meshkit_host._rules.access.deciding import Target
from meshkit_host._rules.runtimes import runtime_tokens
from meshkit_host._tools.accounting import accounted, record_refusal
from meshkit_host._tools.declaring import MemberTool, ToolUse
from meshkit_host._tools.shapes import Arguments, ToolList
from meshkit_host._tools.table import TOOLS


class _ToolRoute(GuardedRoute):
    """A route that takes only a runtime's token, which no other route takes."""

    async def identify(self, host: Host, request: Request) -> runtime_tokens.MemberCaller:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        token = token.strip() if scheme.lower() == "bearer" else ""
        with host.database.read() as tx:
            actor = runtime_tokens.identify(tx, request.headers.get(RUNTIME_HEADER, ""), token)
            # On a full disk, the records learn late that a runtime has ended.
            if not host.runtimes.is_running(tx, actor.runtime_id):
                raise runtime_tokens.not_active()
        if (needed := self._need.permission) not in actor.permissions:
            record_refusal(host.database, actor, self.name, f"it lacks {needed}")
        return actor

    def target(self, request: Request) -> Target:
        return Target(session_id=request.state.caller.session_id)


routes = APIRouter(prefix=PREFIX, tags=["agent tools"], route_class=_ToolRoute)


@routes.get("/tools")
async def list_tools(
    actor: Annotated[runtime_tokens.MemberCaller, needs(Permission.READ_SESSION)],
) -> ToolList:
    """List the tools that the caller may use."""
    return ToolList(tools=[t.entry for t in TOOLS.values() if t.permission in actor.permissions])


def _endpoint(tool: MemberTool) -> Callable[..., Coroutine[Any, Any, Model]]:
    async def serve(
        host: Host, actor: runtime_tokens.MemberCaller, body: Arguments | None = None
    ) -> Model:
        arguments = body or tool.arguments()
        if arguments.session_id not in (None, actor.session_id):
            raise Forbidden("your token is for another session; leave sessionId out")
        call = ToolUse(actor, host.database, host.settings.home, host.feeds.for_pages)
        with accounted(call, tool.name, arguments):
            return await tool.run(call, arguments)

    def parameter(name: str, kind: Any, default: Any = Parameter.empty) -> Parameter:
        return Parameter(name, Parameter.KEYWORD_ONLY, annotation=kind, default=default)

    parameters = [parameter("host", ThisHost), parameter("actor", Any, needs(tool.permission))]
    if tool.method == "POST":
        parameters.append(parameter("body", tool.arguments, _default_body(tool)))
    serve.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    return serve


def _default_body(tool: MemberTool) -> Any:
    try:
        return tool.arguments()
    except ValidationError:
        return Parameter.empty


for _tool in TOOLS.values():
    routes.add_api_route(
        _tool.path,
        _endpoint(_tool),
        methods=[_tool.method],
        name=_tool.name,
        description=_tool.description,
        response_model=_tool.result,
    )
