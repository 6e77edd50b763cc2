"""Readers of a feed. Each is a cursor over the journal, so a slow one holds up nothing."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

import anyio

from meshkit._base.errors import CursorExpired, InvalidCursor
from meshkit._journal.epoch import Epoch
from meshkit._journal.protocol import Batch
from meshkit._reading.patcher import Patcher
from meshkit._schema.cursor import LiveCursor, parse_cursor
from meshkit._schema.frames import Frame, Patch, Ready, Unavailable

if TYPE_CHECKING:
    from meshkit._reading.feed import Feed

_PAUSE = 0.5
_GATHER = 0.05


def _resume_point(epoch: Epoch, after: str) -> int | None:
    with suppress(InvalidCursor):
        cursor = parse_cursor(after)
        if isinstance(cursor, LiveCursor) and cursor.epoch == epoch.id:
            return cursor.position if epoch.oldest - 1 <= cursor.position <= epoch.head else None
    return None


async def _next_epoch(feed: Feed, done: Epoch | None) -> Epoch | None:
    while feed.epoch is done:
        if feed.closed is not None:
            return None
        await feed.changed.wait()
    return feed.epoch


class RawSubscription:
    """The raw view after a cursor. One that can't be honoured starts at the oldest record kept."""

    def __init__(self, feed: Feed, *, after: str | None = None) -> None:
        self._feed = feed
        self._after = after
        self._epoch: Epoch | None = None
        self._position = 0

    async def read(self) -> tuple[Epoch, list[Batch]] | None:
        """The next batches, for `Feed.raw_frames`; None at the end. Safe to cancel.

        Raises `CursorExpired` for a reader that the retention limit has overtaken.
        """
        while True:
            if (epoch := self._epoch) is not None:
                await epoch.wait_past(self._position)
                if batches := epoch.read(self._position):
                    self._position = batches[-1].last
                    return epoch, batches
                if not epoch.ended:  # Another task that shares this reader came first.
                    continue
            if (epoch := await _next_epoch(self._feed, epoch)) is None:
                return None
            resumed = _resume_point(epoch, self._after or "")
            self._epoch, self._position = epoch, epoch.oldest - 1 if resumed is None else resumed


class Subscription:
    """The convenience view: `Ready`, then patches, and `Unavailable` at the end.

    With no cursor it starts at the opening window. With `append`, growing text comes as appends.
    """

    def __init__(self, feed: Feed, *, after: str | None = None, append: bool = False) -> None:
        self._feed = feed
        self._after = after
        self._append = append
        self._reading: tuple[Epoch, Patcher] | None = None
        self._position = self._sent = 0
        self._closed = False

    async def read(self) -> Frame | None:
        """The next frame; None after `Unavailable`. Safe to cancel."""
        if self._closed:
            return None
        done = None
        if self._reading is not None:
            done = self._reading[0]
            try:
                if patch := await self._next_patch(*self._reading):
                    return patch
            except CursorExpired:
                return self._anchor(done, None, ignored=True)
        if (epoch := await _next_epoch(self._feed, done)) is None:
            self._closed = True
            return Unavailable(self._feed.closed or "")
        if done is not None:
            return self._anchor(epoch, None)
        if self._after is None:
            return self._anchor(epoch, self._feed.window(), fresh=True)
        position = _resume_point(epoch, self._after)
        return self._anchor(epoch, position, ignored=position is None)

    def _anchor(
        self, epoch: Epoch, position: int | None, *, fresh: bool = False, ignored: bool = False
    ) -> Ready:
        start = epoch.oldest - 1 if position is None else position
        self._reading = (epoch, Patcher(epoch, append=self._append))
        self._position = self._sent = start
        # A fresh subscriber holds nothing yet, so if it drops now it must resume from the start.
        cursor = epoch.cursor(0 if fresh else start)
        return Ready(epoch.id, cursor, self._feed.events_before(start), ignored)

    async def _next_patch(self, epoch: Epoch, patcher: Patcher) -> Patch | None:
        while True:
            if patcher.wasteful and self._position == epoch.head:
                await anyio.sleep(_GATHER)
            if self._position > self._sent and patcher.withholding:
                with anyio.move_on_after(_PAUSE):
                    await epoch.wait_past(self._position)
            else:
                await epoch.wait_past(self._position)
            if batches := epoch.read(self._position):
                self._position = batches[-1].last
                operations = patcher.fold(batches)
            elif epoch.ended:
                return None
            else:
                operations = patcher.release()
            if operations:
                self._sent = self._position
                return Patch(epoch.cursor(self._position), tuple(operations))
