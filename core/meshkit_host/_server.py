"""The host on a socket of its own, under uvicorn."""

import ipaddress
import logging
import socket
from collections.abc import Callable
from contextlib import suppress
from types import FrameType

import anyio
import uvicorn
import uvloop

from meshkit import LaunchError
from meshkit.wire import URL_FILE
from meshkit_host._app import HostApp
from meshkit_host._base.home import write_private
from meshkit_host._base.logs import JsonFormatter, report
from meshkit_host._base.settings import Settings
from meshkit_host._http.heads import BoundedHead

_UNACKNOWLEDGED_MS = 120_000


class Server(uvicorn.Server):
    """A first signal drains, and a second one stops waiting for turns."""

    def __init__(
        self, settings: Settings, address: str, port: int, *, on_ready: Callable[[str], object]
    ) -> None:
        self.app = HostApp(settings)
        self.signals: list[int] = []
        self._url_file = settings.home / URL_FILE
        self._on_ready = on_ready
        config = uvicorn.Config(
            self.app,
            host=address,
            port=port,
            http=BoundedHead,
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,
            server_header=False,
            # Longer than clients keep an idle connection, so that none sends into a closing one.
            timeout_keep_alive=75,
            timeout_graceful_shutdown=2,
        )
        super().__init__(config)

    def run_until_stopped(self) -> None:
        uvloop.run(self.serve_until_stopped())

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        self.signals.append(sig)
        self.should_exit = True

    async def serve_until_stopped(self) -> None:
        # The home before the port, so that a second host is told the real cause.
        async with self.app.lifespan():
            assert self.app._host
            self._cluster = self.app._host.cluster
            with _listen(self.config.host, self.config.port) as listener:
                try:
                    await self.serve([listener])
                finally:
                    if all(peer.draining for peer in self._cluster.peers.values()):
                        self._url_file.unlink(missing_ok=True)

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        assert sockets
        self._url = _url(*sockets[0].getsockname()[:2])
        # Even if another host leads, since that one may be dead with its lease yet to run out.
        write_private(self._url_file, self._url)
        self._on_ready(self._url)

    async def main_loop(self) -> None:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._keep_url_file)
            await super().main_loop()
            tasks.cancel_scope.cancel()

    async def _keep_url_file(self) -> None:
        """Keep the URL file naming a running host, since the one that it names may go."""
        while True:
            await self._cluster.departed.wait()
            with suppress(OSError):
                write_private(self._url_file, self._url)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # It goes on listening meanwhile, since a turn may need an approval to end.
        report("draining")
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._hurry_on_second_signal)
            await self.app.drain()
            tasks.cancel_scope.cancel()
        await super().shutdown(sockets)

    async def _hurry_on_second_signal(self) -> None:
        while len(self.signals) < 2:
            await anyio.sleep(0.1)
        await self.app.drain(timeout=0)


def log_as_json(level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("meshkit").setLevel(level.upper())
    # Leaving a reply unfinished is how a subscriber is dropped, and that has its own log line.
    logging.getLogger("uvicorn.error").addFilter(
        lambda record: "without completing response" not in str(record.msg)
    )


def _listen(address: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        listener = socket.create_server((address, port), family=family)
    except (OSError, UnicodeError, TypeError) as exc:
        raise LaunchError(
            f"can't listen on {address} port {port}: {exc}; choose another --host or --port"
        ) from exc
    # Connections inherit these. The second frees the socket of a reader that never reads again.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    if hasattr(socket, "TCP_USER_TIMEOUT"):
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, _UNACKNOWLEDGED_MS)
    return listener


def _url(address: str, port: int) -> str:
    bound = ipaddress.ip_address(address)
    if bound.version == 6:
        return f"http://[{'::1' if bound.is_unspecified else address}]:{port}"
    return f"http://{'127.0.0.1' if bound.is_unspecified else address}:{port}"
