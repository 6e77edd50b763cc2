"""Making room on a full host. Nothing else ends an idle member, and every new session adds some."""

from collections.abc import Awaitable, Callable

import anyio

from meshkit.wire import Failure
from meshkit_host._base.errors import LimitReached
from meshkit_host._base.fibers import lane
from meshkit_host._rules.budgets.holding import AFFORDABLE
from meshkit_host._rules.messages.deliveries import STARTS_TURN, queued_for
from meshkit_host._rules.runtimes.control_lease import controller_of
from meshkit_host._rules.runtimes.lifecycle import member_of
from meshkit_host._running.supervisor import Supervisor
from meshkit_host._store.database import Database
from meshkit_host._store.tables.deliveries import deliveries
from meshkit_host._store.tables.runtimes import runtimes

_MADE_ROOM = Failure(
    code="MADE_ROOM",
    message="it was idle and the host was full; its next message resumes it",
    retryable=True,
)
_DUE = STARTS_TURN & AFFORDABLE
_RESTING = (
    runtimes.select()
    .filter_by(state="active", in_turn=False, extra=None)
    .where(runtimes.c.member_id.is_not(None))
    .order_by(runtimes.c.updated_at)
)


async def making_room(
    database: Database, supervisor: Supervisor, launch: Callable[[], Awaitable[object]]
) -> None:
    """Launch, stopping idle members for as long as the host is full.

    Raises `LimitReached` only if every runtime is at work, watched over or can't be resumed.
    """
    while True:
        try:
            await launch()
            return
        except LimitReached:
            if not await _stop_longest_idle(database, supervisor):
                raise


async def _stop_longest_idle(database: Database, supervisor: Supervisor) -> bool:
    with database.read() as tx:
        candidates = [
            hosted
            for row in tx.rows(_RESTING)
            if (hosted := supervisor.find(row.id))
            and "resume" in row.features
            and not controller_of(tx, row.id)
            and not tx.count(deliveries, queued_for(row.session_id, member_of(row)), _DUE)
        ]
    for hosted in candidates:
        with lane(hosted.id):
            with anyio.move_on_after(0) as busy:  # An idle one says so before any checkpoint.
                await hosted.sender.wait_until_idle()
            if not busy.cancelled_caught:
                await hosted.stop(_MADE_ROOM)
                return True
    return False
