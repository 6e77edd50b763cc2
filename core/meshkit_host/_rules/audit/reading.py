"""Reading the audit."""

from collections.abc import Callable, Iterator
from itertools import takewhile

import msgspec
import sqlalchemy as sa

from meshkit.wire import AuditEvidence, AuditPage, AuditRecord
from meshkit_host._base.errors import RecordNotFound, StateConflict
from meshkit_host._rules.audit.log import digest
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.audit import (
    AuditEvidenceRow,
    AuditRecordRow,
    audit_chains,
    audit_evidence,
    audit_records,
)

_PAGE = 20
_LATER = audit_records.alias()
IS_LATEST = ~sa.exists().where(
    _LATER.c.action_id == audit_records.c.action_id, _LATER.c.seq > audit_records.c.seq
)
"""Whether a record is its action's latest."""


def read_page(
    tx: Transaction,
    scope: str,
    *,
    limit: int,
    before: int | None = None,
    member_id: str | None = None,
    action_id: str | None = None,
    steps: bool = False,
) -> AuditPage:
    """Return the newest records. Without `steps`, each action shows as its latest alone."""
    wanted = {"scope": scope, "member_id": member_id, "action_id": action_id}
    query = audit_records.select().filter_by(**{k: v for k, v in wanted.items() if v is not None})
    if before is not None:
        query = query.where(audit_records.c.seq < before)
    if not steps:
        query = query.where(IS_LATEST)
    rows = tx.rows(query.order_by(audit_records.c.seq.desc()).limit(limit + 1))
    return AuditPage(
        records=[as_record(row) for row in reversed(rows[:limit])],
        next_before=rows[limit - 1].seq if len(rows) > limit else None,
    )


def newest_steps(
    tx: Transaction, scope: str, *, member_id: str | None = None
) -> Iterator[AuditRecord]:
    """Yield each action's latest record, newest first, for as far back as the caller reads."""
    before = None
    while True:
        page = read_page(tx, scope, limit=_PAGE, before=before, member_id=member_id)
        yield from reversed(page.records)
        if (before := page.next_before) is None:
            return


def refused_since(
    tx: Transaction, scope: str, member_id: str, is_start: Callable[[AuditRecord], bool]
) -> bool:
    """Return whether a member's call was refused after the newest action that `is_start`."""
    later = takewhile(lambda step: not is_start(step), newest_steps(tx, scope))
    return any(step.member_id == member_id and step.outcome == "refused" for step in later)


def has_chain(tx: Transaction, scope: str, prefix: str) -> bool:
    """Return whether a scope has an audit, which outlives its session or its project."""
    return scope.startswith(prefix) and bool(tx.count(audit_chains, audit_chains.c.scope == scope))


def latest_step(tx: Transaction, scope: str, action_id: str) -> AuditRecord | None:
    query = audit_records.select().filter_by(action_id=action_id)
    row = tx.find(query.order_by(audit_records.c.seq.desc()).limit(1))
    return as_record(row) if row and row.scope == scope else None


def get_evidence(tx: Transaction, scope: str, evidence_id: str) -> AuditEvidenceRow:
    """Return a piece of evidence. Its `member_id` says whose conversation it comes from."""
    if (row := tx.find(audit_evidence.select().filter_by(scope=scope, id=evidence_id))) is None:
        raise RecordNotFound("this audit has no such evidence; take an id from one of its records")
    return row


def as_evidence(row: AuditEvidenceRow) -> AuditEvidence:
    try:
        content = msgspec.json.decode(row.body)["content"]
    except (ValueError, TypeError, KeyError):
        raise _damaged(f"the evidence {row.id}") from None
    return AuditEvidence(id=row.id, sha256=digest(row.body), content=content)


def as_record(row: AuditRecordRow) -> AuditRecord:
    try:
        return AuditRecord.model_validate({**msgspec.json.decode(row.body), "hash": row.hash})
    except (ValueError, TypeError):
        raise _damaged(f"record {row.seq}") from None


def _damaged(what: str) -> StateConflict:
    return StateConflict(f"{what} is damaged; run `meshkit audit --verify`", code="AUDIT_DAMAGED")
