"""One process's stretch of the journal: its only writer commits here, and readers wait here."""

from collections import deque

import anyio
from msgspec.structs import replace

from meshkit._base.errors import CursorExpired, MeshkitError
from meshkit._base.tasks import Signal
from meshkit._journal.protocol import Batch, Journal, StoredEvent
from meshkit._schema.cursor import live_prefix
from meshkit._schema.events import Event
from meshkit._schema.frames import Append

READ_BYTES = 1024 * 1024
_RECENT_BATCHES = 64
_LARGE_BATCH = 256 * 1024


class Epoch:
    """The part of a journal that one process wrote. Its positions count from 1 to `head`."""

    def __init__(self, journal: Journal, epoch_id: str, changed: Signal | None = None) -> None:
        self.id = epoch_id
        self.journal = journal
        self.changed = changed or Signal()
        self.head = journal.span(epoch_id)[1]
        self.ended = False
        self.failure: MeshkitError | None = None
        """Why the last events couldn't be committed."""
        self.volume = 0
        """Bytes committed, to measure a reader's lag by. A large record counts as a modest one."""
        self._prefix = live_prefix(epoch_id)
        self._recent: deque[tuple[Batch, int]] = deque()
        self._recent_size = 0

    def cursor(self, position: int) -> str:
        """The cursor that names a position."""
        return f"{self._prefix}{position}"

    @property
    def oldest(self) -> int:
        """The oldest position that is still kept."""
        return self.journal.span(self.id)[0]

    def commit(self, batch: Batch) -> None:
        """Append a batch to the journal, and wake the readers."""
        self.journal.append(self.id, batch)
        size = batch.size
        self.head = batch.last
        self.volume += min(size, _LARGE_BATCH)
        self._recent.append((batch, size))
        self._recent_size += size
        while self._recent_size > READ_BYTES or len(self._recent) > _RECENT_BATCHES:
            self._recent_size -= self._recent.popleft()[1]
        self.changed.notify()

    def catch_up(self) -> None:
        """Learn what another process has committed to this epoch, and wake the readers."""
        if (head := self.journal.span(self.id)[1]) > self.head:
            self.head = head
            self.changed.notify()

    def end(self) -> None:
        """Tell the readers that nothing more will come."""
        self.ended = True
        self._recent.clear()
        self.changed.notify()

    def read(self, after: int) -> list[Batch]:
        """About a megabyte of what follows a position. Raises `CursorExpired` if that is gone."""
        if after >= self.head:
            return []
        batches = []
        for batch, _ in reversed(self._recent):
            batches.append(batch)
            if batch.first <= after + 1:
                batches.reverse()
                break
        else:
            batches = self.journal.batches_after(self.id, after, READ_BYTES)
            if not batches or batches[0].first > after + 1:
                raise CursorExpired(
                    "these records have passed the retention limit; read the history"
                )
        batches[0] = batches[0].after(after)
        return batches

    async def wait_past(self, position: int) -> None:
        """Return when there is something after the position, or never will be."""
        if position < self.head or self.ended:
            await anyio.lowlevel.checkpoint()
        while position >= self.head and not self.ended:
            await self.changed.wait()

    def recall(self, event_id: str) -> Event | None:
        """The event with this id, as of its latest upsert."""
        stored = self.journal.event(self.id, event_id)
        return None if stored is None else stored.event

    def with_appends(self, stored: StoredEvent, through: int) -> Event:
        """An event as it stood at a position after its last upsert."""
        event, position = stored.event, stored.changed
        if not event.streaming:
            return event
        pieces = [event.text or ""]
        while position < through:
            batches = self.journal.batches_after(self.id, position, READ_BYTES)
            pieces += [
                change.operation.text
                for batch in batches
                for change in batch.changes
                if stored.changed < change.position <= through
                and isinstance(change.operation, Append)
                and change.operation.event_id == event.id
            ]
            position = batches[-1].last if batches else through
        return replace(event, text="".join(pieces))
