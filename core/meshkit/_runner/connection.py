"""The I/O of one runtime: its process, the pipes, and the framing of what comes back."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import anyio

from meshkit._base.errors import AdapterBroken, LaunchError
from meshkit._journal.epoch import Signal
from meshkit._runner.tree_checks import TreeChecks
from meshkit._schema.effects import Resize, Spawn, Write
from meshkit._schema.framing import LineFramer, Oversize, TerminalFramer
from meshkit._system.process import Deadline, Process, spawn

if TYPE_CHECKING:
    from meshkit._schema.launch import Launch
    from meshkit._system.gate import GateServer
    from meshkit._system.network.proxy import Proxy


class Connection:
    """Carries out a driver's spawn and writes, and delivers what the program and its hooks send."""

    def __init__(
        self, launch: Launch, warn: Callable[[str], None], checks: TreeChecks | None = None
    ) -> None:
        self.checks = checks
        self.process: Process | None = None
        self.framer: LineFramer | TerminalFramer = LineFramer()
        self.launch = launch
        self._warn = warn
        self._proxy: Proxy | None = None
        self._gate: GateServer | None = None
        self._outbox: deque[Spawn | Write | Resize] = deque()
        self._posted = Signal()

    def post(self, effect: Spawn | Write | Resize) -> None:
        """Queue an effect for the program, or pass a reply to the hook that waits for it."""
        match effect:
            case Write(bytes(data)) if self._gate and self._gate.take_reply(data):
                return
        self._outbox.append(effect)
        self._posted.notify()

    async def open(self, deadline: Deadline | None = None) -> Spawn:
        """Wait for the driver's `Spawn`, start the program, and return that effect."""
        while not self._outbox:
            await self._posted.wait()
        if not isinstance(effect := self._outbox.popleft(), Spawn):
            raise AdapterBroken(f"the {self.launch.provider} driver must yield Spawn first")
        self._write_files(effect)
        if effect.terminal:
            self.framer = TerminalFramer()
        launch = self.launch
        if effect.gate:
            if effect.terminal or effect.gate.scratch != launch.scratch:
                raise AdapterBroken("Spawn's gate must be Gate(launch.scratch), with no terminal")
            from meshkit._system.gate import GateServer

            self._gate = GateServer(effect.gate)
            launch = self._gate.shown_to(launch)
        if launch.network is not None and launch.scratch:
            from meshkit._system.network.proxy import Proxy

            self._proxy = Proxy(launch.network, launch.env, launch.scratch, self._warn)
        if self.checks:
            launch = await self.checks.open(launch)
        self.process = await spawn(
            launch, effect.argv, effect.env, terminal=effect.terminal, deadline=deadline
        )
        if self.checks:
            await self.checks.started(self.process.pid, terminal=effect.terminal)
        return effect

    async def close(self) -> int | None:
        """End the program's tree, and give its exit code. `run` must have returned."""
        if self._proxy:
            self._proxy.close()
        if self._gate:
            self._gate.close()
        exit_code = await self.process.close() if self.process else None
        if self.checks:
            await self.checks.close()
        return exit_code

    async def run(self, deliver: Callable[[Sequence[bytes | Oversize]], None]) -> None:
        """Deliver records until the program's output ends."""
        process = self.process
        assert process is not None

        def frame_and_deliver(data: bytes) -> None:
            if records := self.framer.feed(data):
                deliver(records)

        async with anyio.create_task_group() as tasks:
            tasks.start_soon(process.drain_stderr)
            if self._proxy:
                tasks.start_soon(self._proxy.serve)
            if self._gate:
                tasks.start_soon(self._gate.serve, deliver)
            if self.checks:
                tasks.start_soon(self.checks.serve)
            # A task of its own, so a program that is slow to read never stops us reading it.
            tasks.start_soon(self._write, process)
            await process.pump(frame_and_deliver)
            if records := self.framer.finish():
                deliver(records)
            await process.close()
            tasks.cancel_scope.cancel()

    async def _write(self, process: Process) -> None:
        while True:
            while not self._outbox:
                await self._posted.wait()
            if self.checks:
                await self.checks.before_write()
            match self._outbox.popleft():
                case Write(bytes(data)):
                    await process.send(data)
                case Resize(columns, rows):
                    process.resize(columns, rows)
                case _:
                    raise AdapterBroken(f"the {self.launch.provider} driver yielded Spawn twice")

    def _write_files(self, effect: Spawn) -> None:
        scratch = self.launch.scratch or Path()
        for name, text in effect.files.items():
            path = (scratch / name).resolve()
            if not path.is_relative_to(scratch.resolve()):
                raise AdapterBroken(f"Spawn's file {name!r} is outside launch.scratch")
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(text, encoding="utf-8")
            except OSError as exc:
                raise LaunchError(f"can't write {path}: {exc.strerror}") from exc
