"""From an event's provenance to its records. A page leaves out the record that its cursor names."""

from collections.abc import Sequence
from contextlib import suppress

from meshkit import InvalidCursor, LiveCursor, RawPage, RawRecord, parse_cursor
from meshkit._journal.epoch import Epoch
from meshkit._journal.pages import records_before
from meshkit._reading.feed import Feed
from meshkit._reading.history import MAX_PAGE

_SEARCHED_PAGES = 200


async def records_behind(feed: Feed, epoch_id: str, sources: Sequence[str]) -> RawPage:
    """Those that are still kept, oldest first. A change that meshkit itself made has no record."""
    epoch = feed.epoch or Epoch(feed.journal, epoch_id)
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
        page = await feed.raw_page(before=before, limit=MAX_PAGE)
        found[:0] = [r for r in page.records if r.provider_identity in wanted or r.cursor in wanted]
        if len(found) >= len(set(sources)) or not (before := page.next_cursor):
            break
    return RawPage(tuple(found), "settled")
