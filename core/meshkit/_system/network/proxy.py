"""The proxy of one runtime: its listeners, its bounds, and its reports."""

import contextlib
import logging
import os
import socket
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

import anyio
from anyio.abc import SocketStream, TaskGroup

from meshkit._base.errors import LaunchError
from meshkit._base.host_names import AllowList, Destination
from meshkit._system.network.exchange import answer, splice
from meshkit._system.network.namespace import HANDOVER, ports_inside
from meshkit._system.network.routes import Routes

_CONNECTIONS = 128
_REPORTS = 20
log = logging.getLogger("meshkit")


class Proxy:
    """Make it before the program starts, `serve` while that runs, and then `close` it."""

    def __init__(
        self,
        hosts: Iterable[str],
        env: Mapping[str, str],
        scratch: Path,
        warn: Callable[[str], None],
    ) -> None:
        allowed = AllowList(hosts)
        self._ports = ports_inside(allowed)
        self._routes = Routes(allowed, env)
        self._warn = warn
        self._reported: set[str] = set()
        self._room = anyio.Semaphore(_CONNECTIONS)
        self._sockets = contextlib.ExitStack()
        try:
            self._handover = self._keep(_listen_in(scratch))
        except OSError as exc:
            raise LaunchError(
                f"can't make the proxy's socket in {scratch} ({exc.strerror}); set TMPDIR"
            ) from exc

    def close(self) -> None:
        self._sockets.close()

    async def serve(self) -> None:
        # The first caller is the bridge, since the program starts only after it.
        await anyio.wait_readable(self._handover)
        bridge = self._keep(self._handover.accept()[0])
        self._handover.close()
        async with anyio.create_task_group() as tasks:
            for target in self._ports.values():
                await anyio.wait_readable(bridge)
                for descriptor in socket.recv_fds(bridge, 1, 1)[1]:
                    listener = self._keep(socket.socket(fileno=descriptor))
                    tasks.start_soon(self._accept, listener, target, tasks)

    def _keep(self, opened: socket.socket) -> socket.socket:
        opened.setblocking(False)
        opened.set_inheritable(False)
        return self._sockets.enter_context(opened)

    async def _accept(
        self, listener: socket.socket, target: Destination | None, tasks: TaskGroup
    ) -> None:
        while True:
            await anyio.wait_readable(listener)
            await self._room.acquire()  # Until then, callers wait in the listener's queue.
            try:
                tasks.start_soon(self._handle, listener.accept()[0], target)
            except OSError:
                self._room.release()
                await anyio.sleep(0.1)  # Out of descriptors, as a rule.

    async def _handle(self, accepted: socket.socket, target: Destination | None) -> None:
        try:
            with accepted:
                async with await SocketStream.from_socket(accepted) as client:
                    if target is None:
                        await answer(client, self._routes, self._report)
                    else:
                        async with (await self._routes.connect(target, "http"))[0] as server:
                            await splice(client, server)
        except Exception as exc:
            # Either end may break off at any point, and that mustn't end the runtime.
            log.debug("a proxied connection ended with %s", type(exc).__name__)
        finally:
            self._room.release()

    def _report(self, refusal: str) -> None:
        if refusal not in self._reported and len(self._reported) <= _REPORTS:
            self._reported.add(refusal)
            enough = len(self._reported) > _REPORTS
            self._warn(
                "the network limit refused more hosts, which aren't reported" if enough else refusal
            )


def _listen_in(folder: Path) -> socket.socket:
    # The folder's own path may be longer than a socket's can be.
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        return socket.create_server(f"/proc/self/fd/{descriptor}/{HANDOVER}", family=socket.AF_UNIX)
    finally:
        os.close(descriptor)
