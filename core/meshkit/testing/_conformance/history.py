"""Reads the conversation's history back, whole and in small pages."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from meshkit._base.errors import MeshkitError
from meshkit._journal.epoch import Epoch
from meshkit._reading.history import History
from meshkit._reading.replay import replay
from meshkit._reading.stretches import Stretch, View, from_replay
from meshkit._runner.provider_process import ProviderProcess
from meshkit._schema.events import Event
from meshkit._schema.frames import RawRecord
from meshkit.testing._conformance.run import Clock

PAGE_SIZES = (1, 3, 100)


@dataclass
class Stored:
    events: list[Event] = field(default_factory=list)
    again: list[Event] = field(default_factory=list)
    records: list[RawRecord] = field(default_factory=list)
    paged_events: dict[int, list[Event]] = field(default_factory=dict)
    paged_records: dict[int, list[RawRecord]] = field(default_factory=dict)
    error: MeshkitError | None = None
    paging_error: MeshkitError | None = None


class _ReplayedOnce(History):
    """Each replay starts the program, so one has to serve every read."""

    _replayed: Epoch | None = None

    async def _read_replay(self, conversation: str, view: View) -> Stretch:
        self._replayed = self._replayed or await replay(self._adapter, self._launch, conversation)
        return from_replay(self._replayed, view)


async def read_stored(runtime: ProviderProcess, clock: Clock) -> Stored:
    conversation = runtime.conversation or ""
    history = _ReplayedOnce(runtime.adapter, runtime.launch, conversation, runtime.epoch.journal)
    stored = Stored()

    async def read_whole() -> None:
        stored.events = await history.events()
        stored.again = await history.events()
        stored.records = await history.records()

    async def read_pages() -> None:
        for size in PAGE_SIZES:
            stored.paged_events[size] = await _page(history.page, "events", size, stored.events)
            stored.paged_records[size] = await _page(
                history.raw_page, "records", size, stored.records
            )

    try:
        await clock.within(read_whole, 2 * clock.patience)
    except MeshkitError as exc:
        stored.error = exc
        return stored
    try:
        await clock.within(read_pages)
    except MeshkitError as exc:
        stored.paging_error = exc
    return stored


async def _page(
    read: Callable[..., Awaitable[Any]], items: str, size: int, whole: list[Any]
) -> list[Any]:
    """Gives up on pages that are still coming long after the whole should have been seen."""
    found: list[Any] = []
    cursor = None
    for _ in range(2 * len(whole) + 10):
        page = await read(before=cursor, limit=size)
        found[:0] = getattr(page, items)
        if (cursor := page.next_cursor) is None:
            return found
    raise MeshkitError(f"pages of {size} never came to an end")
