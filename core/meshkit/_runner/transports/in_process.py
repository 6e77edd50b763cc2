"""An agent that is an async function in the caller's process."""

import math
from collections.abc import AsyncIterator, Awaitable, Callable

import anyio
from anyio.lowlevel import checkpoint

from meshkit._adapting.transport import Deliver, Transport
from meshkit._base.errors import MeshkitError, ProviderExited
from meshkit._base.tasks import first_cause
from meshkit._schema.framing import decode_frame
from meshkit._schema.parts import Json

Emit = Callable[[Json], Awaitable[None]]


class InProcess(Transport):
    """Runs `await agent(frames, emit)` on the caller's event loop, for the life of the runtime.

    `frames` gives each dict that the driver writes, and `await emit(frame)` makes a record. The
    function is cancelled when the agent is stopped. If it returns or raises, the agent is gone.
    """

    def __init__(self, agent: Callable[[AsyncIterator[Json], Emit], Awaitable[None]]) -> None:
        self._agent = agent

    async def open(self) -> None:
        self._writes, self._frames = anyio.create_memory_object_stream[Json](math.inf)

    async def read(self, deliver: Deliver) -> None:
        async def emit(frame: Json) -> None:
            deliver(frame)
            await checkpoint()  # An agent that only emits would starve its readers.

        try:
            await self._agent(self._frames, emit)
        except (Exception, SystemExit) as group:
            if isinstance(exc := first_cause(group), MeshkitError):
                raise
            raise ProviderExited(f"the agent raised {type(exc).__name__}: {exc}") from exc

    async def write(self, data: bytes) -> None:
        self._writes.send_nowait(decode_frame(data))

    async def close(self) -> None:
        self._writes.close()
        self._frames.close()
