"""Paging backward through one epoch of the journal."""

from collections.abc import Iterator

from meshkit._journal.epoch import Epoch
from meshkit._schema.cursor import MAX_POSITION
from meshkit._schema.events import Event
from meshkit._schema.frames import RawRecord, as_data

PAGE_BYTES = 8 * 1024 * 1024


def events_before(epoch: Epoch, position: int, limit: int) -> tuple[list[Event], int | None]:
    """The events born before a position, oldest first, and where to go on if there are more."""
    journal = epoch.journal
    stored = journal.events_before(epoch.id, position, limit, PAGE_BYTES)
    if len(stored) > limit and stored[0].born != stored[-1].born:
        stored = [item for item in stored if item.born != stored[-1].born]
    events = [epoch.with_appends(item, epoch.head) for item in reversed(stored)]
    more = stored and journal.events_before(epoch.id, stored[-1].born, 1, 0)
    return events, stored[-1].born if more else None


def newest_first(epoch: Epoch) -> Iterator[Event]:
    position: int | None = MAX_POSITION
    while position is not None:
        events, position = events_before(epoch, position, 100)
        yield from reversed(events)


def records_before(epoch: Epoch, position: int, limit: int) -> tuple[list[RawRecord], int | None]:
    """Likewise for records."""
    records: list[RawRecord] = []
    size = 0
    while batches := epoch.journal.batches_before(epoch.id, position, 0):
        batch = batches[0]
        for at in range(min(batch.last, position - 1), batch.first - 1, -1):
            if (record := batch.records[at - batch.first]) is None:
                continue
            if len(records) >= limit or size > PAGE_BYTES:
                return records[::-1], at + 1
            data, exact = as_data(record)
            records.append(RawRecord(data, epoch.cursor(at), None, batch.at, exact))
            size += len(record)
        position = batch.first
    return records[::-1], None
