"""The runtime's end of the socket. It runs in the sandbox, and imports little, to start quickly.

It knows no tool: the host lists those that the runtime may call, and checks their arguments.
"""

import http.client
import json
import os
import socket
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from meshkit import MeshkitError

SERVER_NAME = "monad"
PREFIX = "/v1/internal/native-agent"
RUNTIME_HEADER = "x-monad-mesh-session-id"
SCHEME = "unix://"
URL, RUNTIME, TOKEN_FILE = "MONAD_SERVER_URL", "MONAD_MESH_SESSION_ID", "MONAD_AGENT_TOKEN_FILE"
_LONGEST_ADDRESS = 100  # The systems' limits are 104 and 108 bytes.
_TIMEOUT = 120


class ToolFailed(MeshkitError):
    """The host refused a call, or couldn't be reached."""


@contextmanager
def socket_address(path: Path) -> Iterator[str]:
    """Give a name for a Unix socket that is short enough, however deep its folder is."""
    if len(os.fsencode(path)) <= _LONGEST_ADDRESS or not hasattr(os, "O_PATH"):
        yield str(path)
        return
    folder = os.open(path.parent, os.O_PATH)
    try:
        yield f"/proc/self/fd/{folder}/{path.name}"
    finally:
        os.close(folder)


class Relay:
    def __init__(self, environment: Mapping[str, str] = os.environ) -> None:
        if missing := [name for name in (URL, RUNTIME, TOKEN_FILE) if not environment.get(name)]:
            raise ToolFailed(f"{missing[0]} is not set; only a project's member has these tools")
        self._socket = Path(environment[URL].removeprefix(SCHEME))
        self._runtime_id = environment[RUNTIME]
        self._token_file = Path(environment[TOKEN_FILE])
        self._token: str | None = None
        self._tools: dict[str, Any] = {}

    def tools(self) -> list[dict[str, Any]]:
        """List the tools that this member may use.

        Each has `name`, `description`, `inputSchema`, `method`, `path` and `permission`.
        """
        self._tools = {
            tool["name"]: tool for tool in json.loads(self._ask("GET", "/tools"))["tools"]
        }
        return list(self._tools.values())

    def tool(self, name: str) -> dict[str, Any]:
        if name not in self._tools:
            self.tools()
        if name not in self._tools:
            raise ToolFailed(f"you have no tool {name!r}; yours are {', '.join(self._tools)}")
        return dict(self._tools[name])

    def call(self, name: str, arguments: Mapping[str, Any]) -> str:
        """Call a tool on the host, and return its result as JSON."""
        tool = self.tool(name)
        body = json.dumps(arguments).encode() if tool["method"] == "POST" else None
        return self._ask(tool["method"], tool["path"], body)

    def _ask(self, method: str, path: str, body: bytes | None = None) -> str:
        try:
            # Kept, so that an agent that tidies its scope doesn't lose its tools.
            self._token = self._token or self._token_file.read_text().strip()
            headers = {
                "authorization": f"Bearer {self._token}",
                RUNTIME_HEADER: self._runtime_id,
                "content-type": "application/json",
            }
            with closing(http.client.HTTPConnection("localhost")) as connection:
                connection.sock = socket.socket(socket.AF_UNIX)
                connection.sock.settimeout(_TIMEOUT)
                with socket_address(self._socket) as address:
                    connection.sock.connect(address)
                with suppress(BrokenPipeError):  # It may refuse before it has read the body.
                    connection.request(method, PREFIX + path, body, headers)
                response = connection.getresponse()
                text = response.read().decode()
        except (OSError, ValueError, http.client.HTTPException) as exc:
            raise ToolFailed(
                f"can't reach the host: {exc}; check whether the call took effect before a retry"
            ) from exc
        if response.status != 200:
            refusal = json.loads(text)
            issues = refusal.get("details", {}).get("issues", ())
            raise ToolFailed("; ".join([f"{refusal['code']}: {refusal['error']}", *issues]))
        return text
