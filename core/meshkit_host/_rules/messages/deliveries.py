"""A delivery's life. It leaves `queued` in the commit that makes its input `sent`, so whatever is
still queued after a crash has reached no provider.

queued → delivered → visible → consumed
   │         ├──────────┼────→ uncertain   the host died, and no word of the turn's end was kept
   └─────────┴──────────┴────→ failed      the launch or the turn did, or the member left

Only an operator takes one out of `uncertain` or `failed`. One whose turn a budget cuts short is
queued again with its `turn`, so that the next prompt can say so.
"""

from typing import Any

import sqlalchemy as sa

from meshkit.wire import Delivery, DeliveryList, DeliveryResolution, DeliveryState, now
from meshkit_host._base.errors import Invalid, RecordNotFound, StateConflict
from meshkit_host._rules.audit.actions import require_certain
from meshkit_host._rules.audit.log import record
from meshkit_host._rules.teams.bindings import get_working
from meshkit_host._rules.teams.sessions import get_session
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.deliveries import DeliveryRow, deliveries
from meshkit_host._store.tables.members import bindings
from meshkit_host._store.tables.runtimes import RuntimeRow

DUE = "deliveries"
"""The topic on which the dispatcher hears that a turn may be due."""
STARTS_TURN = deliveries.c.starts_turn == sa.true()
IN_FLIGHT = deliveries.c.state.in_(("delivered", "visible"))


def queued_for(session_id: str, member_id: str) -> sa.ColumnElement[bool]:
    column = deliveries.c
    return sa.and_(
        column.member_id == member_id, column.session_id == session_id, column.state == "queued"
    )


def move(
    tx: Transaction, which: sa.ColumnElement[bool], state: DeliveryState, **values: Any
) -> list[DeliveryRow]:
    """Put deliveries in another state, and return them, oldest first."""
    if state == "consumed":
        values["guidance"] = None
    if state in ("delivered", "visible", "consumed"):
        values["error_summary"] = None  # It may have said why the delivery waited.
    update = deliveries.update().where(which).values(state=state, updated_at=now(), **values)
    moved = sorted(tx.rows(deliveries.returning(update)), key=lambda row: row.seq)
    if moved:
        tx.notify(moved[0].session_id)
    return moved


def pass_over(
    tx: Transaction, which: sa.ColumnElement[bool], state: DeliveryState, why: str
) -> int:
    """Close deliveries that no turn will take, and count them. There may be very many."""
    closed = {"state": state, "error_summary": why, "guidance": None, "updated_at": now()}
    return tx.execute(deliveries.update().where(which).values(closed)).rowcount


def drop_queued(tx: Transaction, session_id: str, member_id: str, why: str) -> None:
    pass_over(tx, queued_for(session_id, member_id), "failed", why)


def hold_back(tx: Transaction, runtime_row: RuntimeRow) -> None:
    """Keep what waits for a member from launching it again, once somebody has stopped it."""
    if runtime_row.member_id and tx.count(bindings, bindings.c.runtime_id == runtime_row.id):
        waiting = queued_for(runtime_row.session_id, runtime_row.member_id) & STARTS_TURN
        move(tx, waiting, "queued", starts_turn=False, guidance=None)


def get_delivery(tx: Transaction, session_id: str, delivery_id: str) -> Delivery:
    get_session(tx, session_id)
    row = tx.find(deliveries.select().filter_by(id=delivery_id, session_id=session_id))
    if row is None:
        raise RecordNotFound(
            "this session has no such delivery; check the id and transcriptTargetId"
        )
    return as_delivery(row)


def list_deliveries(
    tx: Transaction, session_id: str, *, state: str | None, limit: int, before: str | None
) -> DeliveryList:
    get_session(tx, session_id)
    query = deliveries.select().filter_by(session_id=session_id).order_by(deliveries.c.seq.desc())
    if state:
        query = query.filter_by(state=state)
    if before:
        anchor = sa.select(deliveries.c.seq).filter_by(id=before, session_id=session_id)
        if (seq := tx.execute(anchor).scalar()) is None:
            raise Invalid("this session has no such delivery", code="CURSOR_INVALID")
        query = query.where(deliveries.c.seq < seq)
    rows = tx.rows(query.limit(limit + 1))
    return DeliveryList(
        deliveries=[as_delivery(row) for row in reversed(rows[:limit])],
        next_cursor=rows[limit - 1].id if len(rows) > limit else None,
    )


def resolve(
    tx: Transaction, session_id: str, delivery_id: str, resolution: DeliveryResolution
) -> Delivery:
    """Settle a delivery that is uncertain or has failed, on an operator's word."""
    get_session(tx, session_id, lock=True)
    delivery, this = get_delivery(tx, session_id, delivery_id), deliveries.c.id == delivery_id
    if delivery.state not in ("uncertain", "failed"):
        raise StateConflict(f"this delivery is {delivery.state}, so there is nothing to resolve")
    member_id, facts = delivery.member_instance_id, {"resolution": resolution}
    record(tx, session_id, "delivery.resolve", delivery_id, member_id=member_id, details=facts)
    if resolution == "retry":
        get_working(tx, session_id, member_id)
        # The gate would refuse the turn's commands, and the retry would be spent on that.
        require_certain(tx, session_id, member_id=member_id)
        cleared = dict.fromkeys(("batch", "runtime_id", "turn", "error_summary"))
        move(tx, this, "queued", starts_turn=True, **cleared)
        tx.notify(DUE)
    elif resolution == "done":
        move(tx, this, "consumed")
    else:
        move(tx, this, "failed", error_summary="an operator dropped it", guidance=None)
    return get_delivery(tx, session_id, delivery_id)


def as_delivery(row: DeliveryRow) -> Delivery:
    renamed = {
        "member_instance_id": row.member_id,
        "mesh_session_id": row.runtime_id,
        "trigger_message_id": row.message_id,
        "trigger_message_seq": row.message_seq,
        "turn": row.turn or {},
    }
    return Delivery.model_validate(row._asdict() | renamed)
