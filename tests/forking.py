"""Runs `meshkit` in a process that is forked from one which has imported all of it already.

Imports are most of a short command's time, and of a host's start. The process is as real as any:
it has its own variables, folder, streams, signals and exit code. What depends on a new interpreter
needs `subprocess`, which the docs' examples and the tests on a terminal use throughout.
"""

import atexit
import functools
import gc
import importlib
import os
import pkgutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from pathlib import Path

_NOT_FOR_IMPORT = ("__main__", ".migrations.", "._fixtures", "._suite", "template")
_IMPORTED_LATE = ("anyio._backends._asyncio", "httpcore", "jsonschema", "rich.table", "httptools")


class Forked:
    """A running command, with the methods of a `Popen`. Its streams are open files."""

    def __init__(self, arguments, *, stdin, stdout, stderr, env=None, cwd=None):
        self.args, self.returncode = list(map(os.fsdecode, arguments)), None
        self._parent, theirs = Pipe()
        with theirs:
            files = [file.fileno() for file in (theirs, stdin, stdout, stderr)]
            socket.send_fds(_server(), [b"."], files)
        self._parent.send((self.args, dict(env or os.environ), Path(cwd or ".").absolute()))
        self.pid = self._parent.recv()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        self.wait()

    def poll(self):
        with suppress(subprocess.TimeoutExpired):
            return self.wait(0)

    def wait(self, timeout=None):
        if self.returncode is None:
            if not self._parent.poll(timeout):
                raise subprocess.TimeoutExpired(self.args, timeout)
            with self._parent:
                self.returncode = self._parent.recv()
        return self.returncode

    def send_signal(self, signum):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, signum)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def run(arguments, stdin=b"", cwd=None):
    """As `subprocess.run`, with the output captured."""
    temporary = tempfile.TemporaryFile
    with temporary() as given, temporary() as stdout, temporary() as stderr:
        given.write(stdin)
        given.seek(0)
        with Forked(arguments, stdin=given, stdout=stdout, stderr=stderr, cwd=cwd) as command:
            code = command.wait()
        stdout.seek(0)
        stderr.seek(0)
        return subprocess.CompletedProcess(arguments, code, stdout.read(), stderr.read())


@functools.cache
def _server():
    """This process's own. It ends, with all that it has forked, when this process does."""
    ours, theirs = socket.socketpair()
    locale = {name: value for name, value in os.environ.items() if name.startswith(("LANG", "LC_"))}
    with theirs:
        command, quiet = [sys.executable, "-P", __file__], subprocess.DEVNULL
        server = subprocess.Popen(
            command, stdin=theirs, stdout=quiet, env=locale, cwd="/", start_new_session=True
        )
    atexit.register(server.wait)
    atexit.register(ours.shutdown, socket.SHUT_RDWR)
    return ours


def _import_everything():
    for name in ("meshkit", "meshkit_host", "meshkit_adapters", "meshkit_plugins"):
        for module in pkgutil.walk_packages(importlib.import_module(name).__path__, f"{name}."):
            if not any(part in module.name for part in _NOT_FOR_IMPORT):
                importlib.import_module(module.name)
    for name in _IMPORTED_LATE:
        importlib.import_module(name)
    wire = importlib.import_module("meshkit.wire")
    for name in wire.__all__:
        if build := getattr(getattr(wire, name), "model_rebuild", None):
            build()


def _serve():
    """Returns only in a command's own process, with the request for it."""
    requests = socket.socket(fileno=os.dup(0))
    while files := socket.recv_fds(requests, 1, 4)[1]:
        if not os.fork():
            requests.close()
            return _fork_and_report(Connection(files[0]), files[1:])
        for file in files:
            os.close(file)
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
    return os.killpg(0, signal.SIGKILL)


def _fork_and_report(test, streams):
    """Returns only in the child. The parent tells the test its id, and then its exit code."""
    with test:
        request, child = test.recv(), os.fork()
        for number, file in enumerate(streams):
            if not child:
                os.dup2(file, number)
            os.close(file)
        if not child:
            return request
        try:
            test.send(child)
            test.send(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
        finally:
            os._exit(0)


def _main():
    gc.disable()
    _import_everything()
    gc.freeze()
    gc.enable()
    arguments, environment, folder = _serve()
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    sys.path[:0] = filter(None, environment.get("PYTHONPATH", "").split(os.pathsep))
    sys.argv[:] = ["meshkit", *arguments]
    tempfile.tempdir = None
    code = importlib.import_module("meshkit_host.cli").main()
    # The usual exit, but for freeing each module, which would take longer than most commands.
    threading._shutdown()
    atexit._run_exitfuncs()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(code)


if __name__ == "__main__":
    _main()
