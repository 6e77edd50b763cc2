"""Reading a chat's prompts, with line editing, recall and pastes of several lines."""

import os
import sys

from prompt_toolkit import PromptSession
from prompt_toolkit.document import Document
from prompt_toolkit.output.vt100 import Vt100_Output


class Cancelled(Exception):
    """Ctrl-C was pressed on an empty line."""


class _GaveWay(Exception):
    pass


class PromptReader:
    def __init__(self) -> None:
        screen = Vt100_Output.from_pty(sys.stderr, term=os.environ.get("TERM"))
        screen.enable_cpr = False  # Some terminals never say where their cursor is.
        self._session: PromptSession[str] = PromptSession(
            output=screen, interrupt_exception=Cancelled
        )
        self._draft = Document()

    def give_way(self) -> None:
        """Erase the prompt that is being read. `read` gives "", and the next has what was typed."""
        if (app := self._session.app).is_running and not app.is_done:
            self._draft, app.erase_when_done = self._session.default_buffer.document, True
            app.exit(exception=_GaveWay)

    async def read(self, label: str = "> ") -> str | None:
        """Return the next prompt, or None after Ctrl-D. Ctrl-C drops what was typed."""
        draft, self._draft, self._session.app.erase_when_done = self._draft, Document(), False
        try:
            return await self._session.prompt_async(label, default=draft, handle_sigint=False)
        except _GaveWay:
            return ""
        except EOFError:
            return None
        except Cancelled:
            if not self._session.default_buffer.text:
                raise
            return ""
