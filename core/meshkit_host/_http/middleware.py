"""What every request passes through. It is plain ASGI, which costs a stream next to nothing."""

import ipaddress
import logging
import time
from urllib.parse import urlsplit

from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from meshkit import MeshkitError
from meshkit.wire import new_id
from meshkit_host._base.errors import Forbidden, RecordNotFound, Refusal
from meshkit_host._base.fibers import as_fiber
from meshkit_host._base.logs import log, report
from meshkit_host._base.metrics import Metrics
from meshkit_host._base.settings import Settings
from meshkit_host._http.errors import refuse

REQUEST_ID = "meshkit.request_id"
"""The key of the ASGI scope under which a forwarded request keeps its id."""


class InFiber:
    """Serves each request in a fiber, so that its waits for the database hold up no other."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        serving = self._app(scope, receive, send)
        await (as_fiber(serving) if scope["type"] == "http" else serving)


class RequestGuard:
    """Names the request, checks its Host and Origin, bounds its body, and accounts for it."""

    def __init__(self, app: ASGIApp, settings: Settings, metrics: Metrics) -> None:
        self._app = app
        self._settings = settings
        self._metrics = metrics
        self._names = {"localhost", *map(str.lower, settings.allowed_hosts)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        request, began, replied = HTTPConnection(scope), time.perf_counter(), False
        request.state.request_id = request_id = scope.get(REQUEST_ID) or new_id("req")

        async def send_marked(message: Message) -> None:
            nonlocal replied
            if message["type"] == "http.response.start":
                replied = True
                message["headers"] = [
                    *message.get("headers", ()),
                    (b"x-monad-request-id", request_id.encode()),
                    (b"x-content-type-options", b"nosniff"),
                ]
                self._account(request, message["status"], time.perf_counter() - began)
            await send(message)

        error: MeshkitError | None = self._objection(request)
        if error is None:
            try:
                await self._app(scope, self._bounded(request, receive), send_marked)
            except Exception:
                log.exception("request failed", extra={"fields": {"requestId": request_id}})
                error = MeshkitError(f"the host failed; look for {request_id} in its log")
        if error and not replied:
            await (await refuse(request, error))(scope, receive, send_marked)

    def _objection(self, request: HTTPConnection) -> Refusal | None:
        host, origin = request.headers.get("host", "").lower(), request.headers.get("origin")
        if not self._is_ours(host):
            return Forbidden("the host doesn't answer to this name; allow it with --allow-host")
        allowed = (f"http://{host}", f"https://{host}", *self._settings.allowed_origins)
        if origin is not None and origin not in allowed:
            return Forbidden("pages of this origin may not call; allow it with --allow-origin")
        return RecordNotFound("no name has a NUL in it") if "\0" in request.scope["path"] else None

    def _is_ours(self, host: str) -> bool:
        # A page can point its own name at this machine, but can't do that with an address.
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return name in self._names or bool(ipaddress.ip_address(name))
        except ValueError:
            return False

    def _bounded(self, request: HTTPConnection, receive: Receive) -> Receive:
        limit, received = self._settings.max_body, 0
        declared = request.headers.get("content-length", "")
        too_large = declared.isdecimal() and int(declared) > limit

        async def receive_bounded() -> Message:
            nonlocal received
            if not too_large:
                message = await receive()
                if (received := received + len(message.get("body", b""))) <= limit:
                    return message
            raise HTTPException(413, f"the body is larger than the limit of {limit:,} bytes")

        return receive_bounded

    def _account(self, request: HTTPConnection, status: int, seconds: float) -> None:
        # The route's template only: a path or a query may hold a name or a token.
        route = getattr(request.scope.get("route"), "path", None)
        method = request.scope["method"] if route else None
        self._metrics.requests.labels(method or "", route or "", status).inc()
        self._metrics.request_seconds.observe(seconds)
        report(
            "request",
            level=logging.WARNING if status >= 500 else logging.INFO,
            requestId=request.state.request_id,
            method=method,
            route=route,
            status=status,
            ms=round(seconds * 1000, 1),
        )
