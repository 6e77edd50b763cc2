"""Joining earlier activity to the live stream, however often the stream has to start over."""

from collections.abc import Sequence
from contextlib import closing

from meshkit._reading.finals import Finals
from meshkit._schema.cursor import MAX_POSITION, LiveCursor, ProviderCursor, parse_cursor
from meshkit._schema.events import Event
from meshkit._schema.frames import EventPage, Frame, Operation, Patch, Ready, Remove, Upsert, target
from meshkit._schema.timeline import Timeline
from meshkit.client._listener import Listener
from meshkit.client._open_approvals import OpenApprovals
from meshkit.client._runtime import RuntimeRoutes
from meshkit.wire import EpochList, InputList


async def read_timeline(
    routes: RuntimeRoutes, epoch: str | None, *, history: bool = True
) -> Timeline:
    """Everything so far. Its `cursor` is where the stream takes over, if the epoch has events."""
    # History is read first, so that whatever it has of this epoch has a live copy to win over it.
    settled = await _pages(routes, ProviderCursor()) if history else []
    live = await _pages(routes, LiveCursor(epoch, MAX_POSITION)) if epoch else []
    positions = (parse_cursor(patch.cursor) for page in live for patch in page.frames)
    if any(isinstance(position, ProviderCursor) for position in positions):
        # The epoch ended meanwhile, so the host has answered from history.
        return await read_timeline(routes, await routes.current_epoch())
    timeline = Timeline()
    timeline.apply(Ready(epoch, live[0].frames[0].cursor if live and live[0].frames else None))
    for page in (*live, *settled):
        timeline.prepend(page)
    if timeline.cursor and (provisional := _half_stored(settled, live)):
        timeline.apply(Patch(timeline.cursor, tuple(map(Remove, provisional))))
    return timeline


def _half_stored(settled: Sequence[EventPage], live: Sequence[EventPage]) -> list[str]:
    """History's own ids in a turn that was still being written. Codex names a prompt only later."""
    seen = {event.id for page in live for event in page.events}
    only_stored: list[str] = []
    for event in (event for page in settled for event in reversed(page.events)):
        if event.kind == "turn-end":
            break
        if event.kind == "turn-start":
            return only_stored if event.id in seen else []
        if event.id not in seen:
            only_stored.append(event.id)
    return []


async def _pages(routes: RuntimeRoutes, start: LiveCursor | ProviderCursor) -> list[EventPage]:
    """Newest first, for as long as the cursors stay in the same source."""
    pages = [await routes.page(str(start))]
    while (before := pages[-1].next_cursor) and type(parse_cursor(before)) is type(start):
        pages.append(await routes.page(before))
    return pages


async def _read_ended_epochs(routes: RuntimeRoutes, after: str | None) -> list[Operation]:
    """What follows a cursor in the epochs that are over, up to the first gap in the journal."""
    if not isinstance(since := parse_cursor(after or "provider:"), LiveCursor):
        return []
    epochs = (await routes.get("/epochs", EpochList)).epochs
    if since.epoch not in epochs:
        return []
    operations: list[Operation] = []
    later = epochs[epochs.index(since.epoch) + 1 :]
    for start in (since, *(LiveCursor(epoch, 0) for epoch in later)):
        with closing(routes.listen_within(start)) as listener:
            while frames := await listener.read():
                for frame in frames:
                    if isinstance(frame, Patch):
                        operations += frame.operations
                    elif isinstance(frame, Ready) and starts_over(frame, start.epoch):
                        return operations
    return operations


class Follower:
    """Reads each event once, in its final form. Safe to cancel.

    Without `history`, it begins with the current epoch. A later gap is filled from the host's
    journal, since a provider stores less than it shows, and only failing that from history.
    """

    def __init__(self, routes: RuntimeRoutes, *, history: bool, asking: bool) -> None:
        self._routes = routes
        self._history = history
        self._approvals = OpenApprovals(routes.approvals) if asking else None
        self._given: set[str] = set()
        self._finals = self._new_finals()
        self._cursor: str | None = None
        self._listener: Listener[Frame] | None = None
        self._epoch: str | None = None
        self._restart: Ready | None = None
        self._behind = self._finished = False

    async def read(self) -> list[Event] | None:
        if self._behind:
            missed = await _read_ended_epochs(self._routes, self._cursor)
            self._behind, self._cursor = False, None
            return self._take(missed)
        if self._listener is None:
            return await self._join(self._restart or Ready(await self._routes.current_epoch()))
        if (frames := await self._listener.read()) is None:
            self._behind = self._cursor is not None
            return [] if self._behind else await self._finish() or None
        events = []
        for frame in frames:
            if isinstance(frame, Patch):
                events += self._take(frame.operations)
                self._cursor = frame.cursor
            elif isinstance(frame, Ready) and starts_over(frame, self._epoch):
                self._listener.close()
                self._listener, self._restart = None, frame
                self._behind = True
                break
        return events

    async def _finish(self) -> list[Event]:
        """A whole epoch may have come and gone unseen, and be gone from the journal too."""
        if not self._finished and (self._history or self._given):
            inputs = (await self._routes.get("/inputs", InputList)).inputs
            last = next((sent.turn_id for sent in reversed(inputs) if sent.turn_id), None)
            if last and f"{last}:end" not in self._given:
                timeline = await read_timeline(self._routes, None)
                self._finals, self._finished = Finals(), True
                return self._take_missed(timeline) + self._note(self._finals.finish())
        self._finished = True
        return self._note(self._finals.finish())

    async def _join(self, ready: Ready) -> list[Event]:
        epoch = ready.observation_epoch
        history = self._history or self._restart is not None or epoch is None
        timeline = await read_timeline(self._routes, epoch, history=history)
        if self._approvals:
            await self._approvals.refresh(map(Upsert, timeline.events))
        # What was still unfinished comes again from the pages, or died with its process.
        self._finals, self._epoch = self._new_finals(), epoch
        start = ready.cursor or (epoch and str(LiveCursor(epoch, 0)))
        self._cursor = timeline.cursor or start
        self._listener = self._routes.listen(self._cursor, approvals=self._approvals)
        return self._take_missed(timeline)

    def _new_finals(self) -> Finals:
        approvals = self._approvals
        return Finals(asking=True, open_approval=approvals.take) if approvals else Finals()

    def _take_missed(self, timeline: Timeline) -> list[Event]:
        events = timeline.events
        known = [place for place, event in enumerate(events) if event.id in self._given]
        first = 0 if self._history or not known else known[0]
        last_end = max((place for place in known if events[place].kind == "turn-end"), default=0)
        # History has notices that never show live. Those of turns already read would come late.
        missed = [
            Upsert(event)
            for place, event in enumerate(events[first:], first)
            if place >= last_end or event.kind not in ("system", "unknown")
        ]
        return self._take(missed)

    def _take(self, operations: Sequence[Operation]) -> list[Event]:
        self._given -= {op.event_id for op in operations if isinstance(op, Remove)}
        new = (op for op in operations if target(op) not in self._given)
        return self._note(self._finals.take(new))

    def _note(self, events: list[Event]) -> list[Event]:
        self._given.update(event.id for event in events if event.approval != "pending")
        return events


def starts_over(ready: Ready, epoch: str | None) -> bool:
    return ready.cursor_ignored or ready.observation_epoch != epoch
