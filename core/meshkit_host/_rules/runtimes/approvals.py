"""Approvals as they open and close. The runtime decides each; this keeps the account."""

import msgspec
import sqlalchemy as sa

from meshkit import Answer, Approval
from meshkit.wire import ApprovalDetail, PendingApproval, valid_text
from meshkit_host._rules.audit.session_events import append_event
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.approvals import approvals
from meshkit_host._store.tables.runtimes import RuntimeRow

_MAX_TEXT = 1024
_MAX_DATA_BYTES = 2048


def request(tx: Transaction, row: RuntimeRow, approval: Approval) -> None:
    """Show the session an approval that waits."""
    text = valid_text(approval.summary)
    data = msgspec.json.encode(approval.tool)
    data_fits = len(data) <= _MAX_DATA_BYTES
    brief = PendingApproval(
        mesh_session_id=row.id,
        provider=row.provider,
        request_id=approval.id,
        event_id=approval.event_id,
        text=text[:_MAX_TEXT],
        data=msgspec.json.decode(data) if data_fits else None,
        truncated=len(text) > _MAX_TEXT or not data_fits,
        requested_at=approval.requested_at,
    ).model_dump(mode="json")
    detail = ApprovalDetail(
        request_id=approval.id,
        event_id=approval.event_id,
        text=text,
        tool=approval.tool,
        writes=approval.writes,
        inside_roots=approval.inside_roots,
        requested_at=approval.requested_at,
    )
    tx.execute(
        approvals.insert().values(
            id=approval.id,
            session_id=row.session_id,
            runtime_id=row.id,
            requested_at=approval.requested_at,
            brief=brief,
            detail=detail.model_dump(mode="json"),
        )
    )
    append_event(tx, row.session_id, "mesh.approval_requested", brief)


def resolve(tx: Transaction, row: RuntimeRow, approval_id: str, answer: Answer) -> bool:
    """Tell the session the answer to an approval. Returns False if it was never shown one."""
    if not tx.execute(approvals.delete().filter_by(id=approval_id)).rowcount:
        return False
    payload = {
        "meshSessionId": row.id,
        "provider": row.provider,
        "requestId": approval_id,
        "allow": answer == "allow",
        **({"reason": answer.reason} if answer.reason else {}),
    }
    append_event(tx, row.session_id, "mesh.approval_resolved", payload)
    return True


def withdraw_all(tx: Transaction, row: RuntimeRow) -> None:
    for approval_id in tx.values(sa.select(approvals.c.id).filter_by(runtime_id=row.id)):
        resolve(tx, row, approval_id, Answer("cancel", "the runtime ended"))


def pending_in_session(tx: Transaction, session_id: str) -> list[PendingApproval]:
    query = sa.select(approvals.c.brief).filter_by(session_id=session_id)
    rows = tx.values(query.order_by(approvals.c.seq))
    return [PendingApproval.model_validate(row) for row in rows]


def pending_in_runtime(tx: Transaction, runtime_id: str) -> list[ApprovalDetail]:
    query = sa.select(approvals.c.detail).filter_by(runtime_id=runtime_id)
    rows = tx.values(query.order_by(approvals.c.seq))
    return [ApprovalDetail.model_validate(row) for row in rows]
