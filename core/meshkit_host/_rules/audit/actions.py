"""A tool call from its start to its outcome. One that gets no result stays open, as uncertain."""

from collections.abc import Collection, Mapping
from typing import Any

import sqlalchemy as sa

from meshkit.wire import ActionOutcome, AuditEntry, AuditRecord, UncertainAction, now
from meshkit_host._base.errors import StateConflict
from meshkit_host._rules.audit.log import append
from meshkit_host._store.database import Transaction
from meshkit_host._store.prepared import prepared
from meshkit_host._store.schema import given
from meshkit_host._store.tables.audit import open_actions

UNDER_WAY = ("started", "waiting")
UNKNOWN = ("uncertain", "escalated")
_OPEN = prepared(open_actions.select().filter_by(**given("session_id", "id")))
_CLOSE = prepared(open_actions.delete().filter_by(**given("id")))
_IN_SESSION = open_actions.select().filter_by(**given("session_id"))
_BLOCKING = prepared(_IN_SESSION.where(open_actions.c.blocking))
_UNKNOWN = _IN_SESSION.where(open_actions.c.outcome.in_(UNKNOWN))


def uncertain_actions(
    tx: Transaction,
    session_id: str,
    *,
    member_id: str | None = None,
    task_ids: Collection[str] | None = None,
    blocking_only: bool = True,
) -> list[UncertainAction]:
    """List a session's uncertain actions, oldest first, or only a member's and some tasks'."""
    rows = tx.rows(_BLOCKING if blocking_only else _UNKNOWN, session_id=session_id)
    if member_id or task_ids is not None:
        rows = [r for r in rows if r.member_id == member_id or r.task_id in (task_ids or ())]
    found = (UncertainAction.model_validate(row._asdict()) for row in rows)
    return sorted(found, key=lambda action: action.record.seq)


def require_certain(
    tx: Transaction,
    session_id: str,
    *,
    member_id: str | None = None,
    task_ids: Collection[str] | None = None,
) -> None:
    """Raise while an uncertain action of the member, or under one of the tasks, blocks work."""
    if found := uncertain_actions(tx, session_id, member_id=member_id, task_ids=task_ids):
        raise StateConflict(
            f"the action {found[0].id} got no result, so its effect is uncertain; check what it "
            "did without repeating it, then resolve it with that evidence, or escalate it",
            code="ACTION_UNCERTAIN",
            details={"actionId": found[0].id},
        )


def under_way(tx: Transaction, runtime_id: str) -> list[AuditRecord]:
    """List the runtime's tool calls that run, or wait for a person."""
    query = sa.select(open_actions.c.record).filter_by(runtime_id=runtime_id)
    rows = tx.values(query.where(open_actions.c.outcome.in_(UNDER_WAY)))
    return sorted(map(AuditRecord.model_validate, rows), key=lambda step: step.seq)


def find_open(tx: Transaction, session_id: str, action_id: str) -> AuditRecord | None:
    row = tx.find(_OPEN, session_id=session_id, id=action_id)
    return AuditRecord.model_validate(row.record) if row else None


def blocks(step: AuditEntry) -> bool:
    """Return whether an action blocks work.

    A member can't lift a block by escalating: that only puts it before a person.
    """
    by_member = step.settled_by is not None and step.settled_by.kind == "member"
    return step.outcome == "uncertain" or (step.outcome == "escalated" and by_member)


def advance(
    tx: Transaction,
    action: AuditRecord | Mapping[str, Any],
    outcome: ActionOutcome,
    *,
    evidence: object = None,
    **changes: object,
) -> AuditRecord:
    """Append an action's next step. `action` is its latest record, or the fields of its first."""
    fields = {**dict(action), "reason": None, **changes, "outcome": outcome}
    if outcome == "started":
        fields["started_at"] = now()
    elif outcome != "waiting":
        fields["ended_at"] = fields.get("ended_at") or now()
    step = append(tx, fields["scope"], fields, evidence)
    if isinstance(action, AuditRecord):
        tx.change(_CLOSE, id=step.action_id)
    if outcome in UNDER_WAY or outcome in UNKNOWN:
        tx.insert(
            open_actions,
            id=step.action_id,
            session_id=step.scope,
            member_id=step.member_id,
            runtime_id=step.mesh_session_id,
            task_id=step.task_id,
            outcome=outcome,
            blocking=blocks(step),
            record=step.model_dump(mode="json"),
        )
    if outcome in UNKNOWN or outcome == "resolved":
        tx.notify(step.scope)
    return step


def give_up_on(tx: Transaction, runtime_id: str, reason: str) -> None:
    """Close a runtime's open actions, for which no result will come.

    What never started, or only reads, can't have changed anything.
    """
    for action in under_way(tx, runtime_id):
        unknown = action.outcome == "started" and action.writes
        advance(tx, action, "uncertain" if unknown else "cancelled", reason=reason)
