"""Who may see what an approval asks. It comes from a conversation, and nothing is redacted."""

from meshkit.wire import PendingApproval
from meshkit_host._base.errors import Forbidden
from meshkit_host._base.permissions import Caller, Permission
from meshkit_host._rules.access.deciding import may_read_conversation
from meshkit_host._rules.runtimes.approvals import pending_in_session
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.runtimes import runtimes

_WITHHELD = {"text": "A tool call waits for approval.", "data": None, "truncated": True}


def require_sight(tx: Transaction, caller: Caller, runtime_id: str) -> None:
    if not may_see(tx, caller, runtime_id):
        raise Forbidden(f"this needs {Permission.APPROVE}, or a grant for the conversation")


def withheld(approval: PendingApproval) -> PendingApproval:
    """Return what others who read the session learn: only that something waits."""
    return approval.model_copy(update=_WITHHELD)


def pending_as_shown(tx: Transaction, caller: Caller, session_id: str) -> list[PendingApproval]:
    pending = pending_in_session(tx, session_id)
    return [one if may_see(tx, caller, one.mesh_session_id) else withheld(one) for one in pending]


def may_see(tx: Transaction, caller: Caller, runtime_id: str) -> bool:
    if Permission.OBSERVE in caller.permissions:
        return True
    row = tx.find(runtimes.select().filter_by(id=runtime_id))
    if row is None or row.member_id is None:
        return False
    answers_it = Permission.APPROVE in caller.permissions
    return answers_it or may_read_conversation(tx, caller, row.session_id, row.member_id)
