"""Follows a running agent, and prints it in the chosen format."""

import sys
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import anyio
import anyio.abc

import meshkit as mk
from meshkit_host.cli._diffs import print_changes
from meshkit_host.cli._options import Format
from meshkit_host.cli._output import note, print_json, print_text, write_record
from meshkit_host.cli._transcript import Transcript, describe_ending

_REMEMBERED = 1000
_LONGEST_CATCH_UP = 2.0


class Display:
    """What prints a run's events.

    `structured` keeps stdout for the answer that an output schema asks for.
    """

    def __init__(self, form: Format, *, structured: bool) -> None:
        self._form = form
        self._structured = structured
        self._transcript = Transcript(sys.stderr if structured else sys.stdout, sys.stderr)
        self._screen = anyio.Condition()
        self._shown: deque[str] = deque(maxlen=_REMEMBERED)

    async def follow(self, agent: mk.Agent, *, task_status: anyio.abc.TaskStatus[None]) -> None:
        """Print until the agent has stopped. Start this before the first prompt."""
        if self._form == "text":
            frames = agent.observe(append=True)
            await anext(frames)  # This fixes the place from which the stream goes on.
            task_status.started()
            async for frame in frames:
                if isinstance(frame, mk.Patch):
                    await self._show(frame)
            return
        task_status.started()
        if self._form == "json":
            async for event in agent.events():
                print_json(event)
        else:
            async for record in agent.observe_raw():
                write_record(bytes(record))

    @asynccontextmanager
    async def paused(self, *, after: str | None = None) -> AsyncIterator[None]:
        """Have the terminal alone, once the event with the id `after` is on it."""
        async with self._screen:
            with anyio.move_on_after(_LONGEST_CATCH_UP):
                while self._form == "text" and after and after not in self._shown:
                    await self._screen.wait()
            self._transcript.end_line()
            yield

    async def catch_up(self, turn: mk.Turn) -> None:
        """Wait until all of a turn that has ended is printed."""
        async with self.paused(after=f"{turn.id}:end"):
            pass

    async def end_turn(self, end: mk.Event) -> None:
        async with self.paused(after=end.id):
            if self._form != "text" and (ending := describe_ending(end)):
                note(ending)
            elif self._form == "text" and self._structured and end.output is not None:
                print_json(end.output)

    def show_changes(self, changes: list[mk.FileChange]) -> None:
        self._transcript.end_line()
        if self._form == "json":
            print_json({"changes": changes})
        elif changes:
            print_changes(
                changes, print_text if self._form == "text" and not self._structured else note
            )
        else:
            self.note("No changes.")

    def note(self, text: str, *, style: str = "dim") -> None:
        self._transcript.end_line()
        note(text, style=style)

    async def _show(self, patch: mk.Patch) -> None:
        async with self._screen:
            for operation in patch.operations:
                self._transcript.apply(operation)
                match operation:
                    case mk.Upsert(event) if (
                        event.kind == "turn-end" or event.approval or event.question
                    ):
                        self._shown.append(event.id)
            self._screen.notify_all()
