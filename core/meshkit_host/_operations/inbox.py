"""Everything on the host that waits for a person."""

from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa

from meshkit.wire import (
    ApprovalDetail,
    Inbox,
    InboxItem,
    UncertainAction,
    WaitingAccess,
    WaitingAction,
    WaitingApproval,
    WaitingBudget,
    WaitingDelivery,
    WaitingQuestion,
)
from meshkit_host._rules.access.holders import names_of
from meshkit_host._rules.access.requests import as_request
from meshkit_host._rules.audit.actions import UNKNOWN
from meshkit_host._rules.budgets.limits import as_statuses, find_budgets
from meshkit_host._rules.messages.deliveries import as_delivery
from meshkit_host._rules.messages.questions import as_clarification
from meshkit_host._rules.teams.bindings import BOUND
from meshkit_host._rules.teams.sessions import CLOSED_BECAUSE, PRESENT
from meshkit_host._rules.work.waiting import waiting_work
from meshkit_host._store.database import Transaction
from meshkit_host._store.schema import Query, R, Table
from meshkit_host._store.tables.approvals import approvals
from meshkit_host._store.tables.audit import open_actions
from meshkit_host._store.tables.deliveries import DeliveryRow, deliveries
from meshkit_host._store.tables.grants import AccessRequestRow, access_requests
from meshkit_host._store.tables.members import bindings, members
from meshkit_host._store.tables.messages import messages
from meshkit_host._store.tables.questions import ClarificationRow, clarifications
from meshkit_host._store.tables.runtimes import runtimes
from meshkit_host._store.tables.sessions import sessions

_MOST = 100
_WHOSE = sa.select(
    runtimes.c.id, sa.func.coalesce(members.c.display_name, runtimes.c.agent_name)
).outerjoin_from(runtimes, members, members.c.id == runtimes.c.member_id)


def inbox(tx: Transaction) -> Inbox:
    """Return what waits for a person: of each kind, the hundred that came first."""
    finders = (_approvals, _questions, _deliveries, _actions, _access_requests, _budgets)
    items = [item for find in finders for item in find(tx)]
    items += waiting_work(tx, _MOST)
    return Inbox(items=sorted(items, key=lambda item: item.since))


def _approvals(tx: Transaction) -> Iterator[InboxItem]:
    rows = tx.rows(_oldest(approvals))
    whose = _WHOSE.where(runtimes.c.id.in_({row.runtime_id for row in rows}))
    names = dict(tx.all(whose)) if rows else {}
    for row in rows:
        yield WaitingApproval(
            id=row.id,
            session_id=row.session_id,
            name=names[row.runtime_id],
            since=row.requested_at,
            mesh_session_id=row.runtime_id,
            approval=ApprovalDetail.model_validate(row.detail),
        )


def _questions(tx: Transaction) -> Iterator[InboxItem]:
    """Only those whose member could act on an answer. The others return when it can."""
    can_work = BOUND.where(
        bindings.c.session_id == clarifications.c.session_id,
        bindings.c.member_id == clarifications.c.member_id,
        CLOSED_BECAUSE.is_(None),
        bindings.c.lifecycle == "active",
    ).exists()
    rows = tx.rows(_oldest(clarifications, clarifications.c.status == "pending", can_work))
    names = names_of(tx, (row.member_id for row in rows))
    for row in rows:
        about = _about(row, names[row.member_id])
        yield WaitingQuestion(**about, clarification=as_clarification(row))


def _deliveries(tx: Transaction) -> Iterator[InboxItem]:
    if not (rows := tx.rows(_oldest(deliveries, deliveries.c.state == "uncertain"))):
        return
    names = names_of(tx, (row.member_id for row in rows))
    theirs = messages.c.id.in_({row.message_id for row in rows})
    texts = dict(tx.all(sa.select(*messages.c["id", "text"]).where(theirs)))
    for row in rows:
        about = _about(row, names[row.member_id])
        yield WaitingDelivery(**about, delivery=as_delivery(row), text=texts.get(row.message_id))


def _actions(tx: Transaction) -> Iterator[InboxItem]:
    for row in tx.rows(_oldest(open_actions, open_actions.c.outcome.in_(UNKNOWN))):
        action = UncertainAction.model_validate(row._asdict())
        name, since = action.record.actor.name or action.record.actor.id, action.record.at
        yield WaitingAction(
            id=row.id, session_id=row.session_id, name=name, since=since, action=action
        )


def _access_requests(tx: Transaction) -> Iterator[InboxItem]:
    rows = tx.rows(_oldest(access_requests, access_requests.c.state == "pending"))
    names = names_of(tx, (row.requester_id for row in rows))
    for row in rows:
        yield WaitingAccess(**_about(row, names[row.requester_id]), request=as_request(row))


def _budgets(tx: Transaction) -> Iterator[InboxItem]:
    found = sorted(find_budgets(tx, None, archived=False), key=lambda row: row.since)
    pairs = zip(found, as_statuses(tx, found), strict=True)
    for row, budget in [pair for pair in pairs if pair[1].state != "ok" or pair[1].unpriced][
        :_MOST
    ]:
        about = {"project_id": budget.project_id, "budget": budget}
        yield WaitingBudget.model_validate(row._asdict() | about)


def _oldest(table: Table[R], *waiting: sa.ColumnElement[bool]) -> Query[R]:
    present = sa.exists().where(sessions.c.id == table.c.session_id, PRESENT)
    return table.select().where(present, *waiting).order_by(table.c.seq).limit(_MOST)


def _about(row: ClarificationRow | DeliveryRow | AccessRequestRow, name: str) -> dict[str, Any]:
    return {"id": row.id, "session_id": row.session_id, "name": name, "since": row.created_at}
