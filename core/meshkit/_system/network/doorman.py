"""Runs before a server in a network namespace, and stays behind to pass meshkit's requests to it.

Its arguments are the server's command. This runs as a script, with the standard library alone.
"""

import contextlib
import json
import os
import signal
import socket
import sys
import threading


def _main(argv: list[str]) -> None:
    folder, name = os.path.split(os.environ.pop("MESHKIT_DOORWAY"))
    outside = socket.socket(socket.AF_UNIX)
    outside.connect(f"/proc/self/fd/{os.open(folder, os.O_RDONLY)}/{name}")
    if os.fork():
        for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python has changed these.
            signal.signal(number, signal.SIG_DFL)
        os.execv(argv[0], argv)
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
