"""Which approval each tool call waits for. A call may be revised meanwhile, or ask again."""

from collections.abc import Awaitable, Callable, Iterable, Sequence

from meshkit._schema.approvals import Approval
from meshkit._schema.frames import Operation, Upsert


class OpenApprovals:
    def __init__(self, fetch: Callable[[], Awaitable[Sequence[Approval]]]) -> None:
        self._fetch = fetch
        self._open: dict[str, str] = {}
        self._given: dict[str, str | None] = {}

    def take(self, call: str) -> str | None:
        """The call's open approval, once: a reader that lags may meet it under earlier events."""
        if (approval := self._open.get(call)) in (None, self._given.get(call)):
            return None
        self._given[call] = approval
        return approval

    async def refresh(self, operations: Iterable[Operation]) -> None:
        """Call it before these are read. Safe to cancel."""
        if any(isinstance(op, Upsert) and op.event.approval == "pending" for op in operations):
            self._open = {approval.event_id: approval.id for approval in await self._fetch()}
