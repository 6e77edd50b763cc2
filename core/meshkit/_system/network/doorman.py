"""Runs before an agent's local server, so that meshkit can reach it and its commands can't.

In a network namespace, a copy of it stays behind to pass meshkit's requests in. The server, with
all that it starts, may be forbidden to connect to its own port: they can all read its secret.

Its arguments are the server's command. This runs as a script, with the standard library alone.
"""

import contextlib
import ctypes
import json
import os
import signal
import socket
import struct
import sys
import threading

DOORWAY, CLOSED_PORT = "MESHKIT_DOORWAY", "MESHKIT_CLOSED_PORT"
"""The variables that ask for each of the two."""
# From linux/landlock.h. These system calls have the same numbers on every architecture.
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_GET_VERSION, _FIRST_WITH_PORTS = 1, 4
_RULE_NET_PORT, _CONNECT_TCP = 2, 2
_syscall = ctypes.CDLL(None, use_errno=True).syscall


def can_close_ports() -> bool:
    """Whether the kernel has Landlock, with its rules for ports."""
    if sys.platform != "linux":
        return False
    return bool(_syscall(_CREATE_RULESET, None, 0, _GET_VERSION) >= _FIRST_WITH_PORTS)


def _main(argv: list[str]) -> None:
    closed = os.environ.pop(CLOSED_PORT, None)
    if doorway := os.environ.pop(DOORWAY, None):
        folder, name = os.path.split(doorway)
        outside = socket.socket(socket.AF_UNIX)
        outside.connect(f"/proc/self/fd/{os.open(folder, os.O_RDONLY)}/{name}")
        if not os.fork():
            _pass_requests(outside)
    if closed:
        _close_port(int(closed))
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python has changed these.
        signal.signal(number, signal.SIG_DFL)
    os.execv(argv[0], argv)


def _close_port(closed: int) -> None:
    """Landlock has only rules that allow, so this makes one for each other port."""
    handled = struct.pack("QQ", 0, _CONNECT_TCP)
    rules = _call(_CREATE_RULESET, handled, ctypes.c_size_t(len(handled)), 0)
    for port in range(1 << 16):
        if port != closed:
            _call(_ADD_RULE, rules, _RULE_NET_PORT, struct.pack("QQ", _CONNECT_TCP, port), 0)
    _call(_RESTRICT_SELF, rules, 0)


def _call(*arguments: object) -> int:
    if (result := int(_syscall(*arguments))) < 0:
        sys.exit(f"meshkit can't close the server's port: {os.strerror(ctypes.get_errno())}")
    return result


def _pass_requests(outside: socket.socket) -> None:
    for descriptor in range(3):
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
    address, descriptors, _, _ = socket.recv_fds(outside, 1024, 1)
    listener, (host, port) = socket.socket(fileno=descriptors[0]), json.loads(address)
    while True:
        threading.Thread(target=_relay, args=(listener.accept()[0], host, port)).start()


def _relay(client: socket.socket, host: str, port: int) -> None:
    with contextlib.suppress(OSError), client, socket.create_connection((host, port)) as server:
        (requests := threading.Thread(target=_copy, args=(client, server))).start()
        _copy(server, client)
        requests.join()


def _copy(source: socket.socket, target: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while data := source.recv(65536):
            target.sendall(data)
    with contextlib.suppress(OSError):
        target.shutdown(socket.SHUT_RDWR)


if __name__ == "__main__":
    _main(sys.argv[1:])
