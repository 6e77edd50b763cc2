"""The transports to a program that meshkit starts. They alone can be confined."""

from __future__ import annotations

from typing import TYPE_CHECKING

from meshkit._adapting.adapter import Adapter
from meshkit._adapting.transport import Deliver, Transport
from meshkit._schema.effects import Spawn
from meshkit._system.process import Deadline, Process, spawn

if TYPE_CHECKING:
    from meshkit._schema.launch import Launch


class ChildProcess(Transport):
    """One process for the whole runtime, on pipes or on a terminal, as its `Spawn` says."""

    process: Process
    printed = b""
    """Output that made no record, to explain a failed start."""

    async def _start(self, launch: Launch, effect: Spawn, deadline: Deadline | None) -> Process:
        """Start the program, before `open`. Whoever calls this also ends it."""
        self.process = await spawn(
            launch, effect.argv, effect.env, terminal=effect.terminal, deadline=deadline
        )
        return self.process

    async def read(self, deliver: Deliver) -> None:
        await self.process.pump(deliver)

    async def write(self, data: bytes) -> None:
        await self.process.send(data)


def transport_of(adapter: Adapter, launch: Launch) -> Transport:
    """Return the adapter's transport for this launch, which by default is a child process."""
    return adapter._call("transport", Transport, launch=launch) or ChildProcess()


def has_program(adapter: Adapter, launch: Launch) -> bool:
    """Whether meshkit starts a program for this launch."""
    return isinstance(transport_of(adapter, launch), ChildProcess)
