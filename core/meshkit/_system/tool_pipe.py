"""The program that a provider starts as an MCP server: joins its stdin and stdout to a socket.

The provider waits for it, and it runs as a script beside that socket, so it imports only what is
built into Python.
"""

import _socket
import _thread
import posix


def _copy(source: int, target: int) -> None:
    """Copy until either end is closed, and then end the program."""
    try:
        while data := posix.read(source, 65536):
            while data:
                data = data[posix.write(target, data) :]
    finally:
        posix._exit(0)


if __name__ == "__main__":
    posix.chdir(__file__.rpartition("/")[0])  # That path may be longer than a socket's can be.
    server = _socket.socket(_socket.AF_UNIX)
    server.connect("socket")
    _thread.start_new_thread(_copy, (0, server.fileno()))
    _copy(server.fileno(), 1)
