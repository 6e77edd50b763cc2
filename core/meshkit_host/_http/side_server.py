"""The application on a second socket, beside whoever serves or mounts it."""

import asyncio
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

import anyio
import uvicorn
from starlette.types import ASGIApp

from meshkit_host._http.heads import BoundedHead


class _Config(uvicorn.Config):
    def configure_logging(self) -> None:
        """Leave logging to whoever serves or mounts the host."""


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Leave signals to whoever serves or mounts the host."""
        yield


@asynccontextmanager
async def serving(app: ASGIApp, listener: socket.socket | None) -> AsyncIterator[None]:
    """Serve the app on a listening socket for the length of a block, if there is one."""
    if listener is None:
        yield
        return
    options = {"http": BoundedHead, "ws": "none", "lifespan": "off", "timeout_graceful_shutdown": 1}
    config = _Config(app, proxy_headers=False, server_header=False, access_log=False, **options)  # type: ignore[arg-type]
    server = _Server(config)
    task = asyncio.create_task(server.serve([listener]))
    try:
        yield
    finally:
        server.should_exit = True
        with anyio.CancelScope(shield=True):
            await task
