"""Following a session's events. Each is read and encoded once, however many streams carry it."""

from collections.abc import Callable
from typing import NamedTuple
from weakref import WeakValueDictionary

import anyio
import anyio.lowlevel
import sqlalchemy as sa

from meshkit.wire import PendingApproval
from meshkit_host._base.permissions import Caller, Permission
from meshkit_host._base.settings import MIB
from meshkit_host._base.sse_format import Chunks
from meshkit_host._rules.runtimes.approval_visibility import may_see, withheld
from meshkit_host._rules.teams.sessions import PRESENT
from meshkit_host._store.database import Database, Transaction
from meshkit_host._store.schema import given
from meshkit_host._store.tables.events import SessionEventRow, session_events
from meshkit_host._store.tables.sessions import sessions

Render = Callable[[Transaction, SessionEventRow, PendingApproval | None], bytes]
"""Encodes an event. One that asks for an approval comes with that, as the reader may see it."""

_BATCH = 100
_LATER = (
    session_events.select()
    .filter_by(**given("session_id"))
    .where(session_events.c.seq > sa.bindparam("after"))
    .order_by(session_events.c.seq)
    .limit(_BATCH)
)


class _Encoded(NamedTuple):
    seq: int
    frame: bytes
    runtime_id: str | None = None
    """Of an approval. Those who may not see into that runtime get `withheld` instead."""
    withheld: bytes = b""
    is_last: bool = False


class SessionFeeds:
    """Keeps a feed for as long as a stream follows it."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self._feeds: WeakValueDictionary[tuple[str, Render], _Feed] = WeakValueDictionary()

    async def follow(
        self, caller: Caller, after: SessionEventRow, render: Render, opening: bytes
    ) -> Chunks:
        """Yield `opening`, then each later event, until the session is deleted."""
        yield opening
        key, seq = (after.session_id, render), after.seq
        if (feed := self._feeds.get(key)) is None or feed.has_ended:
            feed = self._feeds[key] = _Feed(self.database, *key)
        async for _ in self.database.notifier.changes(after.session_id):
            while events := await feed.after(seq):
                if chunk := b"".join(self._shown(caller, event) for event in events):
                    yield chunk
                if events[-1].is_last:
                    return
                seq = events[-1].seq
                if len(events) >= _BATCH:
                    await anyio.lowlevel.checkpoint()

    def _shown(self, caller: Caller, event: _Encoded) -> bytes:
        if event.runtime_id is None or Permission.OBSERVE in caller.permissions:
            return event.frame
        with self.database.read() as tx:
            return event.frame if may_see(tx, caller, event.runtime_id) else event.withheld


class _Feed:
    """A session's latest events in one encoding. A reader who is further behind reads alone."""

    def __init__(self, database: Database, session_id: str, render: Render) -> None:
        self._database = database
        self._session_id = session_id
        self._render = render
        self._changes = database.notifier.changes(session_id)
        self._reading = anyio.Lock(fast_acquire=True)
        self._kept: list[_Encoded] = []
        self._start = self._end = -1
        """It has every event after the first of these numbers, through the second."""
        self._whole_at: int | None = None
        """The version of the session's topic at which it had all that there is."""

    @property
    def has_ended(self) -> bool:
        return bool(self._kept) and self._kept[-1].is_last

    async def after(self, seq: int) -> list[_Encoded]:
        """Return the next events, or none if there are no more for now."""
        async with self._reading:
            if seq > self._end:
                self._kept, self._start, self._end, self._whole_at = [], seq, seq, None
            if seq == self._end and self._whole_at != self._changes.version:
                self._extend()
            if seq >= self._start:
                return [event for event in self._kept if event.seq > seq]
        return self._read(seq)

    def _extend(self) -> None:
        version = self._changes.version
        new = self._read(self._end)
        self._whole_at = version if len(new) < _BATCH else None
        size = sum(len(event.frame) for event in self._kept)
        while size > MIB or len(self._kept) > _BATCH:
            oldest = self._kept.pop(0)
            self._start, size = oldest.seq, size - len(oldest.frame)
        self._kept += new
        self._end = new[-1].seq if new else self._end

    def _read(self, after: int) -> list[_Encoded]:
        with self._database.read() as tx:
            rows = tx.rows(_LATER, session_id=self._session_id, after=after)
            events = [self._encode(tx, row) for row in rows]
            deleted = any(row.type == "session.deleted" for row in rows)
            if deleted and not tx.count(sessions, sessions.c.id == self._session_id, PRESENT):
                events[-1] = events[-1]._replace(is_last=True)
        return events

    def _encode(self, tx: Transaction, row: SessionEventRow) -> _Encoded:
        if row.type != "mesh.approval_requested":
            return _Encoded(row.seq, self._render(tx, row, None))
        asked = PendingApproval.model_validate(row.payload)
        whole, cut = self._render(tx, row, asked), self._render(tx, row, withheld(asked))
        return _Encoded(row.seq, whole, asked.mesh_session_id, cut)
