"""What becomes of an uncertain action: evidence resolves it, or it is escalated."""

from meshkit.wire import AuditRecord, Escalation, Resolution
from meshkit_host._base.errors import Conflict, NotFound
from meshkit_host._rules.audit.actions import UNKNOWN, advance, find_open
from meshkit_host._rules.audit.actors import acting
from meshkit_host._rules.audit.log import named
from meshkit_host._rules.audit.reading import read_page
from meshkit_host._rules.audit.redaction import Secrets
from meshkit_host._rules.runtimes.launch_plans import plan_of
from meshkit_host._rules.runtimes.runtime_audit import secrets_of
from meshkit_host._rules.teams.sessions import get_session
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.runtimes import runtimes

_RECENT_ACTIONS = 200


def resolve(tx: Transaction, session_id: str, action_id: str, finding: Resolution) -> AuditRecord:
    """A member's word isn't evidence: it must have made a check that the audit has seen."""
    action, _secrets = _unknown(tx, session_id, action_id)
    actor, authorization = acting()
    checks = _checks_since(tx, action, actor.id) if actor.kind == "member" else []
    if actor.kind == "member" and not checks:
        raise Conflict(
            "you have checked nothing since it became uncertain; look at what it did with a tool "
            "that only reads, or escalate it"
        )
    return advance(
        tx,
        action,
        "resolved",
        evidence={"finding": finding.evidence, "checks": checks},
        effect=finding.effect,
        settled_by=named(tx, actor),
        details={"settledUnder": authorization},
    )


def escalate(tx: Transaction, session_id: str, action_id: str, why: Escalation) -> AuditRecord:
    action, _secrets = _unknown(tx, session_id, action_id)
    actor, authorization = acting()
    if action.outcome == "escalated" and actor.kind == "member":
        raise Conflict("this action is escalated already; wait for a person")
    settled = {"settled_by": named(tx, actor), "details": {"settledUnder": authorization}}
    return advance(
        tx, action, "escalated", evidence={"reason": why.reason}, reason=why.reason, **settled
    )


def _unknown(tx: Transaction, session_id: str, action_id: str) -> tuple[AuditRecord, Secrets]:
    """Also its launch's secrets, which nothing else holds once its process has gone."""
    get_session(tx, session_id, lock=True)
    action = find_open(tx, session_id, action_id)
    if action is None or action.outcome not in UNKNOWN:
        raise NotFound("this session has no such uncertain action; it may have been resolved")
    runtime = tx.first(runtimes.select().filter_by(id=action.mesh_session_id))
    return action, Secrets(secrets_of(plan_of(runtime).agent) if runtime else ())


def _checks_since(tx: Transaction, action: AuditRecord, member_id: str) -> list[str]:
    """A failed read counts, since that a file is missing may be the very finding."""
    recent = read_page(tx, action.scope, member_id=member_id, limit=_RECENT_ACTIONS).records
    return [
        one.action_id
        for one in recent
        if one.writes is False
        and one.target
        and one.outcome in ("completed", "failed")
        and one.at >= (action.ended_at or action.at)
    ]
