"""A running provider program."""

from __future__ import annotations

import contextlib
import fcntl
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from io import FileIO
from pathlib import Path
from typing import TYPE_CHECKING

import anyio
import anyio.to_thread

from meshkit._base.errors import SandboxUnavailable, Unsupported
from meshkit._system.process.channels import Reader, Writer, open_pipe
from meshkit._system.process.deadline import Deadline
from meshkit._system.process.leftovers import PLACEHOLDER_MTIME, release_placeholders
from meshkit._system.process.scratch import is_scratch, make_scratch, remove_scratch, scratch_home
from meshkit._system.process.tree import Job, Tree, explain, helper_command, make_job, on_files
from meshkit._system.sandbox import Hints, Placeholders, confine

if TYPE_CHECKING:
    from meshkit._schema.launch import Launch
    from meshkit._system.process.terminal import Terminal

_PIPE_SIZE = 1024 * 1024
_STDERR_TAIL = 8 * 1024
_LONGEST_WAIT_AT_EOF = 0.5


@dataclass
class _Started:
    tree: Tree
    stdin: FileIO
    stdout: FileIO
    stderr: FileIO | None
    terminal: Terminal | None
    resources: contextlib.ExitStack
    hints: Hints | None


class Process:
    """Made by `spawn`. When the program exits, whatever it started is ended too."""

    def __init__(self, started: _Started) -> None:
        self._tree = tree = started.tree
        self.pid = tree.pid
        """The program's process id, or that of the bubblewrap around it."""
        self.hints = started.hints
        """The sandbox's notices, if it is confined."""
        self._terminal = started.terminal
        self._resources = started.resources
        self._stdin = Writer(started.stdin, tree)
        self._stdout = Reader(started.stdout, tree)
        self._stderr = Reader(started.stderr, tree) if started.stderr else None
        self.receive = self._stdout.receive
        """The next piece of output, or b"" once there is no more."""
        self.pump = self._stdout.pump
        self._tail = b""
        self._waiting = anyio.Lock()
        self._closing = anyio.Lock()
        self._closed = False

    @property
    def closing(self) -> bool:
        """Whether `close` has been called."""
        return self._closed or self._closing.locked()

    async def send(self, data: bytes) -> None:
        """Write `data` whole and in order. It is dropped if the program no longer reads."""
        if self._terminal:
            self._terminal.make_room(data)
        await self._stdin.send(data)

    def resize(self, cols: int, rows: int) -> None:
        if self._terminal is None:
            raise Unsupported("this program doesn't run on a terminal, so it has no size")
        self._terminal.resize(cols, rows)

    async def drain_stderr(self) -> None:
        """Keep the program from blocking on stderr, until it exits. Run this as a task."""
        while self._stderr and (data := await self._stderr.receive()):
            self._keep(data)

    @property
    def stderr_tail(self) -> str:
        """The end of stderr. It is complete once the program has exited."""
        if self._stderr and self._tree.poll() is not None:
            unread = self._stderr.finish()
            while unread:
                self._keep(unread.popleft())
        return self._tail.decode(errors="replace")

    async def wait(self) -> int:
        """The exit code, negative for a signal."""
        async with self._waiting:
            while (exit_code := self._tree.poll()) is None:
                await anyio.wait_readable(self._tree.exited.fileno())
        return exit_code

    async def close(self, grace: float = 2.0) -> int | None:
        """End the tree: end of file, soon SIGTERM, and SIGKILL after `grace` seconds.

        Output that is still unread stays available to `receive`.
        """
        with anyio.CancelScope(shield=True):
            if not self._closed:
                self._stdin.finish()
            async with self._closing:
                if not self._closed:
                    await self._close(grace)
                    self._closed = True
        return self._tree.poll()

    async def _close(self, grace: float) -> None:
        if self._tree.gone.fileno() >= 0:
            pause = 0 if self._terminal else min(grace / 4, _LONGEST_WAIT_AT_EOF)
            self._tree.end(term_after=pause, kill_after=grace)
            await anyio.wait_readable(self._tree.gone.fileno())
        await self.wait()
        await self._stdin.aclose()
        for reader in filter(None, (self._stdout, self._stderr)):
            reader.finish()
            await reader.aclose()
        # The watchdog has tidied up and exited, so this is quick.
        self._resources.close()

    def _keep(self, data: bytes) -> None:
        self._tail = (self._tail + data[-_STDERR_TAIL:])[-_STDERR_TAIL:]


