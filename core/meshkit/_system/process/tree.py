"""Our end of the watchdog. Everything here may block."""

from __future__ import annotations

import contextlib
import errno
import marshal
import os
import signal
import socket
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, TYPE_CHECKING, Protocol

from meshkit._base.errors import InvalidOption, LaunchError, MeshkitError, ProviderNotInstalled
from meshkit._system.process.deadline import Deadline
from meshkit._system.process.environment import find_program
from meshkit._system.sandbox import read_shebang

if TYPE_CHECKING:
    from meshkit._schema.launch import Launch

_WATCHDOG = str(Path(__file__).with_name("watchdog.py"))
_LOADER_VARIABLES = ("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")


class Child(Protocol):
    def wait(self) -> object: ...


Starter = Callable[[list[str], dict[str, str], Sequence[int]], Child]
"""Starts the watchdog in a new session, given its arguments, variables and descriptors."""


@dataclass(kw_only=True)
class Job:
    """What the watchdog runs, and what it tidies up afterwards."""

    name: str
    argv: list[str]
    env: dict[str, str] = field(repr=False)
    cwd: Path
    through: list[str] = field(default_factory=list)
    """A command of ours that runs in the place of `argv`, and is given that as its arguments."""
    terminal: bool = False
    confined: bool = False
    deadline: Deadline | None = None
    locks: list[int] = field(default_factory=list)
    folders: list[Path] = field(default_factory=list)
    folders_if_abandoned: list[Path] = field(default_factory=list)


def make_job(launch: Launch, argv: Sequence[str], env: Mapping[str, str]) -> Job:
    if not argv:
        raise InvalidOption(f"{launch.provider} has no program to run; pass command=[...]")
    merged = {**launch.env, **env}
    if any("\0" in text for text in (*argv, *merged, *merged.values())):
        raise InvalidOption("a NUL character can't be passed to a program; remove it")
    if any(not name or "=" in name for name in merged):
        raise InvalidOption("a variable's name is empty or holds '='; rename it")
    if not launch.cwd.is_dir():
        raise InvalidOption(f"{str(launch.cwd)!r} no longer exists; name another directory")
    name = argv[0]
    program = find_program(launch.model_copy(update={"env": merged}), name)
    if program is None:
        if "/" not in name:
            problem = "is not on PATH; install it"
        elif os.path.exists(name):  # noqa: PTH110 - Path.exists can raise.
            problem = "is not an executable file; make it one with chmod +x"
        else:
            problem = "does not exist; install it"
        raise ProviderNotInstalled(f"{name!r} {problem}, or name the program with `command`")
    # Checked here because bubblewrap would only say that the program itself is missing.
    for interpreter in read_shebang(program)[:1]:
        if not os.access(launch.cwd / interpreter, os.F_OK):
            raise ProviderNotInstalled(
                f"{name!r} needs the interpreter {interpreter!r}, which does not exist; "
                "install it, or mend the #! line"
            )
    return Job(name=name, argv=[program, *argv[1:]], env=merged, cwd=launch.cwd)


def on_files(stdin: IO[bytes] | int, stdout: IO[bytes], stderr: IO[bytes]) -> Starter:
    return lambda argv, env, fds: subprocess.Popen(
        argv,
        env=env,
        cwd="/",
        stdin=stdin,
        stdout=stdout,
        stderr=stderr,
        pass_fds=fds,
        start_new_session=True,
    )


def helper_command(script: Path | str) -> tuple[list[str], dict[str, str]]:
    """The arguments and variables that run a script of ours with the standard library alone."""
    env = {name: os.environ[name] for name in _LOADER_VARIABLES if name in os.environ}
    return [sys.executable, "-I", "-S", "-X", "utf8", str(script)], env


