"""The host on a Unix socket in its home, which a runtime reaches with no network at all."""

import asyncio
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

import anyio
import uvicorn
from starlette.types import ASGIApp

from meshkit._errors import LaunchError
from meshkit_host._home import socket_file
from meshkit_host._tools.relay import socket_address


class _Config(uvicorn.Config):
    def configure_logging(self) -> None:
        """Logging belongs to whoever serves or mounts the host."""


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """So do signals."""
        yield


@asynccontextmanager
async def listening(app: ASGIApp, home: Path) -> AsyncIterator[None]:
    """Enter it while holding the home, since it replaces the socket that a dead host left."""
    options = {"http": "httptools", "ws": "none", "lifespan": "off", "timeout_graceful_shutdown": 1}
    server = _Server(_Config(app, proxy_headers=False, server_header=False, **options))  # type: ignore[arg-type]
    path = socket_file(home)
    with socket.socket(socket.AF_UNIX) as listener:
        try:
            path.unlink(missing_ok=True)
            with socket_address(path) as address:
                listener.bind(address)
            path.chmod(0o600)
            listener.listen()
        except OSError as exc:
            raise LaunchError(f"can't listen on {path}: {exc}; set another MONAD_HOME") from exc
        serving = asyncio.create_task(server.serve([listener]))
        try:
            yield
        finally:
            server.should_exit = True
            path.unlink(missing_ok=True)
            with anyio.CancelScope(shield=True):
                await serving
