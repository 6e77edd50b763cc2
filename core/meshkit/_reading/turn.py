"""A turn, as the caller that sent its prompt reads it."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Sequence
from typing import TYPE_CHECKING, Any, Self

from msgspec.structs import replace

from meshkit._base.errors import NotRunning, TurnFailed, TurnInProgress
from meshkit._base.stream import Stream
from meshkit._journal.epoch import Epoch
from meshkit._journal.protocol import Batch
from meshkit._reading.finals import Finals, OpenApproval
from meshkit._reading.patcher import Patcher
from meshkit._runner.calls import TurnState
from meshkit._schema.events import ChecklistItem, Diagnostic, Event, Outcome, Usage
from meshkit._schema.frames import Operation, Remove, Upsert
from meshkit._schema.tools import FileChange

if TYPE_CHECKING:
    from meshkit._runner.answer_shapes import AnswerShape

ReadOperations = Callable[[], Awaitable[Sequence[Operation] | None]]


def final_events(read: ReadOperations, finals: Finals) -> Stream[Event]:
    async def read_events() -> list[Event] | None:
        operations = await read()
        return (finals.finish() or None) if operations is None else finals.take(operations)

    return Stream(read_events)


class Turn:
    """Iterate it for each event once, in its final form, from `turn-start` to `turn-end`.

    It runs whether or not it is read. The attributes are set once it has been read to its end.
    """

    def __init__(
        self,
        open_reader: Callable[[], ReadOperations],
        *,
        asking: bool = False,
        open_approval: OpenApproval | None = None,
        shape: AnswerShape | None = None,
        state: TurnState | None = None,
    ) -> None:
        """`open_reader` gives a new reader of the turn's operations, which ends with None."""
        self.id: str | None = None
        """Its first and last events are `<id>:start` and `<id>:end`. Set once the first is read."""
        self.outcome: Outcome | None = None
        self.text = ""
        """The assistant's last message."""
        self.failure: Diagnostic | None = None
        """Why it failed, with a `code` and perhaps a `retry_at`."""
        self.usage: Usage | None = None
        self.model: str | None = None
        self.checklist: tuple[ChecklistItem, ...] = ()
        """The agent's own to-do list, as it last stood."""
        self.output: Any = None
        """The answer that was asked for: JSON data, or an instance of `output_type`."""
        self._shape = shape
        self._state = state
        self._open_reader = open_reader
        self._events = final_events(
            self._reader(), Finals(asking=asking, open_approval=open_approval, one_turn=True)
        )

    @property
    def changes(self) -> list[FileChange] | None:
        """What it did to the working directory, by any means. None unless that was tracked."""
        return self._state.changes if self._state else None

    @property
    def error(self) -> str | None:
        """The text of `failure`."""
        return self.failure.message if self.failure else None

    def raise_for_outcome(self) -> None:
        """Raise `TurnFailed` unless the turn completed. Read it to its end first."""
        if self.outcome is None:
            raise TurnInProgress("the turn hasn't been read to its end; wait for it first")
        if self.outcome != "completed":
            cause = self.failure or Diagnostic("error", f"the turn ended as {self.outcome}")
            raise TurnFailed(cause.message, code=cause.code or "other", retry_at=cause.retry_at)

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
        messages: dict[str, str | None] = {}

        async def read_and_note() -> Sequence[Operation] | None:
            operations = await read()
            if operations and self._shape:
                operations = [self._typed(operation, self._shape) for operation in operations]
            for operation in operations or ():
                match operation:
                    case Remove(event_id):
                        messages.pop(event_id, None)
                    case Upsert(Event(kind="assistant-message", parent_id=None) as message):
                        messages[message.id] = message.text
                    case Upsert(Event(checklist=tuple(items), parent_id=None)):
                        self.checklist = items
                    case Upsert(Event(kind="turn-start") as start):
                        self.id = start.id.removesuffix(":start")
                    case Upsert(Event(kind="turn-end") as end):
                        self.text = next(filter(None, reversed(messages.values())), "")
                        self.usage = end.usage
                        self.output = self.output if self._shape else end.output
                        self.failure, self.model = end.diagnostic, end.model
                        self.outcome = end.reason
            return operations

        return read_and_note

    def _typed(self, operation: Operation, shape: AnswerShape) -> Operation:
        """Make `output` of the turn's end, or fail that end.

        A host has checked only the type's schema, and not what the type's own validators say.
        """
        from meshkit._runner.answer_shapes import Misfit

        match operation:
            case Upsert(Event(kind="turn-end") as end) if end.output is not None:
                try:
                    self.output = shape.validate(end.output)
                except Misfit as exc:
                    failure = Diagnostic("error", exc.failure, code="invalid-output")
                    return Upsert(replace(end, reason="error", output=None, diagnostic=failure))
        return operation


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
            if self._ended or not epoch.ended:  # Another task that shares this reader came first.
                return []
            raise epoch.failure or NotRunning("the runtime ended before this turn did")
        self._position = batches[-1].last
        return self._patcher.fold(self._within_turn(batch) for batch in batches)

    def _within_turn(self, batch: Batch) -> Batch:
        """Cut before folding, so that nothing later can rewrite the turn for a late reader."""
        kept = []
        for change in batch.changes:
            if self._ended:
                break
            event = change.operation.event if isinstance(change.operation, Upsert) else None
            if event and event.kind == "turn-start" and event.id == f"{self._turn.id}:start":
                self._started = True
            if self._started:
                kept.append(change)
                self._ended = event is not None and event.kind == "turn-end"
        return replace(batch, changes=kept)
