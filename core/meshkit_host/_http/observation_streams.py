"""The two views as server-sent events. Every frame of every runtime passes through here."""

import msgspec
from cachetools import LRUCache

from meshkit import Unavailable
from meshkit.hosting import Batch, Epoch, Feed
from meshkit_host._base import errors
from meshkit_host._base.settings import MIB
from meshkit_host._base.sse_format import Chunks, escape_line_breaks, sse_event
from meshkit_host._running.hosted import CUT_OFF

MAX_LAG = 4 * MIB
_SHARED_BYTES = 32 * MIB
_SMALL_BATCH = 2048
"""So many bytes are quicker to encode for each reader than to keep."""
_RAW_EVENT = b"id: %b\nevent: mesh.raw_observation\ndata: %b\n\n"
_CONVENIENCE = "mesh.convenience_observation"
_encode = msgspec.json.Encoder().encode


class RawEncoder:
    """Encodes a batch once, however many read it."""

    def __init__(self) -> None:
        self._shared: LRUCache[tuple[str, int], bytes] = LRUCache(_SHARED_BYTES, getsizeof=len)

    def encode(self, feed: Feed, epoch: Epoch, batch: Batch) -> bytes:
        if batch.size <= _SMALL_BATCH:
            return escape_line_breaks(_one_by_one(feed, epoch, batch))
        key = (epoch.id, batch.first)
        if (events := self._shared.get(key)) is None:
            events = escape_line_breaks(_all_at_once(feed, epoch, batch))
            if len(events) < _SHARED_BYTES // 2:
                self._shared[key] = events
        return events


def _one_by_one(feed: Feed, epoch: Epoch, batch: Batch) -> bytes:
    frames = feed.raw_frames(epoch, batch)
    return b"".join([_RAW_EVENT % (frame.cursor.encode(), _encode(frame)) for frame in frames])


def _all_at_once(feed: Feed, epoch: Epoch, batch: Batch) -> bytes:
    """Frames of one batch differ only in position and text, so the rest is encoded once."""
    records = batch.records
    try:
        texts = list(map(_encode, map(bytes.decode, records)))  # type: ignore[arg-type]
    except (TypeError, UnicodeDecodeError):  # A position with no record, or one that isn't text.
        return _one_by_one(feed, epoch, batch)
    (blank,) = feed.raw_frames(epoch, Batch(0, batch.at, [b""], []))
    cursor = blank.cursor.encode()
    # The blank is at position 0, and its text is the only empty string in it.
    head, middle, rest = (_RAW_EVENT % (cursor, _encode(blank))).split(cursor)
    label, _, tail = rest.partition(b'""')
    positions = [b"%d" % position for position in range(batch.first, batch.last + 1)]
    pieces = [head + cursor[:-1], b"", middle + cursor[:-1], b"", label, b"", tail]
    pieces *= len(records)
    pieces[1::7] = pieces[3::7] = positions
    pieces[5::7] = texts
    return b"".join(pieces)


class FeedSubscriber:
    """One subscriber of a feed."""

    def __init__(self, feed: Feed, after: str | None) -> None:
        self._feed = feed
        self._after = after
        self._level: tuple[Epoch, int] | None = None
        """The epoch's volume when this reader last had all of it."""

    def behind(self) -> bool:
        """Return whether it has missed more than the limit, or waits for an epoch that is over."""
        if (epoch := self._feed.epoch) is None or epoch.ended:
            return True
        had = self._level[1] if self._level and self._level[0] is epoch else 0
        return epoch.volume - had > MAX_LAG

    async def raw(self, encoder: RawEncoder) -> Chunks:
        feed = self._feed
        async for epoch, batches in feed.observe_batches(after=self._after):
            if batches[-1].last == epoch.head:
                self._level = (epoch, epoch.volume)
            if events := b"".join([encoder.encode(feed, epoch, batch) for batch in batches]):
                yield events
        self._require_true_end()

    async def convenience(self, *, append: bool) -> Chunks:
        async for frame in self._feed.observe(after=self._after, append=append):
            if isinstance(frame, Unavailable):
                self._require_true_end()
                yield sse_event(_CONVENIENCE, frame)
                return
            epoch = self._feed.epoch
            if epoch and frame.cursor == epoch.cursor(epoch.head):
                self._level = (epoch, epoch.volume)
            yield sse_event(_CONVENIENCE, frame, frame.cursor)

    def _require_true_end(self) -> None:
        if self._feed.closed == CUT_OFF:
            raise errors.Lapsed


async def ended(reason: str | None = None) -> Chunks:
    """Yield the stream of a runtime that has ended. The raw view gives no reason."""
    if reason is not None:
        yield sse_event(_CONVENIENCE, Unavailable(reason))
