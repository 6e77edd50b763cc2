"""Joining earlier activity to the live stream, however often the stream has to start over."""

from collections.abc import Sequence

from meshkit._cursor import MAX_POSITION, LiveCursor, ProviderCursor, parse_cursor
from meshkit._events import Event
from meshkit._finals import Finals
from meshkit._frames import EventPage, Frame, Operation, Patch, Ready, Remove, Upsert, target
from meshkit._timeline import Timeline
from meshkit._wire.inputs import InputList
from meshkit._wire.runtimes import Connected, ConnectionSnapshot
from meshkit.client._listener import Listener
from meshkit.client._runtime import RuntimeRoutes


async def current_epoch(routes: RuntimeRoutes) -> str | None:
    connection: ConnectionSnapshot = await routes.get("/connection", ConnectionSnapshot)
    return connection.observation_epoch if isinstance(connection, Connected) else None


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
        return await read_timeline(routes, await current_epoch(routes))
    timeline = Timeline()
    timeline.apply(Ready(epoch, live[0].frames[0].cursor if live and live[0].frames else None))
    for page in (*live, *settled):
        timeline.prepend(page)
    return timeline


async def _pages(routes: RuntimeRoutes, start: LiveCursor | ProviderCursor) -> list[EventPage]:
    """Newest first, for as long as the cursors stay in the same source."""
    pages = [await routes.page(str(start))]
    while (before := pages[-1].next_cursor) and type(parse_cursor(before)) is type(start):
        pages.append(await routes.page(before))
    return pages


class Follower:
    """Reads each event once, in its final form. Safe to cancel.

    Without `history`, it begins with the current epoch, and uses history only to fill a later gap.
    """

    def __init__(self, routes: RuntimeRoutes, *, history: bool, asking: bool) -> None:
        self._routes = routes
        self._history = history
        self._asking = asking
        self._given: set[str] = set()
        self._finals = Finals(asking=asking)
        self._listener: Listener[Frame] | None = None
        self._epoch: str | None = None
        self._restart: Ready | None = None
        self._finished = False

    async def read(self) -> list[Event] | None:
        if self._listener is None:
            return await self._join(self._restart or Ready(await current_epoch(self._routes)))
        if (frames := await self._listener.read()) is None:
            return await self._finish() or None
        events = []
        for frame in frames:
            if isinstance(frame, Patch):
                events += self._take(frame.operations)
            elif isinstance(frame, Ready) and starts_over(frame, self._epoch):
                self._listener.close()
                self._listener, self._restart = None, frame
                break
        return events

    async def _finish(self) -> list[Event]:
        """A whole epoch may have come and gone unseen, and then only history has its turns."""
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
        # What was still unfinished comes again from the pages, or died with its process.
        self._finals, self._epoch = Finals(asking=self._asking), epoch
        start = ready.cursor or (epoch and str(LiveCursor(epoch, 0)))
        self._listener = self._routes.listen(timeline.cursor or start)
        return self._take_missed(timeline)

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
