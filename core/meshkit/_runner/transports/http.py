"""An agent behind HTTP, whose events come as server-sent events, and the base of its drivers."""

from __future__ import annotations

import base64
import itertools
import logging
import re
import secrets
import socket
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, urlsplit

import anyio

from meshkit._adapting.driver import Driver
from meshkit._adapting.transport import Deliver, Transport
from meshkit._base.errors import AdapterBroken, LaunchError, ProviderRejected, SandboxUnavailable
from meshkit._runner.transports.child import ChildProcess
from meshkit._schema.effects import Reply, Request, Spawn, Steps
from meshkit._schema.parts import Json
from meshkit._system.process import Deadline, Process, spawn

if TYPE_CHECKING:
    from meshkit._runner.transports.http_client import HttpClient
    from meshkit._schema.launch import Launch
    from meshkit._system.network.doorway import Doorway

# The lookahead keeps a read that ends inside the port from matching.
_ADDRESS = re.compile(rb"http://(?:127\.0\.0\.1|localhost|\[::1\]):[0-9]{1,5}(?=[^0-9])")
_PRINTED_TAIL = 2000
_OPEN_PORT = (
    "the agent's commands could reach its server and answer their own approvals, "
    "since this kernel lacks the Landlock of Linux 6.7"
)
log = logging.getLogger("meshkit")


class RemoteHttp(Transport):
    """Talks to a server that runs elsewhere, at `url`. Use it with `HttpDriver`.

    `events` is the path of its stream of events, if it has one that stays open. `headers` go with
    every request, and are never journaled. A stream counts as dropped after `silence` seconds with
    no byte, so give that only for a server that sends heartbeats.
    """

    def __init__(
        self,
        url: str,
        *,
        events: str | None = None,
        headers: Mapping[str, str] | None = None,
        silence: float | None = None,
    ) -> None:
        self._url, self._events, self._silence = url, events, silence
        self._headers = headers or {}
        self._client: HttpClient | None = None

    async def open(self) -> None:
        from meshkit._runner.transports.http_client import HttpClient  # httpx is slow to import.

        self._client = HttpClient(self._url, self._events, self._headers, self._silence)
        await self._client.open()

    async def read(self, deliver: Deliver) -> None:
        assert self._client
        await self._client.read(deliver)

    async def write(self, data: bytes) -> None:
        assert self._client
        self._client.post(data)

    async def close(self) -> None:
        if self._client:
            await self._client.close()