class Tree:
    """A running program and everything that it starts. If this is dropped, the tree ends.

    `exited` is readable for good once the program has exited, and `gone` once its tree has.
    """

    def __init__(self, job: Job, start: Starter) -> None:
        message = _encode(job)
        self._confined = job.confined
        self._exit_code: int | None = None
        with contextlib.ExitStack() as theirs, contextlib.ExitStack() as on_failure:

            def connect() -> tuple[socket.socket, int]:
                near, far = socket.socketpair()
                for end in (near, far):
                    end.setblocking(True)  # Whatever socket.setdefaulttimeout says.
                return on_failure.enter_context(near), theirs.enter_context(far).fileno()

            self.gone, control = connect()
            self.exited, status = connect()
            fds = (control, status)
            argv, env = helper_command(_WATCHDOG)
            self._watchdog = start(
                [*argv, *map(str, fds)],
                env,
                (*fds, *job.locks, *([job.deadline.descriptor] if job.deadline else ())),
            )
            theirs.close()
            on_failure.callback(self._watchdog.wait)
            on_failure.callback(self.gone.close)
            reply = b""
            with contextlib.suppress(ConnectionError):
                self.gone.sendall(message)
                reply = self.gone.recv(32)
            if not reply:
                raise LaunchError(
                    f"the watchdog for {job.name!r} did not start; check that "
                    f"{sys.executable!r} is a Python interpreter that can read {_WATCHDOG!r}"
                )
            self.pid = int(reply)
            if self.pid < 0:
                raise explain(job, OSError(-self.pid, os.strerror(-self.pid)))
            on_failure.pop_all()
        self.exited.setblocking(False)

    def poll(self) -> int | None:
        """The exit code, negative for a signal, or None while the program runs."""
        if self._exit_code is None and self.exited.fileno() >= 0:
            with contextlib.suppress(BlockingIOError):
                # Peeking leaves the socket readable for every other waiter.
                report = self.exited.recv(32, socket.MSG_PEEK)
                # The program is set to die with its watchdog, so no report means SIGKILL.
                code = int(report) if report else -signal.SIGKILL
                # bubblewrap reports a signal as a shell does.
                self._exit_code = 128 - code if self._confined and 128 < code < 160 else code
                if not report:
                    with contextlib.suppress(OSError):
                        os.killpg(self.pid, signal.SIGKILL)
        return self._exit_code

    def end(self, *, term_after: float, kill_after: float) -> None:
        """Have the watchdog end the tree. This doesn't wait."""
        with contextlib.suppress(OSError):
            self.gone.send(b"%f %f\n" % (term_after, kill_after))

    def close(self) -> None:
        """Wait for the watchdog, which exits once the tree is gone."""
        self._watchdog.wait()
        self.poll()
        self.gone.close()
        self.exited.close()


def explain(job: Job, exc: OSError) -> MeshkitError:
    # An error that names a file is about our own set-up, not about the program.
    match None if exc.filename else exc.errno:
        case errno.E2BIG:
            return InvalidOption(
                f"the arguments and variables of {job.name!r} are too long for this system "
                "(128 KiB each on Linux); shorten them, or put the text in a file"
            )
        case errno.ETIMEDOUT:
            return LaunchError(f"{job.name!r} was not started, since its deadline had passed")
        case errno.EACCES if not os.access(job.cwd, os.X_OK):
            return InvalidOption(f"{str(job.cwd)!r} can't be entered; name another directory")
        case errno.ENOENT:
            return ProviderNotInstalled(
                f"{job.name!r} needs a loader that is missing; install a build for this system"
            )
        case errno.ENOEXEC | errno.EACCES | errno.ELOOP | errno.ENOTDIR | errno.ETXTBSY:
            return ProviderNotInstalled(
                f"{job.name!r} can't be executed ({exc.strerror}); install it again"
            )
    return LaunchError(f"can't start {job.name!r} ({exc}); check this machine's limits (ulimit -a)")


def _encode(job: Job) -> bytes:
    try:
        return marshal.dumps(
            {
                "owner": os.getpid(),
                "argv": [os.fsencode(argument) for argument in job.argv],
                "env": {os.fsencode(name): os.fsencode(value) for name, value in job.env.items()},
                "cwd": bytes(job.cwd),
                "terminal": job.terminal,
                "confined": job.confined,
                "deadline": job.deadline and job.deadline.descriptor,
                "locks": job.locks,
                "folders": [bytes(path) for path in job.folders],
                "folders_if_abandoned": [bytes(path) for path in job.folders_if_abandoned],
            }
        )
    except UnicodeEncodeError as exc:
        raise InvalidOption(
            f"an argument or variable of {job.name!r} is not valid {exc.encoding}; "
            "remove the broken character"
        ) from None
