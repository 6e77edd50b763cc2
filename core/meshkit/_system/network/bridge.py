"""Runs first in the network namespace: opens its ports, hands them out, and becomes the program.

A socket stays in the namespace where it was made, so the proxy outside accepts on these directly,
and no process has to stay behind. This runs as a script, with the standard library alone.
"""

import json
import os
import signal
import socket
import sys


def _main(settings: str, *argv: str) -> None:
    folder, name, ports, borrowed = json.loads(settings)
    with socket.socket(socket.AF_UNIX) as outside:
        # The folder's own path may be longer than a socket's can be.
        outside.connect(f"/proc/self/fd/{os.open(folder, os.O_RDONLY)}/{name}")
        for address, port in ports:
            family = socket.AF_INET6 if ":" in address else socket.AF_INET
            with socket.create_server((address, port), family=family) as listener:
                socket.send_fds(outside, [b"."], [listener.fileno()])
    # Python has changed these signals and may have changed the locale variables.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    with open("/proc/self/environ", "rb") as file:  # noqa: PTH123 - pathlib is slow to import.
        env = dict(entry.split(b"=", 1) for entry in file.read().split(b"\0") if entry)
    for variable in borrowed:
        del env[variable.encode()]
    os.execve(argv[0], argv, env)


if __name__ == "__main__":
    try:
        _main(*sys.argv[1:])
    except OSError as exc:
        sys.exit(f"meshkit can't start the program under its network limit: {exc}")
