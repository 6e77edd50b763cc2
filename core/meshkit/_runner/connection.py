"""The I/O of one runtime: its transport, what surrounds its program, and the framing."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import anyio

from meshkit._adapting.transport import Transport
from meshkit._base.errors import AdapterBroken, LaunchError, ProviderExited
from meshkit._base.tasks import Signal
from meshkit._runner.transports.child import ChildProcess
from meshkit._runner.tree_checks import TreeChecks
from meshkit._schema.effects import Resize, Spawn, Write
from meshkit._schema.framing import LineFramer, Oversize, TerminalFramer, encode_frame
from meshkit._schema.parts import Json
from meshkit._system.process import Deadline, Process

if TYPE_CHECKING:
    from meshkit._schema.launch import Launch
    from meshkit._system.gate import GateServer
    from meshkit._system.network.proxy import Proxy

_CLOSE_SECONDS = 5


class Connection:
    """Carries out a driver's spawn and writes, and delivers what the agent and its hooks send."""

    def __init__(
        self,
        launch: Launch,
        warn: Callable[[str], None],
        transport: Transport,
        checks: TreeChecks | None = None,
    ) -> None:
        self.transport = transport
        self.is_open = False
        self.checks = checks
        self.process: Process | None = None
        self.framer: LineFramer | TerminalFramer = LineFramer()
        self.launch = launch
        self._warn = warn
        self._deadline: Deadline | None = None
        self._owes_close = False
        self._proxy: Proxy | None = None
        self._gate: GateServer | None = None
        self._outbox: deque[Spawn | Write | Resize] = deque()
        self._posted = Signal()

    @property
    def on_terminal(self) -> bool:
        return isinstance(self.framer, TerminalFramer)

    def post(self, effect: Spawn | Write | Resize) -> None:
        """Queue an effect for the program, or pass a reply to the hook that waits for it."""
        match effect:
            case Write(bytes(data)) if self._gate and self._gate.take_reply(data):
                return
        self._outbox.append(effect)
        self._posted.notify()

    async def start(self, deadline: Deadline | None = None) -> None:
        """If the transport has a program, wait for the driver's `Spawn` and start it."""
        self._deadline = deadline
        if not isinstance(transport := self.transport, ChildProcess):
            if self.launch.confined:
                raise AdapterBroken("meshkit_transport gave another kind of transport at the start")
            return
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
        self.process = await transport._start(launch, effect, deadline)
        if self.checks:
            await self.checks.started(self.process.pid, terminal=effect.terminal)

    async def run(
        self, deliver: Callable[[Sequence[bytes | Oversize]], None], opened: Callable[[], None]
    ) -> None:
        """Open the transport, and deliver records until the agent's output ends."""
        process, feed = self.process, self.framer.feed

        def frame_and_deliver(data: Json | bytes) -> None:
            if records := feed(encode_frame(data)):
                deliver(records)

        async with anyio.create_task_group() as tasks:
            if process:
                tasks.start_soon(process.drain_stderr)
            elif self._deadline:
                tasks.start_soon(self._keep_deadline, self._deadline)
            if self._proxy:
                tasks.start_soon(self._proxy.serve)
            if self._gate:
                tasks.start_soon(self._gate.serve, deliver)
            if self.checks:
                tasks.start_soon(self.checks.serve)
            if await self._open():
                opened()
                # A task of its own, so an agent that is slow to read never stops us reading it.
                tasks.start_soon(self._write)
                await self.transport.read(frame_and_deliver)
            if records := self.framer.finish():
                deliver(records)
            if process:
                await process.close()
            tasks.cancel_scope.cancel()

    async def close(self) -> int | None:
        """Close the transport, end any program's tree, and give its exit code. `run` is over."""
        if self._proxy:
            self._proxy.close()
        if self._gate:
            self._gate.close()
        try:
            with anyio.fail_after(_CLOSE_SECONDS):
                if self._owes_close:
                    await self.transport.close()
        except Exception as exc:  # Whatever it does, the runtime must end.
            self._warn(f"the transport didn't close: {type(exc).__name__}")
        exit_code = await self.process.close() if self.process else None
        if self.checks:
            await self.checks.close()
        return exit_code

    async def _open(self) -> bool:
        self._owes_close = True
        try:
            await self.transport.open()
        except EOFError:
            return False  # The agent is gone, and its exit will say why.
        self.is_open = True
        return True

    async def _write(self) -> None:
        process = self.process
        while True:
            while not self._outbox:
                await self._posted.wait()
            if self.checks:
                await self.checks.before_write()
            match self._outbox.popleft():
                case Write(bytes(data)):
                    if not process and self._deadline and not self._deadline.remaining:
                        raise self._overdue()
                    await self.transport.write(data)
                case Resize(columns, rows) if process:
                    process.resize(columns, rows)
                case Spawn() if process:
                    raise AdapterBroken(f"the {self.launch.provider} driver yielded Spawn twice")
                case Spawn(terminal=False, gate=None):
                    pass  # So one driver serves a server that meshkit starts, and a remote one.
                case _:
                    raise AdapterBroken("a terminal or a gate needs a transport with a program")

    async def _keep_deadline(self, deadline: Deadline) -> None:
        """Stand in for the watchdog, which only a program has."""
        while remaining := deadline.remaining:
            await anyio.sleep(remaining)
        raise self._overdue()

    def _overdue(self) -> ProviderExited:
        return ProviderExited(f"{self.launch.provider} was cut off, as its deadline had passed")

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
