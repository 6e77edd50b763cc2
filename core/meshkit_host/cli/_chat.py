"""Reading a chat's prompts, with line editing, recall and pastes of several lines."""

import os
import sys

from prompt_toolkit import PromptSession
from prompt_toolkit.output.vt100 import Vt100_Output


class Cancelled(Exception):
    """Ctrl-C was pressed on an empty line."""


class PromptReader:
    def __init__(self) -> None:
        screen = Vt100_Output.from_pty(sys.stderr, term=os.environ.get("TERM"))
        screen.enable_cpr = False  # Some terminals never say where their cursor is.
        self._session: PromptSession[str] = PromptSession(
            output=screen, interrupt_exception=Cancelled
        )

    async def read(self) -> str | None:
        """The next prompt, or None after Ctrl-D. Ctrl-C drops what was typed."""
        try:
            return await self._session.prompt_async("> ", handle_sigint=False)
        except EOFError:
            return None
        except Cancelled:
            if not self._session.default_buffer.text:
                raise
            return ""
