"""What a Unix socket into the sandbox needs: a server outside, and a Python inside."""

import os
import socket
import sys
from collections.abc import Awaitable, Callable
from pathlib import Path

import anyio
from anyio.abc import ByteStream, SocketStream

_LONGEST_PATH = 100
Attend = Callable[[ByteStream], Awaitable[None]]


class SocketServer:
    """Listens from the moment it is made, and attends to `room` connections at a time."""

    def __init__(self, path: Path, room: int) -> None:
        self._room = anyio.Semaphore(room)
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            fits = len(os.fsencode(path)) <= _LONGEST_PATH
            address = str(path) if fits else f"/proc/self/fd/{folder}/{path.name}"
            self._listener = socket.create_server(address, family=socket.AF_UNIX)
        finally:
            os.close(folder)
        self._listener.setblocking(False)

    def close(self) -> None:
        self._listener.close()

    async def serve(self, attend: Attend) -> None:
        """Have each connection attended to, until cancelled."""
        async with anyio.create_task_group() as tasks:
            while True:
                await anyio.wait_readable(self._listener)
                await self._room.acquire()  # Until then, others wait in the listener's queue.
                try:
                    tasks.start_soon(self._attend, self._listener.accept()[0], attend)
                except OSError:
                    self._room.release()
                    await anyio.sleep(0.1)  # Out of descriptors, as a rule.

    async def _attend(self, accepted: socket.socket, attend: Attend) -> None:
        try:
            # On asyncio, UNIXSocketStream logs an error if data and a cancellation come together.
            with accepted:
                async with await SocketStream.from_socket(accepted) as stream:
                    await attend(stream)
        finally:
            self._room.release()


def interpreter() -> Path:
    """Return Python's own program: a virtual environment's may lie where the agent can write."""
    return Path(getattr(sys, "_base_executable", sys.executable)).resolve()