class LocalHttp(ChildProcess):
    """Talks to a server that the driver's `Spawn` starts in the sandbox. Use it with `HttpDriver`.

    `port` is the flag, or the variable, that gives the server its port on loopback, where 0 means
    any. It must bind with `SO_REUSEADDR`, as most servers do, and print its URL on stdout. In the
    sandbox, its commands can't connect to that port.

    It finds a new secret in the variable `secret`, which each request carries: as the password of
    `user`, or with no `user` as a bearer token. A server that gives its `events` without the secret
    is refused, since any user of the machine could drive it.
    """

    def __init__(self, *, events: str, port: str, secret: str, user: str | None = None) -> None:
        self._events, self._variable, self._user = events, secret, user
        self._port_option, self._port = port, 0
        self._resources = ExitStack()
        self._secret = secrets.token_urlsafe(32)
        self._client: HttpClient | None = None
        self._doorway: Doorway | None = None

    async def _start(self, launch: Launch, effect: Spawn, deadline: Deadline | None) -> Process:
        if effect.terminal:
            raise AdapterBroken("an HTTP server can't run on a terminal")
        from meshkit._system.network import doorman

        with ExitStack() as resources:
            argv, env = [*effect.argv], {**effect.env, self._variable: self._secret}
            if launch.confined:
                env |= self._orders_for_doorman(launch, resources)
            if self._port_option.startswith("-"):
                argv.append(f"{self._port_option}={self._port}")
            else:
                env[self._port_option] = str(self._port)
            through = Path(doorman.__file__) if launch.confined else None
            self.process = await spawn(launch, argv, env, deadline=deadline, through=through)
            self._resources = resources.pop_all()
        return self.process

    def _orders_for_doorman(self, launch: Launch, resources: ExitStack) -> dict[str, str]:
        """Choose the port to close, make a way in to a namespace, and return their variables."""
        from meshkit._system.network import doorman, doorway

        orders = {}
        if doorman.can_close_ports():
            # Bound like this, the port is given to nobody else, and the server can still take it.
            reserved = resources.enter_context(socket.socket())
            reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            reserved.bind(("127.0.0.1", 0))
            self._port = reserved.getsockname()[1]
            orders[doorman.CLOSED_PORT] = str(self._port)
        elif launch.sandbox == "require":
            raise SandboxUnavailable(f'{_OPEN_PORT}; use sandbox="auto" to run it')
        else:
            log.warning(_OPEN_PORT)
        if launch.network is not None and launch.scratch:
            self._doorway = doorway.Doorway(launch.scratch)
            resources.callback(self._doorway.close)
            orders |= self._doorway.env
        return orders

    async def open(self) -> None:
        from meshkit._runner.transports.http_client import HttpClient

        url = await self._announced_url()
        headers = {"authorization": self._authorization()}
        address, way_in = urlsplit(url), None
        if self._port not in (0, address.port):
            raise LaunchError(f"the agent's server ignored the port in {self._port_option}")
        if self._doorway:
            way_in = self._doorway.open(address.hostname or "", address.port or 0)
        self._client = HttpClient(url, self._events, headers, None, local=True, socket=way_in)
        await self._client.require_lock(self._variable)
        await self._client.open()

    async def read(self, deliver: Deliver) -> None:
        assert self._client
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._client.read, deliver, self._has_exited)
            await self.process.pump(lambda _: None)
            await self.process.wait()
            tasks.cancel_scope.cancel()

    async def write(self, data: bytes) -> None:
        assert self._client
        self._client.post(data)

    async def close(self) -> None:
        if self._client:
            await self._client.close()
        self._resources.close()

    async def _announced_url(self) -> str:
        while data := await self.process.receive():
            printed = self.printed + data
            if found := _ADDRESS.search(printed):
                self.printed = b""
                return found[0].decode()
            self.printed = printed[-_PRINTED_TAIL:]
        raise EOFError

    def _authorization(self) -> str:
        if self._user is None:
            return f"Bearer {self._secret}"
        return f"Basic {base64.b64encode(f'{self._user}:{self._secret}'.encode()).decode()}"

    async def _has_exited(self) -> bool:
        with anyio.move_on_after(1):
            await self.process.wait()
            return True
        return self.process.closing


class HttpDriver(Driver):
    """A driver for `LocalHttp` and `RemoteHttp`.

    Each event is the frame `{"meshkit": "event", "event": NAME, "data": ...}`, and each response
    `{"meshkit": "response", "id": ..., "status": ..., "body": ...}`. Data and bodies are parsed if
    they are JSON, and are text if not.
    """

    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        self._ids = itertools.count(1)

    def request(self, method: str, path: str, /, *values: str, body: Any = None) -> Request:
        """Make a request, to yield for its response's body. A failure raises `ProviderRejected`.

        Each `{}` in `path` stands for one of `values`, which is escaped. `body` is sent as JSON.
        If the response is a stream, its events arrive first, and the body is None.
        """
        escaped = (quote(value, safe="").replace(".", "%2E") for value in values)
        key = next(self._ids)
        frame = {"id": key, "method": method, "path": path.format(*escaped), "body": body}
        return Request(key, frame)

    def on_event(self, name: str, data: Any) -> Steps | None:
        """React to an event from the server."""
        return None

    def receive(self, frame: Json) -> Steps | None:
        match frame:
            case {"meshkit": "event", "event": name, "data": data}:
                return self.on_event(name, data)
            case {"meshkit": "response", "id": key, "status": status, "body": body}:
                return self._settle(key, status, body)
        return None

    def _settle(self, key: int, status: int | None, body: Any) -> Steps:
        if status and 200 <= status < 300:
            yield Reply(key, body)
            return
        what = f"answered HTTP {status}" if status else "gave no answer"
        message = f"{self.launch.provider} {what}" + (f": {str(body)[:500]}" if body else "")
        yield Reply(key, error=ProviderRejected(message, code=status, data=body))
