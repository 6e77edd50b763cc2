"""A session at a glance: what each member has spent, and what is uncertain."""

from meshkit.wire import NO_USAGE, AuditSummary, MemberAccount
from meshkit_host._rules.audit.actions import uncertain_actions
from meshkit_host._rules.runtimes.lifecycle import usage_of
from meshkit_host._rules.teams.bindings import BOUND, BoundRow
from meshkit_host._rules.teams.sessions import get_session
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.members import bindings, members
from meshkit_host._store.tables.runtimes import RuntimeRow, runtimes


def summarize(tx: Transaction, session_id: str) -> AuditSummary:
    """Return a session's usage and uncertain actions, with members who have left too."""
    get_session(tx, session_id)
    launched = tx.rows(runtimes.select().filter_by(session_id=session_id).order_by(runtimes.c.seq))
    by_member: dict[str | None, list[RuntimeRow]] = {}
    for row in launched:
        by_member.setdefault(row.member_id, []).append(row)
    bound = tx.rows(BOUND.where(bindings.c.session_id == session_id).order_by(members.c.seq))
    return AuditSummary(
        usage=sum(filter(None, map(usage_of, launched)), NO_USAGE),
        members=[_account(member, by_member.get(member.id, [])) for member in bound],
        uncertain=uncertain_actions(tx, session_id, blocking_only=False),
    )


def _account(member: BoundRow, launched: list[RuntimeRow]) -> MemberAccount:
    gated = bool(launched) and "gate" in launched[-1].features
    return MemberAccount(
        member_id=member.id,
        display_name=member.display_name,
        agent_name=member.agent_name,
        gating="gated" if gated else "observed" if launched else None,
        usage=sum(filter(None, map(usage_of, launched)), NO_USAGE),
    )
