"""A tool call from its start to its outcome. One that gets no result stays open, as uncertain."""

from collections.abc import Collection, Mapping
from typing import Any

import sqlalchemy as sa

from meshkit.wire import ActionOutcome, AuditEntry, AuditRecord, UncertainAction, now
from meshkit_host._base.errors import StateConflict
from meshkit_host._rules.audit.log import append
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.audit import open_actions

UNDER_WAY = ("started", "waiting")
UNKNOWN = ("uncertain", "escalated")


def uncertain_actions(
    tx: Transaction,
    session_id: str,
    *,
    member_id: str | None = None,
    task_ids: Collection[str] | None = None,
    blocking_only: bool = True,
) -> list[UncertainAction]:
    """List a session's uncertain actions, oldest first, or only a member's and some tasks'."""
    whose = [open_actions.c.member_id == member_id] if member_id else []
    whose += [] if task_ids is None else [open_actions.c.task_id.in_(task_ids)]
    state = open_actions.c.blocking if blocking_only else open_actions.c.outcome.in_(UNKNOWN)
    query = open_actions.select().filter_by(session_id=session_id).where(state)
    rows = tx.rows(query.where(sa.or_(*whose)) if whose else query)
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
    query = open_actions.select().filter_by(session_id=session_id, id=action_id)
    row = tx.find(query.with_for_update())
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
    tx.execute(open_actions.delete().filter_by(id=step.action_id))
    if outcome in UNDER_WAY or outcome in UNKNOWN:
        tx.execute(
            open_actions.insert().values(
                id=step.action_id,
                session_id=step.scope,
                member_id=step.member_id,
                runtime_id=step.mesh_session_id,
                task_id=step.task_id,
                outcome=outcome,
                blocking=blocks(step),
                record=step.model_dump(mode="json"),
            )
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
