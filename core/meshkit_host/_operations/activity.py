"""Showing members' turns in their session: running ones as they go, and ended ones on request.

All of it is read from the journal, so it costs no write, and nothing while nobody watches.
"""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass

import anyio
from anyio.abc import TaskGroup

from meshkit import Frame, LiveCursor, Operation, Patch, Unavailable, Upsert, parse_cursor
from meshkit.hosting import Epoch, Feed
from meshkit_host._base.fibers import join_lane
from meshkit_host._base.permissions import Caller
from meshkit_host._base.settings import MIB
from meshkit_host._base.sse_format import sse_event
from meshkit_host._host import Host
from meshkit_host._http.activity_shapes import ToolCalls, UiActivity
from meshkit_host._rules.access.deciding import ACCESS
from meshkit_host._rules.runtimes.activity import AnsweringRow, answering, turn_behind
from meshkit_host._rules.runtimes.lifecycle import member_of

_CALLS = ("tool-call", "tool-result")
_NO_CALLS = ToolCalls([], partial=False)
_MOST_EVENTS = 200
_GATHER_SECONDS = 0.05
"""The least time between two frames of one turn. What comes meanwhile goes in one patch."""
_POLL_SECONDS = 0.2


def tool_calls(host: Host, caller: Caller, session_id: str, message_id: str) -> ToolCalls:
    """Return the tool calls behind a member's answer, as far as the journal still has them."""
    with host.database.read() as tx:
        turn = turn_behind(tx, caller, session_id, message_id)
    if turn is None or turn.cursor is None:
        return _NO_CALLS
    start = _live(turn.cursor)
    if (end := host.journal.event(start.epoch, f"{turn.turn_id}:end")) is None:
        return _NO_CALLS
    newest = host.journal.events_before(start.epoch, end.born + 1, _MOST_EVENTS, MIB)
    own = [stored.event for stored in reversed(newest) if stored.born > start.position]
    return ToolCalls(
        events=[event for event in own if event.kind in _CALLS],
        partial=not any(event.kind == "turn-start" for event in own),
    )


@dataclass
class _Following:
    """Ends the wait for a turn's next frame. A write is never cut short, or the stream would be."""

    over: bool = False
    waiting: anyio.CancelScope | None = None

    def stop(self) -> None:
        self.over = True
        if self.waiting:
            self.waiting.cancel()


class Activity:
    """Sends one reader the running turns of a session that it may see."""

    def __init__(
        self, host: Host, caller: Caller, session_id: str, write: Callable[[bytes], Awaitable[None]]
    ) -> None:
        self._host = host
        self._caller = caller
        self._session_id = session_id
        self._write = write
        self._following: dict[str, _Following] = {}
        self._reviewing = anyio.Lock()

    async def run(self) -> None:
        async with anyio.create_task_group() as tasks:
            for topic in (self._session_id, ACCESS):
                tasks.start_soon(self._review_on, topic, tasks)

    async def _review_on(self, topic: str, tasks: TaskGroup) -> None:
        async for _ in self._host.database.notifier.changes(topic):
            async with self._reviewing:
                with self._host.database.read() as tx:
                    found = answering(tx, self._caller, self._session_id)
                for input_id in self._following.keys() - {row.input_id for row in found}:
                    self._following.pop(input_id).stop()
                for row in found:
                    if row.input_id not in self._following:
                        self._following[row.input_id] = following = _Following()
                        tasks.start_soon(self._follow, row, following)

    async def _follow(self, row: AnsweringRow, following: _Following) -> None:
        join_lane(row.id)
        here = self._host.runtimes.find(row.id)
        feed = await self._host.feeds.for_pages(row)
        async with anyio.create_task_group() as tasks:
            if feed.epoch:
                if not here:
                    tasks.start_soon(_poll, feed.epoch)
                await self._relay(row, feed, feed.epoch, following)
            tasks.cancel_scope.cancel()
        await self._send(row, Unavailable("the turn is over, or no longer yours to see"))

    async def _relay(
        self, row: AnsweringRow, feed: Feed, epoch: Epoch, following: _Following
    ) -> None:
        start = _live(row.turn_cursor)
        if start.epoch != epoch.id:
            return
        sieve = _Sieve()
        after = epoch.cursor(max(start.position, feed.window()))
        frames = feed.observe(after=after, append=True)
        while not following.over:
            frame = None
            with anyio.CancelScope() as following.waiting:
                frame = await anext(frames, None)
            if frame is None or following.over:
                return
            if shown := sieve.sift(frame):
                await self._send(row, shown)
            if isinstance(frame, Patch):
                await anyio.sleep(_GATHER_SECONDS)

    async def _send(self, row: AnsweringRow, frame: Frame) -> None:
        activity = UiActivity(
            input_id=row.input_id,
            mesh_session_id=row.id,
            project_member_id=member_of(row),
            started_at=row.turn_started_at,
            frame=frame,
        )
        await self._write(sse_event("activity", activity))


class _Sieve:
    """Keeps a turn's own answers and all its tool calls, and nothing that follows its end."""

    def __init__(self) -> None:
        self._shown: set[str] = set()
        self._ended = False

    def sift(self, frame: Frame) -> Frame | None:
        if self._ended or isinstance(frame, Unavailable):
            return None
        if not isinstance(frame, Patch):
            return frame
        kept = tuple(self._kept(frame))
        return Patch(frame.cursor, kept) if kept else None

    def _kept(self, patch: Patch) -> Iterable[Operation]:
        for operation in patch.operations:
            if not isinstance(operation, Upsert):
                if operation.event_id in self._shown:
                    yield operation
                continue
            event = operation.event
            if event.kind == "turn-end":
                self._ended = True
                return
            if event.kind in _CALLS or (event.kind == "assistant-message" and not event.parent_id):
                self._shown.add(event.id)
                yield operation


async def _poll(epoch: Epoch) -> None:
    """Follow an epoch that another host writes."""
    while True:
        await anyio.sleep(_POLL_SECONDS)
        epoch.catch_up()


def _live(cursor: str) -> LiveCursor:
    parsed = parse_cursor(cursor)
    assert isinstance(parsed, LiveCursor)
    return parsed