async def spawn(
    launch: Launch,
    argv: Sequence[str],
    env: Mapping[str, str],
    *,
    terminal: bool = False,
    deadline: Deadline | None = None,
    through: Path | None = None,
) -> Process:
    """Start `argv` with `env` over the launch's variables, in the sandbox if it is confined.

    `through` is a script of ours that is started instead, with `argv` as its arguments.
    """
    job = make_job(launch, argv, env)
    if through:
        job.through, needed = helper_command(through)
        job.env = needed | job.env
    job.terminal, job.deadline = terminal, deadline
    started: Future[_Started] = Future()
    try:
        await anyio.to_thread.run_sync(lambda: started.set_result(_start(launch, job)))
        return Process(started.result())
    except BaseException as exc:
        # asyncio's own cancellation leaves the thread running, so it may finish later.
        started.add_done_callback(lambda done: done.result().resources.close())
        if isinstance(exc, OSError):
            raise explain(job, exc) from exc
        raise


def _start(launch: Launch, job: Job) -> _Started:
    terminal = stderr = hints = None
    with contextlib.ExitStack() as ours, contextlib.ExitStack() as theirs:
        if launch.scratch and is_scratch(launch.scratch):
            job.folders_if_abandoned.append(launch.scratch)
        if launch.confined:
            hints = _confine(launch, job, ours)
        elif launch.network is not None:
            raise SandboxUnavailable("a network limit needs the sandbox; turn it on")
        else:
            job.argv = [*job.through, *job.argv]
        if job.terminal:
            from meshkit._system.process.terminal import Terminal

            terminal = Terminal()
            start = terminal.start
        else:
            their_stdin, stdin = open_pipe(theirs, ours)
            stdout, their_stdout = open_pipe(ours, theirs)
            stderr, their_stderr = open_pipe(ours, theirs)
            if sys.platform == "linux":
                with contextlib.suppress(OSError):
                    fcntl.fcntl(stdout, fcntl.F_SETPIPE_SZ, _PIPE_SIZE)
        tree = Tree(job, start if terminal else on_files(their_stdin, their_stdout, their_stderr))
        ours.callback(tree.close)
        ours.callback(tree.end, term_after=0, kill_after=0)
        if terminal:
            stdin, stdout = (ours.enter_context(terminal.open()) for _ in range(2))
        return _Started(tree, stdin, stdout, stderr, terminal, ours.pop_all(), hints)


@contextlib.contextmanager
def prepared_job(launch: Launch, argv: Sequence[str]) -> Iterator[Job]:
    """Give a job, confined if the launch is, for the caller to run while the block lasts."""
    job = make_job(launch, argv, {})
    with contextlib.ExitStack() as resources:
        if launch.confined:
            _confine(launch, job, resources)
        yield job


def _confine(launch: Launch, job: Job, resources: contextlib.ExitStack) -> Hints:
    # The watchdog tidies up after the program. These callbacks are for when it couldn't.
    private = make_scratch()
    resources.callback(remove_scratch, private)
    placeholders = Placeholders(private, mark=PLACEHOLDER_MTIME)

    @resources.callback
    def release() -> None:
        for lock in placeholders.locks.values():
            release_placeholders(lock)
            os.close(lock)

    if others := scratch_home():
        launch = launch.model_copy(update={"hidden": (*launch.hidden, others)})
    confined = confine(
        launch,
        job.argv,
        job.env,
        private,
        placeholders,
        resources,
        terminal=job.terminal,
        through=job.through,
    )
    job.argv, job.env, job.confined = confined.argv, confined.env, True
    job.locks = list(placeholders.locks.values())
    job.folders = [private]
    return confined.hints
