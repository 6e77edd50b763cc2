"""Everything that can be observed of one runtime: both streams and both kinds of page."""

from __future__ import annotations

import copy
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from meshkit._adapting.adapter import Adapter
from meshkit._base.errors import ConversationNotFound, InvalidCursor
from meshkit._base.stream import Stream
from meshkit._base.tasks import Signal
from meshkit._journal.epoch import Epoch
from meshkit._journal.pages import events_before, records_before
from meshkit._journal.protocol import Batch, Journal
from meshkit._reading.history import MAX_PAGE, History, check_limit
from meshkit._reading.subscriptions import RawSubscription, Subscription
from meshkit._runner.provider_process import ProviderProcess
from meshkit._schema.cursor import LiveCursor, ProviderCursor, parse_cursor
from meshkit._schema.frames import (
    EventPage,
    Frame,
    RawFrame,
    RawPage,
    RawRecord,
    as_data,
    event_page,
)

if TYPE_CHECKING:
    from meshkit._schema.launch import Launch

WINDOW_POSITIONS = 2000
WINDOW_BYTES = 256 * 1024
_SEARCHED_PAGES = 200
_LATEST = str(ProviderCursor())
Page = TypeVar("Page", EventPage, RawPage)


class _Stored(NamedTuple):
    """What a feed knows of a runtime that has no process."""

    launch: Launch
    conversation: str | None
    established: bool


class Feed:
    """Both views of one runtime, as streams and as pages, over all its processes.

    A `Runtime` has one that keeps itself current. Make your own to read a runtime that has no
    process: give its `conversation`, and say whether that is `established` by a completed turn,
    so that a missing history is an error. Its streams then come from `of_epoch`.
    """

    def __init__(
        self,
        runtime_id: str,
        adapter: Adapter,
        launch: Launch,
        journal: Journal,
        *,
        conversation: str | None = None,
        established: bool = False,
    ) -> None:
        self.runtime_id = runtime_id
        self.adapter = adapter
        self.journal = journal
        self.epoch: Epoch | None = None
        """The epoch that streams read, and that live cursors page."""
        self.closed: str | None = None
        """Why there will be no more epochs."""
        self.changed = Signal()
        self._source: ProviderProcess | _Stored = _Stored(launch, conversation, established)
        self._histories: dict[str, History] = {}

    def follow(self, process: ProviderProcess) -> None:
        """Go on in the epoch of the runtime's next process, which signals through `changed`."""
        self._source, self.epoch = process, process.epoch
        self.changed.notify()

    def of_epoch(self, epoch_id: str, *, closed: str | None = None) -> Feed:
        """A feed of an epoch as the journal has it. With `closed`, its streams end for that reason.

        Without, it learns of what another process writes only through `Epoch.catch_up`.
        """
        feed = copy.copy(self)
        feed.epoch, feed.closed = Epoch(self.journal, epoch_id), closed
        if closed is not None:
            feed.epoch.end()
        return feed

    def close(self, reason: str) -> None:
        """End the streams once they have given everything. The first reason stands."""
        self.closed = self.closed or reason
        self.changed.notify()

    def observe(self, *, after: str | None = None, append: bool = False) -> Stream[Frame]:
        """The convenience view after a cursor. With `append`, growing text comes as appends."""
        subscription = Subscription(self, after=after, append=append)

        async def read() -> list[Frame] | None:
            frame = await subscription.read()
            return None if frame is None else [frame]

        return Stream(read)

    def observe_raw(self, *, after: str | None = None) -> Stream[RawFrame]:
        """The raw view after a cursor."""
        batches = self.observe_batches(after=after)

        async def read() -> list[RawFrame] | None:
            if (found := await anext(batches, None)) is None:
                return None
            return [frame for batch in found[1] for frame in self.raw_frames(found[0], batch)]

        return Stream(read)

    def observe_batches(self, *, after: str | None = None) -> Stream[tuple[Epoch, list[Batch]]]:
        """The raw view as it was committed, for a server that encodes it once for all readers."""
        subscription = RawSubscription(self, after=after)

        async def read() -> list[tuple[Epoch, list[Batch]]] | None:
            found = await subscription.read()
            return None if found is None else [found]

        return Stream(read)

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
        """A batch's records as frames of the raw view."""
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
        """Earlier events: the journal's for a cursor of the current epoch, or else history's."""
        if live := self._live(before, limit):
            epoch, position = live
            events, earlier = events_before(epoch, position, limit)
            cursor = epoch.cursor(max(0, min(position - 1, epoch.head)))
            return event_page(events, cursor, self._next(epoch, earlier))
        return await self._settled(lambda h: h.page(before=before, limit=limit), EventPage(()))

    async def raw_page(self, *, before: str | None = None, limit: int = 20) -> RawPage:
        """Earlier records, found as `page` finds events."""
        if live := self._live(before, limit):
            epoch, position = live
            records, earlier = records_before(epoch, position, limit)
            return RawPage(tuple(records), "exact", self._next(epoch, earlier))
        nothing = RawPage((), "settled")
        return await self._settled(lambda h: h.raw_page(before=before, limit=limit), nothing)

    async def records_behind(self, epoch_id: str, sources: Sequence[str]) -> RawPage:
        """The records that an event's provenance names, as far as they are kept, oldest first.

        Live cursors are looked up in `epoch_id`. A change that meshkit itself made has no record.
        """
        epoch = self.epoch or Epoch(self.journal, epoch_id)
        wanted, found = dict.fromkeys(sources), list[RawRecord]()
        for source in [*wanted]:
            with suppress(InvalidCursor):
                cursor = parse_cursor(source)
                if isinstance(cursor, LiveCursor) and cursor.epoch == epoch.id:
                    records, _ = records_before(epoch, cursor.position + 1, 1)
                    found += [record for record in records if record.cursor == source]
                    del wanted[source]
        if not wanted:
            return RawPage(tuple(found), "exact")
        before = None
        for _ in range(_SEARCHED_PAGES):
            page = await self.raw_page(before=before, limit=MAX_PAGE)
            found[:0] = [r for r in page.records if wanted.keys() & {r.provider_identity, r.cursor}]
            if len(found) >= len(set(sources)) or not (before := page.next_cursor):
                break
        return RawPage(tuple(found), "settled")

    def _live(self, before: str | None, limit: int) -> tuple[Epoch, int] | None:
        check_limit(limit)
        cursor = None if before is None else parse_cursor(before)
        if isinstance(cursor, LiveCursor) and self.epoch and cursor.epoch == self.epoch.id:
            return self.epoch, cursor.position
        return None

    def _next(self, epoch: Epoch, earlier: int | None) -> str | None:
        return self._settled_cursor() if earlier is None else epoch.cursor(earlier)

    def _settled_cursor(self) -> str | None:
        return _LATEST if self._source.conversation or self._source.launch.resume else None

    async def _settled(self, read: Callable[[History], Awaitable[Page]], nothing: Page) -> Page:
        source, launch = self._source, self._source.launch
        # Until its first turn, a fork's history is that of the conversation it copies.
        for ref in dict.fromkeys(filter(None, (source.conversation, launch.resume))):
            if ref not in self._histories:
                self._histories[ref] = History(self.adapter, launch, ref, self.journal)
            try:
                return await read(self._histories[ref])
            except ConversationNotFound:
                if source.established or ref == launch.resume:
                    raise
        return nothing
