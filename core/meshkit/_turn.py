"""A turn, as the caller that sent its prompt reads it."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any, Self

from meshkit._epoch import Epoch
from meshkit._errors import NotRunning
from meshkit._events import Event, Outcome, Usage
from meshkit._finals import Finals
from meshkit._frames import Operation, Upsert
from meshkit._machine import TurnState
from meshkit._patcher import Patcher
from meshkit._stream import Stream

ReadOperations = Callable[[], Awaitable[Sequence[Operation] | None]]


def final_events(read: ReadOperations, *, asking: bool) -> Stream[Event]:
    finals = Finals(asking=asking)

    async def read_events() -> list[Event] | None:
        operations = await read()
        return (finals.finish() or None) if operations is None else finals.take(operations)

    return Stream(read_events)


class Turn:
    """Iterate it for each event once, in its final form, from `turn-start` to `turn-end`.

    It runs whether or not it is read. The attributes are set once it has been read to its end.
    """

    def __init__(self, open_reader: Callable[[], ReadOperations], *, asking: bool = False) -> None:
        """`open_reader` gives a new reader of the turn's operations, which ends with None."""
        self.outcome: Outcome | None = None
        self.text = ""
        """The assistant's last message."""
        self.error: str | None = None
        self.usage: Usage | None = None
        self.output: Any = None
        """The answer that `output_schema` asked for."""
        self._open_reader = open_reader
        self._events = final_events(self._reader(), asking=asking)

    def __aiter__(self) -> Stream[Event]:
        return self._events

    def operations(self) -> Stream[Operation]:
        """The turn as it happens, from its start: upserts, and appends for streaming text."""
        return Stream(self._reader())

    async def wait(self) -> Self:
        """Wait for the end. Iterating afterwards still gives every event."""
        read = self._reader()
        while self.outcome is None and await read() is not None:
            pass
        return self

    def _reader(self) -> ReadOperations:
        read = self._open_reader()
        last_message = ""

        async def read_and_note() -> Sequence[Operation] | None:
            nonlocal last_message
            operations = await read()
            for event in (op.event for op in operations or () if isinstance(op, Upsert)):
                if event.kind == "assistant-message" and event.parent_id is None:
                    last_message = event.text or last_message
                elif event.kind == "turn-end":
                    self.text, self.usage, self.output = last_message, event.usage, event.output
                    self.error = event.diagnostic.message if event.diagnostic else None
                    self.outcome = event.reason
            return operations

        return read_and_note


class TurnReader:
    """The operations of one turn of an epoch."""

    def __init__(self, epoch: Epoch, turn: TurnState) -> None:
        self._epoch = epoch
        self._turn = turn
        self._patcher = Patcher(epoch, append=True)
        self._position: int | None = None
        self._started = self._ended = False

    async def __call__(self) -> list[Operation] | None:
        epoch, turn = self._epoch, self._turn
        if self._ended:
            return None
        while not turn.position and not epoch.ended:
            await epoch.changed.wait()
        if self._position is None:
            self._position = turn.position - 1 if turn.position else epoch.head
        await epoch.wait_past(self._position)
        if not (batches := epoch.read(self._position)):
            raise epoch.failure or NotRunning("the runtime ended before this turn did")
        self._position = batches[-1].last
        return self._within_turn(self._patcher.fold(batches))

    def _within_turn(self, operations: list[Operation]) -> list[Operation]:
        kept = []
        for operation in operations:
            event_id = operation.event.id if isinstance(operation, Upsert) else None
            self._started = self._started or event_id == f"{self._turn.id}:start"
            if self._started:
                kept.append(operation)
            if self._started and event_id == f"{self._turn.id}:end":
                self._ended = True
                break
        return kept
