"""The tables of the audit."""

from sqlalchemy import BigInteger, Index, Text

from meshkit.wire import ActionOutcome
from meshkit_host._store.schema import Json, Row, column, counter, declare
from meshkit_host._store.tables.sessions import sessions


class AuditChainRow(Row):
    """Where a chain of the audit ends, so that writers take turns and a lost tail shows."""

    scope: str = column(primary_key=True)
    length: int = column(BigInteger)
    head: str


audit_chains = declare("audit_chains", AuditChainRow)


class AuditRecordRow(Row):
    """A record of the audit. It never changes, and outlives the session that it speaks of."""

    scope: str = column(primary_key=True)
    seq: int = column(BigInteger, primary_key=True, autoincrement=False)
    action_id: str
    member_id: str | None
    body: str = column(Text)
    """An `AuditEntry`, as the very JSON that was hashed."""
    hash: str


audit_records = declare("audit_records", AuditRecordRow, Index(None, "action_id", "seq"))


class AuditEvidenceRow(Row):
    """What a record cites. It holds what was said and done, so it goes when its session does."""

    id: str = column(primary_key=True)
    scope: str
    session_id: str | None = column(owner=sessions.c.id, index=True)
    member_id: str | None
    """Whose conversation it comes from."""
    body: str = column(Text)


audit_evidence = declare("audit_evidence", AuditEvidenceRow)


class OpenActionRow(Row):
    """A tool call whose latest record isn't its last."""

    id: str = column(primary_key=True)
    seq: int = counter("open_actions")
    session_id: str = column(owner=sessions.c.id, index=True)
    member_id: str
    runtime_id: str = column(index=True)
    task_id: str | None
    outcome: ActionOutcome
    blocking: bool
    record: Json
    """Its latest `AuditRecord`."""


open_actions = declare("open_actions", OpenActionRow)
