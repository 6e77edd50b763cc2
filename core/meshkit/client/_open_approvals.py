"""Which approval each tool call waits for. A call may be revised meanwhile, or ask again."""

from collections.abc import Awaitable, Callable, Iterable, Sequence

import anyio

from meshkit._runner.recorder import Approval
from meshkit._schema.frames import Operation, Upsert
from meshkit.client._http import Backoff

_LISTED_WITHIN = 2.0


class OpenApprovals:
    def __init__(self, fetch: Callable[[], Awaitable[Sequence[Approval]]]) -> None:
        self._fetch = fetch
        self._open: dict[str, str] = {}
        self._given: dict[str, str | None] = {}
        self._pending: set[str] = set()

    def take(self, call: str) -> str | None:
        """The call's open approval, once: a reader that lags may meet it under earlier events."""
        if (approval := self._open.get(call)) in (None, self._given.get(call)):
            return None
        self._given[call] = approval
        return approval

    async def refresh(self, operations: Iterable[Operation]) -> None:
        """Call it before these are read. Safe to cancel."""
        events = [op.event for op in operations if isinstance(op, Upsert) and op.event.approval]
        if not events:
            return
        latest = {event.id: event.approval for event in events}
        pending = {call for call, state in latest.items() if state == "pending"}
        still = self._pending - {event.id for event in events if event.approval != "pending"}
        backoff, deadline = Backoff(), anyio.current_time() + _LISTED_WITHIN
        while any(event.approval == "pending" for event in events):
            self._open = {approval.event_id: approval.id for approval in await self._fetch()}
            # A call's event is committed a moment before its approval is listed.
            if pending - still <= self._open.keys() or anyio.current_time() > deadline:
                break
            await backoff.pause()
        self._pending = still | pending
