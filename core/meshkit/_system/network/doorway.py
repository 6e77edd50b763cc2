"""The way in to a server that runs in a network namespace."""

import contextlib
import json
import os
import socket
from pathlib import Path

from meshkit._system.network.doorman import DOORWAY
from meshkit._system.process import make_scratch, remove_scratch

_NAME = "doorway.sock"


class Doorway:
    """Make it first, start the server through the doorman with `env`, and then `open` it."""

    def __init__(self, scratch: Path) -> None:
        self.env = {DOORWAY: str(scratch / _NAME)}
        self._resources = contextlib.ExitStack()
        self._handover, _ = self._listen_in(scratch)

    def open(self, host: str, port: int) -> str:
        """Return the path of a Unix socket that leads to this address in the namespace."""
        # Not in the runtime's scratch folder, where the agent could put a link in its place.
        self._resources.callback(remove_scratch, folder := make_scratch())
        listener, path = self._listen_in(folder)
        # The doorman called before the server started, so this neither waits nor finds another.
        self._handover.setblocking(False)
        with self._handover, listener, self._handover.accept()[0] as doorman:
            socket.send_fds(doorman, [json.dumps([host, port]).encode()], [listener.fileno()])
        return path

    def close(self) -> None:
        self._resources.close()

    def _listen_in(self, folder: Path) -> tuple[socket.socket, str]:
        # The folder's own path may be longer than a socket's can be.
        self._resources.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
        path = f"/proc/self/fd/{descriptor}/{_NAME}"
        listener = socket.create_server(path, family=socket.AF_UNIX)
        return self._resources.enter_context(listener), path
