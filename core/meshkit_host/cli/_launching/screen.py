"""One terminal, shared by a prompt that waits and by output that doesn't."""

import sys

import anyio

from meshkit_host.cli._chat import PromptReader
from meshkit_host.cli._output import note
from meshkit_host.cli._safety import safe_line
from meshkit_host.cli._transcript import Transcript


class Screen:
    """A terminal that output and a prompt share.

    `async with` it to print. The prompt gives way, and comes back with what was typed.
    """

    def __init__(self) -> None:
        self.transcript = Transcript(sys.stdout, sys.stderr, prompts=True)
        self._reader = PromptReader()
        self._lock = anyio.Lock()
        self._printers = 0

    async def __aenter__(self) -> None:
        self._printers += 1
        self.erase_prompt()
        try:
            await self._lock.acquire()
        finally:
            self._printers -= 1

    async def __aexit__(self, *_: object) -> None:
        self._lock.release()

    def erase_prompt(self) -> None:
        self._reader.give_way()

    async def tell(self, text: str, style: str = "dim") -> None:
        async with self:
            self.transcript.end_line()
            note(safe_line(text), style=style)

    async def read(self, label: str) -> str | None:
        """Read a prompt as `PromptReader.read` does. It is empty if it had to give way."""
        async with self._lock:
            if not self._printers:
                self.transcript.end_line()
                return await self._reader.read(label)
        return ""
