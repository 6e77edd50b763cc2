"""What becomes of an uncertain action: evidence resolves it, or it is escalated."""

from itertools import islice, takewhile

from meshkit.wire import ActionOutcome, AuditRecord, Escalation, Resolution
from meshkit_host._base.errors import RecordNotFound, StateConflict
from meshkit_host._base.permissions import Caller
from meshkit_host._rules.audit.actions import UNKNOWN, advance, blocks, find_open
from meshkit_host._rules.audit.actors import acting
from meshkit_host._rules.audit.log import named
from meshkit_host._rules.audit.reading import newest_steps, read_page, refused_since
from meshkit_host._rules.audit.redaction import redact
from meshkit_host._rules.runtimes.launch_plans import plan_with_secrets
from meshkit_host._rules.runtimes.runtime_audit import secrets_of
from meshkit_host._rules.teams.sessions import get_session
from meshkit_host._rules.work.notices import tell_answer
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.runtimes import runtimes

_MOST = 200


def resolve(
    tx: Transaction, caller: Caller, session_id: str, action_id: str, finding: Resolution
) -> AuditRecord:
    """Record what an uncertain action did, which frees the work that waited for it.

    A member's word isn't evidence: it must have made a check that the audit has seen.
    """
    action = _get_unknown(tx, session_id, action_id)
    actor = acting().actor
    checks = _checks_since(tx, action, actor.id) if actor.kind == "member" else []
    if actor.kind == "member" and not checks:
        raise StateConflict(
            "you have checked nothing since it became uncertain; look at what it did with a tool "
            "that only reads, or escalate it"
        )
    evidence = {"finding": finding.evidence, "checks": checks}
    news = f"is resolved as {finding.effect}: {finding.evidence}"
    return _settle(tx, caller, action, "resolved", news, evidence=evidence, effect=finding.effect)


def escalate(
    tx: Transaction, caller: Caller, session_id: str, action_id: str, why: Escalation
) -> AuditRecord:
    """Put an uncertain action before a person or, if a person does it, let work go on."""
    action = _get_unknown(tx, session_id, action_id)
    if action.outcome == "escalated" and acting().actor.kind == "member":
        raise StateConflict("this action is escalated already; wait for a person")
    news, evidence = f"no longer blocks work: {why.reason}", {"reason": why.reason}
    return _settle(tx, caller, action, "escalated", news, evidence=evidence, reason=why.reason)


def _get_unknown(tx: Transaction, session_id: str, action_id: str) -> AuditRecord:
    get_session(tx, session_id, lock=True)
    action = find_open(tx, session_id, action_id)
    if action is None or action.outcome not in UNKNOWN:
        raise RecordNotFound("this session has no such uncertain action; it may have been resolved")
    return action


def _settle(
    tx: Transaction,
    caller: Caller,
    action: AuditRecord,
    outcome: ActionOutcome,
    news: str,
    **facts: object,
) -> AuditRecord:
    actor, authorization = acting()
    facts |= {"settled_by": named(tx, actor), "details": {"settledUnder": authorization}}
    row = tx.find(runtimes.select().filter_by(id=action.mesh_session_id))
    # Its process may have gone, and with it the host's knowledge of that launch's secrets.
    with tx.secrets.including(secrets_of(plan_with_secrets(tx, row).agent) if row else ()):
        if actor.kind != "member" and (waiting := _waiting_for(tx, action)):
            news = redact(f"The uncertain action {action.action_id} {news}", tx.secrets)
            tell_answer(tx, caller, action.scope, news, waiting=waiting, subsystem="audit")
        return advance(tx, action, outcome, **facts)


def _waiting_for(tx: Transaction, action: AuditRecord) -> list[str]:
    """Return the members who wait for a person to settle the action.

    One has escalated it, or has had a call refused for it since. A member whose turn was merely
    cut off with it waits for nothing: whether that turn is run again is the person's choice.
    """
    if not blocks(action):
        return []
    waiting = [action.settled_by.id] if action.settled_by else []
    if action.member_id and refused_since(
        tx, action.scope, action.member_id, lambda step: step.action_id == action.action_id
    ):
        waiting.append(action.member_id)
    return waiting


def _checks_since(tx: Transaction, action: AuditRecord, member_id: str) -> list[str]:
    """Return the member's reading calls since the action became uncertain, oldest first.

    A failed read counts, since that a file is missing may be the very finding.
    """
    steps = read_page(tx, action.scope, action_id=action.action_id, steps=True, limit=_MOST).records
    since = next(step.seq for step in steps if step.outcome in UNKNOWN)
    later = takewhile(
        lambda one: one.seq > since, newest_steps(tx, action.scope, member_id=member_id)
    )
    checks = (
        one.action_id
        for one in later
        if one.writes is False and one.target and one.outcome in ("completed", "failed")
    )
    return list(islice(checks, _MOST))[::-1]
