"""The program that a provider's hook runs: puts its input to the driver, and waits for the answer.

It exits 0 if the call is allowed. If not, it says why on stderr and exits 1. It runs before every
tool call, as a script beside the socket, so it imports only what is built into Python.
"""

import _socket
import posix
import sys


def _ask(folder: str) -> bytes:
    # JSON has line breaks only between its values.
    question = sys.stdin.buffer.read().replace(b"\n", b" ") + b"\n"
    posix.chdir(folder)  # The folder's own path may be longer than a socket's can be.
    driver = _socket.socket(_socket.AF_UNIX)
    driver.connect("socket")
    try:  # noqa: SIM105 - contextlib is slow to import.
        driver.sendall(question)
    except ConnectionError:
        pass  # A question that is too large is refused before its end.
    return driver.recv(65536)


if __name__ == "__main__":
    try:
        answer = _ask(__file__.rpartition("/")[0])
    except OSError:
        answer = b""
    if answer != b"allow":
        sys.stderr.buffer.write(answer.removeprefix(b"deny ") or b"meshkit's gate gave no answer")
        sys.exit(1)
