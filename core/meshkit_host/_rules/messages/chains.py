"""Following a message through the turns that it starts, and those that their messages start."""

import anyio
import sqlalchemy as sa

from meshkit.wire import FanOut
from meshkit_host._base.errors import RecordNotFound
from meshkit_host._rules.messages.deliveries import as_delivery
from meshkit_host._rules.messages.pages import as_message
from meshkit_host._rules.teams.sessions import get_session
from meshkit_host._store.database import Database, Transaction
from meshkit_host._store.schema import given
from meshkit_host._store.tables.deliveries import deliveries
from meshkit_host._store.tables.messages import messages

_OPEN = ("queued", "delivered", "visible")
_PLACE = sa.select(messages.c.seq).filter_by(**given("session_id", "id"))
_OWN = deliveries.select().filter_by(**given("message_id"))
_CAUSED = deliveries.select().where(deliveries.c.cause.in_(sa.bindparam("causes")))
_REPLIES = messages.select().where(
    messages.c.cause.in_(sa.bindparam("causes")), messages.c.seq > sa.bindparam("seq")
)


def fan_out_of(tx: Transaction, session_id: str, message_id: str) -> FanOut:
    get_session(tx, session_id)
    if not (place := tx.first(_PLACE, session_id=session_id, id=message_id)):
        raise RecordNotFound("this session has no such message")
    found = reached = tx.rows(_OWN, message_id=message_id)
    batches = {message_id}
    while new := {row.batch for row in reached if row.starts_turn and row.batch} - batches:
        batches |= new
        caused = tx.rows(_CAUSED, causes=[*new])
        reached = [row for row in caused if row.starts_turn]
        found = found + reached
    # A turn that took the message from its inbox may have posted before that.
    replies = tx.rows(_REPLIES, causes=[*batches], seq=place[0])
    return FanOut(
        settled=not any(row.starts_turn and row.state in _OPEN for row in found),
        deliveries=[as_delivery(row) for _, row in sorted({r.seq: r for r in found}.items())],
        replies=[as_message(row) for row in sorted(replies, key=lambda row: row.seq)],
    )


async def await_fan_out(
    database: Database, session_id: str, message_id: str, seconds: float, seen: int | None
) -> FanOut:
    """Return a fan-out once it settles or has more than `seen` replies, or after `seconds`."""
    with anyio.move_on_after(seconds):
        async for _ in database.notifier.changes(session_id):
            with database.read() as tx:
                found = fan_out_of(tx, session_id, message_id)
            if found.settled or (seen is not None and len(found.replies) > seen):
                break
    return found
