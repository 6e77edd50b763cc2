"""Settled history, paged backward by cursors that stay valid as the conversation grows."""

from __future__ import annotations

import functools
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import anyio.to_thread
import msgspec

from meshkit._adapting.adapter import Adapter
from meshkit._base.errors import (
    AdapterBroken,
    ConversationNotFound,
    InvalidCursor,
    InvalidOption,
    Unsupported,
)
from meshkit._journal.protocol import Journal
from meshkit._journal.sqlite import SqliteJournal
from meshkit._reading.kept_journals import kept_journal
from meshkit._reading.replay import can_replay, replay
from meshkit._reading.stretches import Stretch, View, from_hook, from_journal, from_replay
from meshkit._schema.cursor import ProviderCursor, parse_cursor
from meshkit._schema.events import Event
from meshkit._schema.frames import EventPage, RawPage, RawRecord, event_page

if TYPE_CHECKING:
    from meshkit._schema.launch import Launch

MAX_PAGE = 100
_WHOLE = 2000


def check_limit(limit: int) -> None:
    if not (isinstance(limit, int) and 1 <= limit <= MAX_PAGE):
        raise InvalidOption(f"limit must be from 1 to {MAX_PAGE}")


class History:
    """One conversation's settled history. Get one from `meshkit.open_history`."""

    MAX_PAGE = MAX_PAGE
    """The largest `limit` of a page."""

    def __init__(
        self,
        adapter: Adapter,
        launch: Launch,
        conversation: str | Path,
        journal: Journal | None = None,
    ) -> None:
        self._adapter = adapter
        self._launch = launch
        self._conversation = conversation
        self._journal = journal
        self._last: tuple[View, str, Stretch] | None = None

    async def page(self, *, before: str | None = None, limit: int = 20) -> EventPage:
        """The latest events, or those before the `next_cursor` of a later page."""
        check_limit(limit)
        events, next_cursor, _ = await self._slice("events", before, limit)
        return event_page(events, before or str(ProviderCursor()), next_cursor)

    async def raw_page(self, *, before: str | None = None, limit: int = 20) -> RawPage:
        check_limit(limit)
        records, next_cursor, stretch = await self._slice("records", before, limit)
        return RawPage(tuple(records), stretch.coverage, next_cursor)

    async def events(self) -> list[Event]:
        """Every event, oldest first."""
        return list({event.id: event for event in await self._whole("events")}.values())

    async def records(self) -> list[RawRecord]:
        """Every record, oldest first."""
        return await self._whole("records")

    async def _whole(self, view: View) -> list[Any]:
        stretches = [await self._read(view, "", _WHOLE)]
        seen = {""}
        while (token := self._step_back(stretches[-1], seen)) is not None:
            stretches.append(await self._read(view, token, _WHOLE))
        return [item for stretch in reversed(stretches) for item in stretch.items.values()]

    async def _slice(
        self, view: View, before: str | None, limit: int
    ) -> tuple[list[Any], str | None, Stretch]:
        # A cursor is a stretch's token and the item to stop before. The latest stretch moves on
        # as the provider writes, so that item may since have slid into an earlier one.
        token, anchor = _decode(before)
        if anchor is not None and self._last and self._last[:2] == (view, token):
            stretch = self._last[2]
        else:
            stretch = await self._read(view, token, limit)
        page: list[Any] = []
        seen = {token}
        while True:
            names = list(stretch.items)
            if anchor is None or anchor in stretch.items:
                stop = len(names) if anchor is None else names.index(anchor)
                start = max(0, stop - (limit - len(page)))
                page[:0] = [stretch.items[name] for name in names[start:stop]]
                anchor = None
                if start > 0:
                    self._last = (view, token, stretch)
                    return page, _encode(token, names[start]), stretch
            if (earlier := self._step_back(stretch, seen)) is None:
                break
            if len(page) == limit:
                return page, _encode(earlier, None), stretch
            token, stretch = earlier, await self._read(view, earlier, limit)
        if anchor is not None:
            raise InvalidCursor("the cursor names nothing in this history; start from its end")
        return page, None, stretch

    def _step_back(self, stretch: Stretch, seen: set[str]) -> str | None:
        if stretch.earlier is not None:
            if stretch.earlier in seen:
                raise AdapterBroken(f"the {self._adapter.name} adapter's history pages never end")
            seen.add(stretch.earlier)
        return stretch.earlier

    async def _read(self, view: View, token: str, limit: int) -> Stretch:
        adapter, launch, conversation = self._adapter, self._launch, self._conversation
        read = functools.partial(from_hook, adapter, launch, conversation, view, token, limit)
        if stretch := await anyio.to_thread.run_sync(read, abandon_on_cancel=True):
            return stretch
        if isinstance(conversation, Path):
            raise Unsupported(f"{adapter.name} doesn't support reading history from a file")
        sources: list[Callable[[], Awaitable[Stretch]]] = []
        if self._journal is not None or kept_journal(launch, conversation):
            sources.append(functools.partial(self._read_journal, conversation, view, token, limit))
        if can_replay(adapter, launch):
            # The provider's own record also has what was said outside meshkit.
            sources.insert(0, functools.partial(self._read_replay, conversation, view))
        for source in sources:
            try:
                return await source()
            except Unsupported:
                continue
        raise ConversationNotFound(
            f"{adapter.name} keeps no history, and meshkit has no conversation {conversation!r}"
        )

    async def _read_replay(self, conversation: str, view: View) -> Stretch:
        return from_replay(await replay(self._adapter, self._launch, conversation), view)

    async def _read_journal(self, conversation: str, view: View, token: str, limit: int) -> Stretch:
        journal = self._journal or SqliteJournal(kept_journal(self._launch, conversation))
        try:
            return from_journal(journal, self._adapter.name, conversation, view, token, limit)
        finally:
            if journal is not self._journal:
                journal.close()


def _encode(token: str, anchor: str | None) -> str:
    return str(ProviderCursor(msgspec.json.encode([token, anchor]).decode()))


def _decode(before: str | None) -> tuple[str, str | None]:
    cursor = ProviderCursor() if before is None else parse_cursor(before)
    if not isinstance(cursor, ProviderCursor) or not cursor.token:
        return "", None
    try:
        return msgspec.json.decode(cursor.token, type=tuple[str, str | None])
    except ValueError:
        raise InvalidCursor("the cursor didn't come from this history") from None
