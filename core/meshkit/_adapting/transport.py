"""The base class of transports, which do the I/O that a driver leaves to meshkit."""

from collections.abc import Callable

from meshkit._schema.parts import Json

Deliver = Callable[[Json | bytes], None]
"""Takes a dict as one record, or bytes as the next piece of a stream of JSON lines."""


class Transport:
    """Carries one runtime's writes to its agent, and the agent's records back.

    meshkit calls `open`, then `read` and `write` in a task each, and always `close`. To stop the
    agent it cancels whichever is running. Raise one of meshkit's errors to fail the runtime.

    One is also made to check a launch, and never opened, so leave all I/O to `open`. meshkit can't
    confine what a subclass reaches, and reports such an agent's sandbox as advisory.
    """

    async def open(self) -> None:
        """Reach the agent. The start's time-out bounds this."""

    async def read(self, deliver: Deliver) -> None:
        """Deliver the agent's records, in order. Returning means that the agent is gone."""
        raise NotImplementedError

    async def write(self, data: bytes) -> None:
        """Send what one `Write` or `Request` holds. A dict arrives as one JSON line."""
        raise NotImplementedError

    async def close(self) -> None:
        """Release what `open` took, even if that failed halfway. It has five seconds."""
