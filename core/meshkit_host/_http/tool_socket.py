"""The host on a Unix socket, which a runtime reaches with no network at all."""

import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from starlette.types import ASGIApp

from meshkit import LaunchError
from meshkit_host._http.side_server import serving
from meshkit_host._relay.relay import socket_address


@asynccontextmanager
async def listening(app: ASGIApp, path: Path) -> AsyncIterator[None]:
    """Serve the app on the Unix socket for members' tools.

    Enter it while holding the home, since it replaces the socket that a dead host left.
    """
    with socket.socket(socket.AF_UNIX) as listener:
        try:
            path.unlink(missing_ok=True)
            with socket_address(path) as address:
                listener.bind(address)
            path.chmod(0o600)
            listener.listen()
        except OSError as exc:
            raise LaunchError(f"can't listen on {path}: {exc}; set another MONAD_HOME") from exc
        async with serving(app, listener):
            try:
                yield
            finally:
                path.unlink(missing_ok=True)
