"""The socket on which a provider reaches an MCP server that runs in meshkit's own process."""

import os
import shutil
import sys
from pathlib import Path

from meshkit._base.errors import LaunchError
from meshkit._schema.launch import Launch
from meshkit._schema.mcp import McpServer
from meshkit._system.sockets import SocketServer, interpreter

MAX_CONNECTIONS = 16


class ToolSocket(SocketServer):
    """Make it before the program starts, `serve` while that runs, and then `close` it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        try:
            folder.mkdir(mode=0o700)
            shutil.copyfile(Path(__file__).with_name("tool_pipe.py"), folder / "pipe.py")
            super().__init__(folder / "socket", MAX_CONNECTIONS)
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
