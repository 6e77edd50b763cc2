"""Appending to a session's event log, and finding a place in it.

An event commits with what it reports.
"""

import re
from collections.abc import Mapping
from typing import Any

import sqlalchemy as sa

from meshkit.wire import id_pattern, new_id, now
from meshkit_host._base.errors import Invalid, StateConflict
from meshkit_host._store.database import Transaction
from meshkit_host._store.prepared import prepared
from meshkit_host._store.tables.events import SessionEventRow, session_events
from meshkit_host._store.tables.sessions import sessions

_COUNT = prepared(
    sessions.update()
    .filter_by(id=sa.bindparam("session_id"))
    .values(last_event_seq=sessions.c.last_event_seq + 1)
    .returning(sessions.c.last_event_seq)
)


def append_event(
    tx: Transaction, session_id: str, kind: str, payload: Mapping[str, Any] | None = None
) -> None:
    [seq] = tx.values(_COUNT, session_id=session_id)
    tx.insert(
        session_events,
        id=new_id("evt"),
        session_id=session_id,
        seq=seq,
        type=kind,
        payload=payload or {},
        at=now(),
    )
    tx.notify(session_id)


def latest_event(tx: Transaction, session_id: str) -> SessionEventRow:
    """Return a session's newest event. Every session has one, from its creation on."""
    events = session_events.select().filter_by(session_id=session_id)
    return tx.one(events.order_by(session_events.c.seq.desc()).limit(1))


def resume_point(tx: Transaction, session_id: str, cursor: str | None) -> SessionEventRow | None:
    """Return the event that a cursor names, or None if there is no cursor or it has expired."""
    if cursor is None or re.fullmatch(r"cur_[\w-]+", cursor):
        return None
    if not re.fullmatch(id_pattern("evt"), cursor):
        raise Invalid("the cursor is malformed; pass back an event's id", code="CURSOR_INVALID")
    event = tx.find(session_events.select().filter_by(id=cursor))
    if event is not None and event.session_id != session_id:
        raise StateConflict(
            "the cursor is another session's; leave it out", code="CURSOR_WRONG_SCOPE"
        )
    return event
