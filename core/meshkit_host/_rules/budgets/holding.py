"""The work that budgets stop. Its messages stay queued, and say why in `error_summary`."""

import sqlalchemy as sa

from meshkit_host._rules.audit.log import digest
from meshkit_host._rules.budgets.charging import SPENDER, Spender
from meshkit_host._rules.budgets.standing import is_stopped, reason_to_stop
from meshkit_host._rules.messages.deliveries import DUE, STARTS_TURN, move, queued_for
from meshkit_host._rules.messages.fanout import in_flight
from meshkit_host._rules.messages.posting import tell
from meshkit_host._rules.teams.sessions import PRESENT
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.deliveries import deliveries
from meshkit_host._store.tables.members import bindings, members
from meshkit_host._store.tables.runtimes import runtimes
from meshkit_host._store.tables.sessions import sessions

_UNPRICED = runtimes.c.unpriced.is_not(None) & (runtimes.c.state == "active")
_STOPPED = (
    sa.select(runtimes.c.id)
    .join(sessions)
    .where(runtimes.c.state.in_(("starting", "active")), is_stopped(*SPENDER, unpriced=_UNPRICED))
)
_ADDRESSEE = (members.c.project_id, deliveries.c.session_id, deliveries.c.member_id)
_UNTOLD = deliveries.c.error_summary.is_(None)
_NEWLY_HELD = (
    sa.select(*_ADDRESSEE)
    .distinct()
    .join_from(deliveries, members)
    .join(bindings, sa.tuple_(*bindings.primary_key) == sa.tuple_(*_ADDRESSEE[1:]))
    .outerjoin(runtimes, runtimes.c.id == bindings.c.runtime_id)
    .where(deliveries.c.state == "queued", STARTS_TURN, _UNTOLD)
    .where(sa.exists().where(sessions.c.id == deliveries.c.session_id, PRESENT))
    .where(is_stopped(*_ADDRESSEE, unpriced=_UNPRICED))
)
_PROJECT = sa.select(members.c.project_id).where(members.c.id == deliveries.c.member_id)
AFFORDABLE = ~is_stopped(_PROJECT.correlate(deliveries).scalar_subquery(), *_ADDRESSEE[1:])
"""The condition for deliveries that no spent budget holds up."""


def stopped_runtimes(tx: Transaction, host_id: str) -> set[str]:
    """Return the ids of a host's runtimes that a budget stops."""
    return set(tx.values(_STOPPED.where(runtimes.c.host_id == host_id)))


def newly_held(tx: Transaction) -> list[Spender]:
    """Return the members whose messages wait for a budget, and don't say so yet."""
    return [Spender(*row) for row in tx.all(_NEWLY_HELD)]


def announce_hold(tx: Transaction, member: Spender) -> None:
    """Mark a member's messages as waiting for a budget, and tell the session, once for each."""
    session_id, member_id = member.session_id, member.member_id
    assert member_id is not None
    current = sa.select(bindings.c.runtime_id).filter_by(session_id=session_id, member_id=member_id)
    unpriced = sa.select(runtimes.c.unpriced).where(runtimes.c.id.in_(current), _UNPRICED)
    if (why := reason_to_stop(member.budgets(tx), tx.execute(unpriced).scalar())) is None:
        return
    waiting = queued_for(session_id, member_id) & STARTS_TURN & _UNTOLD
    for held in move(tx, waiting, "queued", error_summary=why)[-1:]:
        # Others who wait with this message for the same reason share the notice.
        tell(
            tx,
            session_id,
            f"Work waits, since {why}. No message is lost: it goes on when the budget allows.",
            reply_to=None if held.private_message else held.message_id,
            cause=held.cause or held.message_id,
            key=f"budget:{held.message_id}:{digest(why)}",
        )


def put_back(tx: Transaction, runtime_id: str) -> bool:
    """Queue again the messages of a turn that a budget cut short. Returns whether it had any."""
    tx.notify(DUE)
    return bool(move(tx, in_flight(runtime_id), "queued"))
