"""Everything on the host that waits for a person."""

from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa

from meshkit.wire import (
    Inbox,
    InboxItem,
    UncertainAction,
    WaitingAccess,
    WaitingAction,
    WaitingApproval,
    WaitingDelivery,
    WaitingQuestion,
)
from meshkit_host._rules.access.requests import list_requests
from meshkit_host._rules.audit.actions import UNKNOWN
from meshkit_host._rules.messages.deliveries import as_delivery
from meshkit_host._rules.messages.questions import get_clarification
from meshkit_host._rules.work.waiting import waiting_work
from meshkit_host._store.database import Row, Transaction
from meshkit_host._store.tables.approvals import approvals
from meshkit_host._store.tables.audit import open_actions
from meshkit_host._store.tables.deliveries import deliveries
from meshkit_host._store.tables.members import members
from meshkit_host._store.tables.messages import messages
from meshkit_host._store.tables.questions import clarifications
from meshkit_host._store.tables.runtimes import runtimes
from meshkit_host._store.tables.sessions import sessions

_MOST = 100


def inbox(tx: Transaction) -> Inbox:
    finders = (_approvals, _questions, _deliveries, _actions, _access_requests)
    items = [item for find in finders for item in find(tx)]
    items += waiting_work(tx, _MOST)
    return Inbox(items=sorted(items, key=lambda item: item.since))


def _approvals(tx: Transaction) -> Iterator[InboxItem]:
    name = sa.func.coalesce(members.c.display_name, runtimes.c.agent_name)
    query = sa.select(approvals, name.label("name"), approvals.c.requested_at.label("since"))
    query = query.join(runtimes, runtimes.c.id == approvals.c.runtime_id)
    query = query.outerjoin(members, members.c.id == runtimes.c.member_id)
    for row in _oldest(tx, query, approvals):
        yield WaitingApproval(**_common(row), mesh_session_id=row.runtime_id, approval=row.detail)


def _questions(tx: Transaction) -> Iterator[InboxItem]:
    query = _with_member(clarifications).where(clarifications.c.status == "pending")
    for row in _oldest(tx, query, clarifications):
        asked = get_clarification(tx, row.session_id, row.id)
        yield WaitingQuestion(**_common(row), clarification=asked)


def _deliveries(tx: Transaction) -> Iterator[InboxItem]:
    query = _with_member(deliveries).where(deliveries.c.state == "uncertain")
    query = query.outerjoin(messages, messages.c.id == deliveries.c.message_id)
    for row in _oldest(tx, query.add_columns(messages.c.text), deliveries):
        yield WaitingDelivery(**_common(row), delivery=as_delivery(row), text=row.text)


def _actions(tx: Transaction) -> Iterator[InboxItem]:
    query = open_actions.select().where(open_actions.c.outcome.in_(UNKNOWN))
    for row in tx.all(_in_sessions(query, open_actions).limit(_MOST)):
        action = UncertainAction.model_validate(row._asdict())
        name, since = action.record.actor.name or action.record.actor.id, action.record.at
        yield WaitingAction(
            id=row.id, session_id=row.session_id, name=name, since=since, action=action
        )


def _access_requests(tx: Transaction) -> Iterator[InboxItem]:
    for one in list_requests(tx, None, state="pending", limit=_MOST):
        member = tx.first(members.select().filter_by(id=one.requester_id))
        name = member.display_name if member else one.requester_id
        yield WaitingAccess(
            id=one.id, session_id=one.session_id, name=name, since=one.created_at, request=one
        )


def _with_member(table: sa.Table) -> sa.Select[Any]:
    added = (members.c.display_name.label("name"), table.c.created_at.label("since"))
    return sa.select(table, *added).join(members, members.c.id == table.c.member_id)


def _oldest(tx: Transaction, query: sa.Select[Any], table: sa.Table) -> list[Row]:
    return tx.all(_in_sessions(query, table).order_by("since").limit(_MOST))


def _in_sessions(query: sa.Select[Any], table: sa.Table) -> sa.Select[Any]:
    present = sa.and_(sessions.c.id == table.c.session_id, sessions.c.deleted_at.is_(None))
    return query.join(sessions, present)


def _common(row: Row) -> dict[str, Any]:
    return {"id": row.id, "session_id": row.session_id, "name": row.name, "since": row.since}
