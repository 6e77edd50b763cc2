"""The host as an ASGI application."""

import dataclasses
import functools
import importlib.metadata
import warnings
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import anyio
from fastapi import FastAPI
from pydantic.warnings import UnsupportedFieldAttributeWarning
from starlette.middleware.cors import CORSMiddleware
from starlette.types import Receive, Scope, Send

from meshkit_host._api.agents import routes as agents
from meshkit_host._api.approvals import routes as approvals
from meshkit_host._api.attachments import routes as attachments
from meshkit_host._api.audit import routes as audit
from meshkit_host._api.budgets import routes as budgets
from meshkit_host._api.checkouts import routes as checkouts
from meshkit_host._api.controls import routes as controls
from meshkit_host._api.definitions import routes as definitions
from meshkit_host._api.deliveries import routes as deliveries
from meshkit_host._api.diffs import routes as diffs
from meshkit_host._api.grants import routes as access
from meshkit_host._api.inputs import routes as inputs
from meshkit_host._api.launches import routes as launches
from meshkit_host._api.logins import routes as logins
from meshkit_host._api.members import routes as members
from meshkit_host._api.messages import channel_routes as channels
from meshkit_host._api.messages import routes as messages
from meshkit_host._api.observation import routes as observation
from meshkit_host._api.operations import routes as operations
from meshkit_host._api.overview import routes as overview
from meshkit_host._api.plan import routes as plan
from meshkit_host._api.projects import routes as projects
from meshkit_host._api.questions import routes as questions
from meshkit_host._api.runtimes import routes as runtimes
from meshkit_host._api.sessions import routes as sessions
from meshkit_host._api.takeovers import routes as takeovers
from meshkit_host._api.tools import routes as tools
from meshkit_host._api.usage import routes as usage
from meshkit_host._api.work import project_routes as project_work
from meshkit_host._api.work import routes as work
from meshkit_host._base.fibers import as_fiber
from meshkit_host._base.metrics import Metrics
from meshkit_host._base.settings import Settings
from meshkit_host._host import Host, open_host
from meshkit_host._http.errors import HANDLERS
from meshkit_host._http.forwarding import for_peers
from meshkit_host._http.middleware import InFiber, RequestGuard
from meshkit_host._http.openapi import describe
from meshkit_host._http.side_server import serving
from meshkit_host._http.tool_socket import listening
from meshkit_host._plugins.loading import LoadedPlugins

ROUTERS = (
    agents,
    definitions,
    logins,
    projects,
    sessions,
    members,
    checkouts,
    takeovers,
    launches,
    access,
    messages,
    channels,
    deliveries,
    diffs,
    attachments,
    plan,
    work,
    project_work,
    questions,
    controls,
    tools,
    runtimes,
    inputs,
    approvals,
    observation,
    usage,
    budgets,
    overview,
    audit,
    operations,
)


class HostApp:
    """The host as an ASGI application.

    Serve it as it is, or mount it under a prefix and enter `lifespan` from your own.
    """

    def __init__(self, settings: Settings | None = None) -> None:
        settings = settings or Settings()
        home = Path(settings.home).expanduser().absolute()
        self._settings = settings = dataclasses.replace(settings, home=home)
        # FastAPI hides this of its own fields, but not of a body whose model is built on first use.
        warnings.filterwarnings("ignore", "The 'alias' attribute", UnsupportedFieldAttributeWarning)
        self._metrics = Metrics()
        self._api = api = FastAPI(
            title="meshkit",
            version=importlib.metadata.version("meshkit"),
            lifespan=self.lifespan,
            exception_handlers=HANDLERS,
            openapi_url=None,
            redirect_slashes=False,
        )
        api.state.host = None
        api.openapi = functools.cache(lambda: describe(api))  # type: ignore[method-assign]
        for routes in ROUTERS:
            # `include_router` would build each route again, and hold up the first requests.
            api.router.routes.extend(routes.routes)
        self._plugins = api.state.plugins = LoadedPlugins(api, settings.plugins)
        if settings.allowed_origins:
            api.add_middleware(
                CORSMiddleware,
                allow_origins=settings.allowed_origins,
                allow_methods=["*"],
                allow_headers=["*"],
                expose_headers=["etag", "idempotent-replayed", "x-monad-request-id"],
            )
        api.add_middleware(RequestGuard, settings=settings, metrics=self._metrics)
        api.add_middleware(InFiber)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._api(scope, receive, send)

    @asynccontextmanager
    async def lifespan(self, _app: object = None, /) -> AsyncIterator[None]:
        """Open the home and reconcile. On leaving, drain and close it."""
        async with (
            open_host(self._settings, self._metrics) as host,
            listening(self._api, host.cluster.socket_file),
            serving(for_peers(self._api, host.cluster), host.cluster.listener),
        ):
            try:
                self._api.state.host = host
                await as_fiber(self._plugins.start(host))
                yield
            finally:
                with anyio.CancelScope(shield=True):
                    await self.drain()  # While the turns that it waits for still have their tools.
                self._api.state.host = None

    async def drain(self, *, timeout: float | None = None) -> None:
        """Refuse new work, let running turns end, stop every runtime and end every stream.

        A server waits for open streams before it ends the lifespan, so call this first.
        """
        await self._plugins.stop()
        if host := self._host:
            await as_fiber(host.drain(self._settings.drain_timeout if timeout is None else timeout))

    async def _sign_in_links(self, url: str) -> list[str]:
        return await as_fiber(self._plugins.sign_in_links(self._host, url)) if self._host else []

    @property
    def _host(self) -> Host | None:
        host: Host | None = self._api.state.host
        return host
