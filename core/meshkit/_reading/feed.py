"""Everything that can be observed of one runtime: both streams and both kinds of page."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, TypeVar

from meshkit._adapting.adapter import Adapter
from meshkit._base.errors import ConversationNotFound
from meshkit._base.ids import new_id
from meshkit._journal.epoch import Epoch, Signal
from meshkit._journal.pages import events_before, records_before
from meshkit._journal.protocol import Batch, Journal
from meshkit._reading.history import History, check_limit
from meshkit._schema.cursor import LiveCursor, ProviderCursor, parse_cursor
from meshkit._schema.frames import EventPage, RawFrame, RawPage, as_data, event_page

if TYPE_CHECKING:
    from meshkit._schema.launch import Launch

WINDOW_POSITIONS = 2000
WINDOW_BYTES = 256 * 1024
_LATEST = str(ProviderCursor())
Page = TypeVar("Page", EventPage, RawPage)


class Feed:
    """It outlives a process: each new one gets `open_epoch`, until the feed is closed.

    Keep `conversation` and `established` current, since history is looked up by them.
    """

    def __init__(self, runtime_id: str, adapter: Adapter, launch: Launch, journal: Journal) -> None:
        self.runtime_id = runtime_id
        self.adapter = adapter
        self.launch = launch
        self.journal = journal
        self.epoch: Epoch | None = None
        self.closed: str | None = None
        """Why there will be no more epochs."""
        self.changed = Signal()
        self.conversation = None if launch.fork else launch.resume
        self.established = self.conversation is not None
        """Whether the provider must have stored the conversation. Most don't before a turn."""
        self._histories: dict[str, History] = {}

    def open_epoch(self) -> Epoch:
        self.epoch = Epoch(self.journal, new_id("oep"), self.changed)
        self.changed.notify()
        return self.epoch

    def close(self, reason: str) -> None:
        self.closed = reason
        self.changed.notify()

    def window(self) -> int:
        """The position after which a new subscriber starts: the last 2,000, or 256 KiB."""
        if (epoch := self.epoch) is None:
            return 0
        position, size = epoch.head, 0
        for batch in self.journal.batches_before(epoch.id, position + 1, 2 * WINDOW_BYTES):
            for record in reversed(batch.records):
                size += len(record or b"")
                if size > WINDOW_BYTES or epoch.head - position >= WINDOW_POSITIONS:
                    return position
                position -= 1
        return position

    def events_before(self, position: int) -> str | None:
        """Where to page from, for a subscriber that starts after a position."""
        if self.epoch is not None and position > 0:
            return self.epoch.cursor(position + 1)
        return self._settled_cursor()

    def raw_frames(self, epoch: Epoch, batch: Batch) -> list[RawFrame]:
        frames = []
        runtime, provider = self.runtime_id, self.adapter.name
        for position, record in enumerate(batch.records, batch.first):
            if record is not None:
                data, exact = as_data(record)
                cursor = epoch.cursor(position)
                frames.append(
                    RawFrame(
                        runtime, provider, "live", cursor, data, epoch.id, "stdout", batch.at, exact
                    )
                )
        return frames

    async def page(self, *, before: str | None = None, limit: int = 20) -> EventPage:
        """A current live cursor pages the journal; a stale one, or none, the latest history."""
        if live := self._live(before, limit):
            epoch, position = live
            events, earlier = events_before(epoch, position, limit)
            cursor = epoch.cursor(max(0, min(position - 1, epoch.head)))
            return event_page(events, cursor, self._next(epoch, earlier))
        return await self._settled(lambda h: h.page(before=before, limit=limit), EventPage(()))

    async def raw_page(self, *, before: str | None = None, limit: int = 20) -> RawPage:
        if live := self._live(before, limit):
            epoch, position = live
            records, earlier = records_before(epoch, position, limit)
            return RawPage(tuple(records), "exact", self._next(epoch, earlier))
        nothing = RawPage((), "settled")
        return await self._settled(lambda h: h.raw_page(before=before, limit=limit), nothing)

    def _live(self, before: str | None, limit: int) -> tuple[Epoch, int] | None:
        check_limit(limit)
        cursor = None if before is None else parse_cursor(before)
        if isinstance(cursor, LiveCursor) and self.epoch and cursor.epoch == self.epoch.id:
            return self.epoch, cursor.position
        return None

    def _next(self, epoch: Epoch, earlier: int | None) -> str | None:
        return self._settled_cursor() if earlier is None else epoch.cursor(earlier)

    def _settled_cursor(self) -> str | None:
        return _LATEST if self.conversation or self.launch.resume else None

    async def _settled(self, read: Callable[[History], Awaitable[Page]], nothing: Page) -> Page:
        # Until its first turn, a fork's history is that of the conversation it copies.
        for ref in dict.fromkeys(filter(None, (self.conversation, self.launch.resume))):
            if ref not in self._histories:
                self._histories[ref] = History(self.adapter, self.launch, ref, self.journal)
            try:
                return await read(self._histories[ref])
            except ConversationNotFound:
                if self.established or ref == self.launch.resume:
                    raise
        return nothing
