"""Reading an agent's own store through the projector, so that events get their live ids."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import meshkit as mk

from .._unfinished import unfinished_turn
from ._projector import AcpProjector


class AcpTranscript:
    """Override `read` to project one stored record, then give the whole conversation to `page`."""

    def __init__(self, projector: AcpProjector) -> None:
        self.projector = projector
        self.outcome: mk.Outcome | None = None
        """How the open turn ended, if no more of it follows. None means that it was under way."""
        self.error: str | None = None
        self.code: mk.FailureCode | None = None
        self._open = False
        self._latest: list[mk.Part] = []

    @staticmethod
    def entries(path: Path) -> list[mk.HistoryEntry]:
        """Return every record of a JSON Lines file, oldest first."""
        pages: list[mk.HistoryPage] = []
        token: str | None = ""
        while token is not None:
            pages.append(mk.read_jsonl(path, token, sys.maxsize, opens_turn=lambda _: True))
            token = pages[-1].earlier
        return [entry for page in reversed(pages) for entry in page.entries]

    def read(self, record: mk.Json) -> Iterable[mk.Part]:
        """Yield the parts of one record, from `prompt`, `tool` and the projector's methods."""
        raise NotImplementedError

    def prompt(self, text: str) -> list[mk.Part]:
        """End the turn before, and open this prompt's."""
        self._next_turn()
        return self.projector.begin(text)

    def unprompted(self, cause: str) -> list[mk.Part]:
        """End the turn before, and open one that the agent began itself."""
        self._next_turn()
        return self.projector.begin_unprompted(cause)

    def tool(self, call: str, name: str, arguments: Any) -> list[mk.Part]:
        """Show a tool call."""
        fields = {"toolCallId": call, "name": name, "rawInput": arguments}
        return self.projector.call(fields, new=True)

    def result(self, call: str, output: Any, status: str, **fields: Any) -> list[mk.Part]:
        """Show a call's result. `status` is `completed`, `failed` or `declined`.

        `fields` are further ones of the call, for the projector to read.
        """
        if status == "declined":
            self.projector.decline(call)
        state = "completed" if status == "completed" else "failed"
        return self.projector.call(
            {"toolCallId": call, "status": state, "rawOutput": output, **fields}
        )

    def page(self, entries: list[mk.HistoryEntry]) -> mk.HistoryPage:
        """Project each entry that has a frame. A record of the wrong shape becomes `Unknown`."""
        for entry in entries:
            try:
                for part in self.read(entry.frame) if entry.frame else ():
                    entry.parts.append(part)
            except (AttributeError, LookupError, TypeError, ValueError):
                entry.parts.append(mk.Unknown("a record of an unexpected shape"))
            if entry.parts:
                self._latest = entry.parts
        if self.outcome:
            self._end_turn(self.outcome)
        elif self._open and (usage := self.projector.usage):
            self._latest.append(unfinished_turn(self.projector.turn, usage))
        return mk.HistoryPage(entries)

    def _next_turn(self) -> None:
        self._end_turn(self.outcome or "aborted")
        self._open, self.outcome, self.error, self.code = True, None, None, None

    def _end_turn(self, outcome: mk.Outcome) -> None:
        if self._open:
            cause = (self.error, self.code) if outcome == "error" else (None, None)
            self._latest += self.projector.end(outcome, *cause)
