"""Stays in the sandbox, and runs the command in its arguments once for each turn.

It reads `{"run": [...], "stdin": "..."}` and `{"interrupt": true}`. It passes on what the command
prints, and then adds a record of its exit. This runs as a script, with the standard library alone.
"""

import contextlib
import json
import os
import select
import signal
import subprocess
import sys
import threading

_GRACE = 2.0
_STDERR_TAIL = 2000
_CHUNK = 256 * 1024
# More than a pipe can hold. It only stops a writer that has outlived the command.
_LAST_READS = 16


class _Turn:
    def __init__(self, argv: list[str], stdin: str) -> None:
        pipe = subprocess.PIPE
        self._child = subprocess.Popen(
            argv, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
        )
        self._interrupted = False
        self._mid_line = False
        self._stderr = b""
        threading.Thread(target=self._feed, args=[stdin.encode()], daemon=True).start()
        threading.Thread(target=self._follow, daemon=True).start()

    def interrupt(self) -> None:
        self._interrupted = True
        self._signal(signal.SIGINT)
        killer = threading.Timer(_GRACE, self._signal, [signal.SIGKILL])
        killer.daemon = True
        killer.start()

    def wait(self) -> None:
        self._child.wait()

    def _signal(self, number: int) -> None:
        if self._child.returncode is None:
            with contextlib.suppress(OSError):
                os.killpg(self._child.pid, number)

    def _feed(self, data: bytes) -> None:
        assert self._child.stdin
        with contextlib.suppress(OSError), self._child.stdin as stdin:
            stdin.write(data)

    def _follow(self) -> None:
        """Pass output on until the command exits. What it left running may hold the pipes open."""
        child = self._child
        assert child.stdout and child.stderr
        exited, tell = os.pipe()
        threading.Thread(target=self._close_at_exit, args=[tell], daemon=True).start()
        takers = {child.stdout.fileno(): self._pass_on, child.stderr.fileno(): self._keep}
        last_reads = _LAST_READS
        while last_reads and (ready := select.select([*takers, exited], [], [])[0]) != [exited]:
            last_reads -= exited in ready
            for descriptor in takers.keys() & ready:
                if data := os.read(descriptor, _CHUNK):
                    takers[descriptor](data)
                else:
                    del takers[descriptor]
        os.close(exited)
        _write(b"\n" * self._mid_line)
        _report(child.returncode, self._stderr.decode(errors="replace"), self._interrupted)
        # A closed pipe would kill a server that the agent left running, at its next line of log.
        while takers:
            for descriptor in select.select([*takers], [], [])[0]:
                if not os.read(descriptor, _CHUNK):
                    del takers[descriptor]
        child.stdout.close()
        child.stderr.close()

    def _close_at_exit(self, descriptor: int) -> None:
        self.wait()
        os.close(descriptor)

    def _pass_on(self, data: bytes) -> None:
        self._mid_line = not data.endswith(b"\n")
        _write(data)

    def _keep(self, data: bytes) -> None:
        self._stderr = (self._stderr + data)[-_STDERR_TAIL:]


def _write(data: bytes) -> None:
    while data:
        data = data[os.write(1, data) :]


def _report(code: int, stderr: str, interrupted: bool = False) -> None:
    record = {"meshkit": "exit", "code": code, "stderr": stderr.strip(), "interrupted": interrupted}
    _write(json.dumps(record).encode() + b"\n")


def _main(command: list[str]) -> None:
    turn = None
    for order in map(json.loads, sys.stdin.buffer):
        if "run" in order:
            try:
                turn = _Turn([*command, *order["run"]], order["stdin"])
            except OSError as exc:
                _report(126, f"can't run {command[0]}: {exc.strerror}")
        elif turn:
            turn.interrupt()
    if turn:
        turn.wait()  # Leaving first would end the sandbox, and give the command no SIGTERM.


if __name__ == "__main__":
    _main(sys.argv[1:])
