"""The reducer: stream frames and earlier pages in, one ordered list of events out."""

import itertools
from collections.abc import Iterator

from msgspec.structs import replace

from meshkit._schema.cursor import birth
from meshkit._schema.events import Event
from meshkit._schema.frames import Append, EventPage, Frame, Operation, Patch, Ready, Upsert


class Timeline:
    """A conversation as a client sees it, with each event once.

    `apply` every frame of the convenience stream, and resume that stream from `cursor`. While
    `earlier` is set, `prepend` the page before it to see further back. The two may interleave.
    """

    def __init__(self) -> None:
        self.cursor: str | None = None
        self.earlier: str | None = None
        self._epoch: str | None = None
        self._arrivals = itertools.count()
        self._live: dict[str, Event] = {}
        self._ranks: dict[str, tuple[int, int]] = {}
        self._appended: dict[str, list[str]] = {}
        self._removed: set[str] = set()
        self._settled: dict[str, Event] = {}  # Newest first.

    def apply(self, frame: Frame) -> None:
        if isinstance(frame, Patch):
            for operation in frame.operations:
                self._change(operation)
            self.cursor = frame.cursor
        elif isinstance(frame, Ready):
            self._anchor(frame)

    def prepend(self, page: EventPage) -> None:
        for event in reversed(page.events):
            if event.id in self._removed:
                continue
            born = birth(event)
            if born is None or born.epoch != self._epoch:
                self._settled.setdefault(event.id, event)
                continue
            # What the stream has sent is kept: its later appends build on exactly that.
            self._live.setdefault(event.id, event)
            self._ranks[event.id] = (born.position, -next(self._arrivals))
        self.earlier = page.next_cursor

    @property
    def events(self) -> list[Event]:
        """Every event, oldest first. The live copy wins where history has one too."""
        # An event that only history has goes behind the nearest earlier one that both have.
        behind: dict[str | None, list[Event]] = {None: []}
        run = behind[None]
        for event in reversed(self._settled.values()):
            if event.id in self._live:
                run = behind[event.id] = []
            else:
                run.append(event)
        events, running = behind[None], False
        for event_id in sorted(self._live, key=self._ranks.__getitem__):
            events.append(event := self[event_id])
            running = event.kind == "turn-start" or (running and event.kind != "turn-end")
            # The provider may have stored the end of a turn that meshkit hasn't ended yet.
            events += (e for e in behind.get(event_id, ()) if not running or e.kind != "turn-end")
        return events

    def __getitem__(self, event_id: str) -> Event:
        if pieces := self._appended.pop(event_id, None):
            event = self._live[event_id]
            self._live[event_id] = replace(event, text="".join([event.text or "", *pieces]))
        return self._live.get(event_id) or self._settled[event_id]

    def __contains__(self, event_id: object) -> bool:
        return event_id in self._live or event_id in self._settled

    def __iter__(self) -> Iterator[Event]:
        return iter(self.events)

    def _anchor(self, ready: Ready) -> None:
        resumed = ready.observation_epoch == self._epoch and self.cursor is not None
        if not resumed or ready.cursor_ignored:
            # After a gap, what we hold may be stale, and the pages bring all of it again.
            for held in (self._live, self._ranks, self._appended, self._removed, self._settled):
                held.clear()
            self._epoch = ready.observation_epoch
            self.earlier = ready.events_before
        self.cursor = ready.cursor

    def _change(self, operation: Operation) -> None:
        if isinstance(operation, Upsert):
            event = operation.event
            born = birth(event)
            position = born.position if born else 0
            if event.id not in self._live or self._ranks[event.id][0] != position:
                self._ranks[event.id] = (position, next(self._arrivals))
            self._live[event.id] = event
            self._appended.pop(event.id, None)
            self._removed.discard(event.id)
        elif isinstance(operation, Append):
            if operation.event_id in self._live:
                self._appended.setdefault(operation.event_id, []).append(operation.text)
        else:
            for held in (self._live, self._ranks, self._appended, self._settled):
                held.pop(operation.event_id, None)
            self._removed.add(operation.event_id)
