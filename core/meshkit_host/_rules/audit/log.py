"""Writing the audit. A record commits with the change that it reports, or neither does."""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import msgspec
import sqlalchemy as sa

from meshkit.wire import ActionOutcome, Actor, AuditEntry, AuditRecord, EvidenceRef, new_id, now
from meshkit_host._base.errors import StoreError
from meshkit_host._rules.audit.actors import acting
from meshkit_host._rules.audit.redaction import redact, redact_document
from meshkit_host._store.database import Transaction
from meshkit_host._store.prepared import prepared
from meshkit_host._store.schema import given
from meshkit_host._store.tables.access import tokens
from meshkit_host._store.tables.audit import audit_chains, audit_evidence, audit_records
from meshkit_host._store.tables.members import members
from meshkit_host._store.tables.sessions import sessions

HOST_SCOPE = "host"
GENESIS = "0" * 64
_MAX_LINE = 300
_CHAIN_END = prepared(
    sa.select(*audit_chains.c["length", "head"], *sessions.c["id", "project_id"])
    .outerjoin_from(audit_chains, sessions, sessions.c.id == audit_chains.c.scope)
    .where(audit_chains.c.scope == sa.bindparam("scope"))
    .with_for_update(of=audit_chains)
)
_LENGTHEN = prepared(audit_chains.update().filter_by(scope=sa.bindparam("chain")))
_NAMES = prepared(sa.select(*members.c["display_name", "agent_name"]).filter_by(**given("id")))


def record(
    tx: Transaction,
    scope: str,
    operation: str,
    target: str | None = None,
    *,
    actor: Actor | None = None,
    authorization: str | None = None,
    outcome: ActionOutcome = "completed",
    member_id: str | None = None,
    runtime_id: str | None = None,
    task_id: str | None = None,
    details: Mapping[str, object] | None = None,
    evidence: object = None,
) -> AuditRecord:
    """Account for a governed change, such as `record(tx, session_id, "member.join", member_id)`.

    `scope` is a session's id, a project's, or `HOST_SCOPE`. `actor` and `authorization` default to
    the route's caller and permission, and outside a route to the host. `details` is for a few short
    facts; anything long or private is `evidence`. Both are redacted here.
    """
    current = acting()
    fields = {
        "action_id": new_id("act"),
        "actor": actor or current.actor,
        "operation": operation,
        "target": target,
        "authorization": authorization or current.authorization,
        "outcome": outcome,
        "member_id": member_id,
        "mesh_session_id": runtime_id,
        "task_id": task_id,
        "details": details,
    }
    return append(tx, scope, fields, evidence)


def append(
    tx: Transaction, scope: str, fields: Mapping[str, Any], evidence: object = None
) -> AuditRecord:
    """Add a record to a scope's chain.

    `fields` are those of an `AuditEntry`. Its place in the chain and its time are set here.
    """
    try:
        return _append(tx, scope, dict(fields), evidence)
    except sa.exc.IntegrityError as exc:
        raise StoreError(
            f"can't write the audit of {scope}: {exc.orig}; check it with `meshkit audit --verify`"
        ) from exc


@contextmanager
def if_possible(tx: Transaction) -> Iterator[None]:
    """Undo the block and go on without it, if the audit is full or broken.

    Stopping and revoking must work even then. For a record that is still due, see `owed`.
    """
    tx.execute(sa.text("SAVEPOINT audit"))
    try:
        yield
    except (StoreError, sa.exc.DatabaseError) as exc:
        if getattr(exc, "connection_invalidated", False):
            raise  # The whole transaction is gone.
        tx.execute(sa.text("ROLLBACK TO SAVEPOINT audit"))


def digest(body: str) -> str:
    return hashlib.sha256(body.encode()).hexdigest()


def named(tx: Transaction, actor: Actor) -> Actor:
    if actor.id.startswith("tok_"):
        holder = tx.execute(sa.select(tokens.c.name).filter_by(id=actor.id)).scalar()
        return actor.model_copy(update={"name": holder})
    if actor.kind != "member" or actor.name:
        return actor
    name, agent = tx.first(_NAMES, id=actor.id) or (None, None)
    return actor.model_copy(update={"name": name, "agent_name": agent})


def _append(tx: Transaction, scope: str, fields: dict[str, Any], evidence: object) -> AuditRecord:
    while not (end := tx.first(_CHAIN_END, scope=scope)):
        tx.insert(audit_chains, scope=scope, length=0, head=GENESIS)
    length, previous, session_id, project_id = end
    if evidence is not None:
        owner = {"session_id": session_id, "member_id": fields.get("member_id")}
        fields["evidence"] = [*fields.get("evidence", ()), _keep(tx, scope, owner, evidence)]
    for name in ("target", "reason", "tool", "call_id", "conversation"):
        fields[name] = fields.get(name) and redact(fields[name], tx.secrets, _MAX_LINE)
    fields |= {
        "scope": scope,
        "seq": length + 1,
        "previous": previous,
        "at": now(),
        "actor": named(tx, fields["actor"]),
        "project_id": project_id,
        "details": redact_document(fields["details"], tx.secrets)
        if fields.get("details")
        else None,
    }
    entry = AuditEntry.model_validate(fields)
    head = digest(body := entry.model_dump_json())
    whose = {"action_id": entry.action_id, "member_id": entry.member_id}
    tx.insert(audit_records, scope=scope, seq=entry.seq, body=body, hash=head, **whose)
    tx.change(_LENGTHEN, chain=scope, length=entry.seq, head=head)
    return AuditRecord(**vars(entry), hash=head)


def _keep(tx: Transaction, scope: str, owner: Mapping[str, object], content: object) -> EvidenceRef:
    # The salt stops a reader of the record from trying guesses against the hash.
    salted = {"salt": new_id("salt"), "content": redact_document(content, tx.secrets)}
    body = msgspec.json.encode(salted).decode()
    kept = EvidenceRef(id=new_id("evd"), sha256=digest(body))
    tx.insert(audit_evidence, id=kept.id, scope=scope, body=body, **owner)
    return kept
