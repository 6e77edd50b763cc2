"""The turn of one acknowledged prompt, read from the host."""

from collections.abc import Callable, Iterable

from meshkit._schema.cursor import LiveCursor, parse_cursor
from meshkit._schema.events import Diagnostic, Event, Provenance, Source
from meshkit._schema.frames import Frame, Operation, Patch, Ready, Upsert, target
from meshkit.client._errors import NotFound
from meshkit.client._http import Backoff
from meshkit.client._joining import read_timeline, starts_over
from meshkit.client._listener import Listener
from meshkit.client._open_approvals import OpenApprovals
from meshkit.client._runtime import LONG_POLL, RuntimeRoutes
from meshkit.wire import Input

_WAITING = ("queued", "sent")
_HOST_STOPPED = Diagnostic("error", "the host stopped during this turn", code="crashed")


class TurnReader:
    """The operations from the turn's start to its end, which always comes. Safe to cancel."""

    def __init__(
        self,
        routes: RuntimeRoutes,
        sent: Input,
        on_end: Callable[[Event], None],
        approvals: OpenApprovals | None,
    ) -> None:
        self._approvals = approvals
        self._routes = routes
        self._input = sent
        self._on_end = on_end
        self._listener: Listener[Frame] | None = None
        self._epoch: str | None = None
        self._started = self._ended = self._lost = False

    async def __call__(self) -> list[Operation] | None:
        if self._ended:
            return None
        if self._lost:
            return await self._recover()
        if self._listener is None:
            await self._wait_for_its_turn()
            cursor = parse_cursor(self._input.cursor or "provider:")
            if not isinstance(cursor, LiveCursor):
                return await self._recover()
            self._listener = self._routes.listen_within(cursor, self._approvals)
            self._epoch = cursor.epoch
        try:
            frames = await self._listener.read()
        except NotFound:  # Its epoch is another runtime's, or has been cleaned up.
            frames = None
        self._lost = frames is None
        operations: list[Operation] = []
        for frame in frames or ():
            if isinstance(frame, Patch):
                operations += frame.operations
            elif isinstance(frame, Ready) and starts_over(frame, self._epoch):
                self._lost = True
                break
        operations = self._within_turn(operations)
        if self._ended or self._lost:
            self._listener.close()
        return operations

    async def _wait_for_its_turn(self) -> None:
        backoff = Backoff()
        while self._input.state in _WAITING:
            self._input = await self._routes.input(self._input.id, wait=LONG_POLL)
            if self._input.state == "queued":
                await self._routes.revive()
            if self._input.state in _WAITING:
                await backoff.pause()

    async def _recover(self) -> list[Operation]:
        """The stream can't give the rest, so the pages do, and the input says how it ended."""
        backoff = Backoff()
        while self._input.state == "running":
            await backoff.pause()
            self._input = await self._routes.input(self._input.id)
        events: list[Event] = []
        if self._input.turn_id:
            events = (await read_timeline(self._routes, await self._routes.current_epoch())).events
        had_started, self._started = self._started, False
        operations = self._within_turn(map(Upsert, events))
        if not self._ended:
            start, end = _stand_ins(self._input)
            operations += [] if had_started or self._started else [start]
            operations.append(end)
            self._ended = True
        return operations

    def _within_turn(self, operations: Iterable[Operation]) -> list[Operation]:
        start, end = f"{self._input.turn_id}:start", f"{self._input.turn_id}:end"
        kept = []
        for operation in operations:
            event = operation.event if isinstance(operation, Upsert) else None
            if target(operation) == start:
                self._started = True
            elif self._started and event and event.kind == "turn-start":
                break  # History has no end for a turn that died with its process.
            if self._started:
                kept.append(operation)
            if self._started and event and event.id == end:
                self._ended = True
                self._on_end(event)
                break
        return kept


def _stand_ins(sent: Input) -> tuple[Upsert, Upsert]:
    """The bounds of a turn that no provider recorded."""
    turn, provenance = sent.turn_id or sent.id, Provenance((Source(provider_identity=sent.id),))
    outcome = sent.outcome or ("aborted" if sent.state == "cancelled" else "error")
    unknown = Diagnostic("error", sent.error.message, code="other") if sent.error else _HOST_STOPPED
    problem = (sent.failure or unknown) if outcome == "error" else None
    end = Event(f"{turn}:end", "turn-end", False, provenance, reason=outcome, diagnostic=problem)
    return Upsert(Event(f"{turn}:start", "turn-start", False, provenance)), Upsert(end)
