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
from meshkit_host._rules.access.holders import name_of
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
from meshkit_host._store.tables.members import bindings
from meshkit_host._store.tables.messages import messages
from meshkit_host._store.tables.questions import ClarificationRow, clarifications
from meshkit_host._store.tables.runtimes import runtimes
from meshkit_host._store.tables.sessions import sessions

_MOST = 100


def inbox(tx: Transaction) -> Inbox:
    """Return what waits for a person: of each kind, the hundred that came first."""
    finders = (_approvals, _questions, _deliveries, _actions, _access_requests, _budgets)
    items = [item for find in finders for item in find(tx)]
    items += waiting_work(tx, _MOST)
    return Inbox(items=sorted(items, key=lambda item: item.since))


def _approvals(tx: Transaction) -> Iterator[InboxItem]:
    for row in tx.rows(_oldest(approvals)):
        whose = sa.select(*runtimes.c["member_id", "agent_name"]).filter_by(id=row.runtime_id)
        member_id, agent_name = tx.execute(whose).one()
        yield WaitingApproval(
            id=row.id,
            session_id=row.session_id,
            name=name_of(tx, member_id) if member_id else agent_name,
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
    for row in tx.rows(_oldest(clarifications, clarifications.c.status == "pending", can_work)):
        yield WaitingQuestion(**_about(tx, row, row.member_id), clarification=as_clarification(row))


def _deliveries(tx: Transaction) -> Iterator[InboxItem]:
    for row in tx.rows(_oldest(deliveries, deliveries.c.state == "uncertain")):
        text = tx.execute(sa.select(messages.c.text).filter_by(id=row.message_id)).scalar()
        yield WaitingDelivery(
            **_about(tx, row, row.member_id), delivery=as_delivery(row), text=text
        )


def _actions(tx: Transaction) -> Iterator[InboxItem]:
    for row in tx.rows(_oldest(open_actions, open_actions.c.outcome.in_(UNKNOWN))):
        action = UncertainAction.model_validate(row._asdict())
        name, since = action.record.actor.name or action.record.actor.id, action.record.at
        yield WaitingAction(
            id=row.id, session_id=row.session_id, name=name, since=since, action=action
        )


def _access_requests(tx: Transaction) -> Iterator[InboxItem]:
    for row in tx.rows(_oldest(access_requests, access_requests.c.state == "pending")):
        yield WaitingAccess(**_about(tx, row, row.requester_id), request=as_request(row))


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


def _about(
    tx: Transaction, row: ClarificationRow | DeliveryRow | AccessRequestRow, holder_id: str
) -> dict[str, Any]:
    name = name_of(tx, holder_id)
    return {"id": row.id, "session_id": row.session_id, "name": name, "since": row.created_at}
