"""The socket on which a provider reaches an MCP server that runs in meshkit's own process."""

import os
import shutil
import socket
import sys
from collections.abc import Awaitable, Callable
from pathlib import Path

import anyio
from anyio.abc import ByteStream, SocketStream

from meshkit._base.errors import LaunchError
from meshkit._schema.launch import Launch
from meshkit._schema.mcp import McpServer
from meshkit._system.sockets import interpreter, listen

MAX_CONNECTIONS = 16
Attend = Callable[[ByteStream], Awaitable[None]]


class ToolSocket:
    """Make it before the program starts, `serve` while that runs, and then `close` it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._room = anyio.Semaphore(MAX_CONNECTIONS)
        try:
            folder.mkdir(mode=0o700)
            shutil.copyfile(Path(__file__).with_name("tool_pipe.py"), folder / "pipe.py")
            self._listener = listen(folder / "socket")
        except OSError as exc:
            raise LaunchError(
                f"can't make the socket for your tools in {folder} ({exc}); set TMPDIR"
            ) from exc

    def shown_to(self, launch: Launch, name: str) -> Launch:
        """Return the launch with this as its MCP server `name`, which no command can replace."""
        libraries = os.environ.get("LD_LIBRARY_PATH")  # Some builds of Python need it to start.
        pipe = McpServer(
            command=str(interpreter()),
            args=("-I", "-S", str(self._folder / "pipe.py")),
            env={"LD_LIBRARY_PATH": libraries} if libraries else {},
        )
        return launch.model_copy(
            update={
                "mcp_servers": launch.mcp_servers | {name: pipe},
                "visible": (*launch.visible, self._folder),
                "read": (*launch.read, Path(sys.base_prefix), interpreter()),
            }
        )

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
            with accepted:
                async with await SocketStream.from_socket(accepted) as stream:
                    await attend(stream)
        finally:
            self._room.release()
