"""The three places that settled history comes from, each read as a chain of stretches."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeVar

from msgspec.structs import replace

from meshkit._adapting.adapter import Adapter
from meshkit._adapting.hooks import HistoryEntry, HistoryPage
from meshkit._base.errors import ConversationNotFound, HistoryError, InvalidCursor
from meshkit._journal.epoch import Epoch
from meshkit._journal.pages import events_before, records_before
from meshkit._journal.protocol import Journal
from meshkit._reading.private_history import without_links
from meshkit._runner.projection import Projection
from meshkit._schema.cursor import MAX_POSITION, LiveCursor, parse_cursor
from meshkit._schema.events import Event, Provenance, Source
from meshkit._schema.frames import RawRecord, Upsert, as_data
from meshkit._schema.parts import Unknown

if TYPE_CHECKING:
    from meshkit._schema.launch import Launch

View = Literal["events", "records"]
T = TypeVar("T")


@dataclass(frozen=True)
class Stretch:
    """Events or records by their identities, oldest first."""

    items: dict[str, Event] | dict[str, RawRecord]
    earlier: str | None
    coverage: Literal["exact", "settled"] = "settled"


def from_hook(
    adapter: Adapter, launch: Launch, conversation: str | Path, view: View, token: str, limit: int
) -> Stretch | None:
    """This blocks. None means that the hook leaves this conversation to the other sources."""
    wanted = {"conversation": conversation, "token": token, "limit": limit}
    with without_links(launch) as launch:
        page = adapter._call("history", HistoryPage, launch=launch, **wanted)
    if page is None:
        return None
    if isinstance(conversation, Path) and not token and _is_foreign(page):
        raise HistoryError(
            f"{conversation} holds no {adapter.name} conversation; name the provider that wrote it"
        )
    if view == "events":
        ref = conversation if isinstance(conversation, str) else None
        return Stretch(_project(page.entries, ref, str(launch.cwd)), page.earlier, page.coverage)
    records: dict[str, RawRecord] = {}
    for entry in page.entries:
        data, exact = as_data(entry.data)
        at = entry.at if isinstance(entry.at, str) else None
        key = str(entry.identity)
        while key in records:  # Some providers write one id twice.
            key += "'"
        if entry.data:
            records[key] = RawRecord(data, None, str(entry.identity), at, exact)
    return Stretch(records, page.earlier, page.coverage)


def _is_foreign(page: HistoryPage) -> bool:
    """Whether the adapter, having read to the start, knew none of what it would show."""
    kinds = {type(part) for entry in page.entries for part in entry.parts}
    return page.earlier is None and kinds == {Unknown}


def _project(entries: list[HistoryEntry], conversation: str | None, cwd: str) -> dict[str, Event]:
    projection = Projection(
        source=lambda index: Source(provider_identity=str(entries[index].identity)),
        conversation=conversation,
        cwd=cwd,
    )
    for projection.position, entry in enumerate(entries):
        projection.at = entry.at if isinstance(entry.at, str) else None
        for part in entry.parts:
            try:
                projection.add(part)
            except (TypeError, ValueError, RecursionError) as exc:
                projection.report(f"the adapter couldn't project this record: {exc}", entry.data)
    projection.close_streams(subagents=True)
    operations = (change.operation for change in projection.flush())
    return {op.event.id: op.event for op in operations if isinstance(op, Upsert)}


def from_replay(epoch: Epoch, view: View) -> Stretch:
    """The whole of what a provider replayed. Its journal is thrown away, so no cursor leaves."""

    def identity(cursor: str | None) -> str:
        return f"replay:{(cursor or '').rpartition(':')[2]}"

    if view == "records":
        raw = _whole(lambda position: records_before(epoch, position, 1000))
        records = {
            identity(r.cursor): RawRecord(r.data, None, identity(r.cursor), None, r.data_base64)
            for r in raw
        }
        return Stretch(records, None)
    events = {}
    for event in _whole(lambda position: events_before(epoch, position, 1000)):
        # An id made from a position would differ in the next replay, and holds nothing said.
        if not event.id.startswith(epoch.cursor(0)[:-1]):
            sources = (Source(None, identity(s.cursor)) for s in event.provenance.contract_events)
            events[event.id] = replace(event, at=None, provenance=Provenance(tuple(sources)))
    return Stretch(events, None)


def _whole(page_before: Callable[[int], tuple[list[T], int | None]]) -> list[T]:
    pages: list[list[T]] = []
    position: int | None = MAX_POSITION
    while position is not None:
        items, position = page_before(position)
        pages.append(items)
    return [item for page in reversed(pages) for item in page]


def from_journal(
    journal: Journal, provider: str, conversation: str, view: View, token: str, limit: int
) -> Stretch:
    epochs = journal.epochs(provider, conversation)
    if not epochs:
        raise ConversationNotFound(f"no {provider} conversation {conversation!r} was recorded here")
    start = parse_cursor(token) if token else LiveCursor(epochs[-1], MAX_POSITION)
    if not isinstance(start, LiveCursor) or start.epoch not in epochs:
        raise InvalidCursor("the cursor names no place in this history; start from the latest page")
    epoch = Epoch(journal, start.epoch)
    items: dict[str, Event] | dict[str, RawRecord]
    if view == "events":
        events, position = events_before(epoch, start.position, limit)
        # A crash leaves the text of an earlier epoch open for good.
        latest = start.epoch == epochs[-1]
        items = {e.id: replace(e, streaming=e.streaming and latest) for e in events}
    else:
        records, position = records_before(epoch, start.position, limit)
        items = {str(record.cursor): record for record in records}
    if position is not None:
        return Stretch(items, epoch.cursor(position), "exact")
    index = epochs.index(start.epoch)
    earlier = str(LiveCursor(epochs[index - 1], MAX_POSITION)) if index else None
    return Stretch(items, earlier, "exact")
