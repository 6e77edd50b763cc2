"""Checking a chain against itself, its head, its evidence and its open actions."""

from collections.abc import Iterator

import sqlalchemy as sa
from pydantic import ValidationError

from meshkit.wire import AuditEntry, AuditVerdict
from meshkit_host._base.tasks import give_way
from meshkit_host._rules.audit.actions import UNDER_WAY, UNKNOWN, blocks
from meshkit_host._rules.audit.log import GENESIS, HOST_SCOPE, digest
from meshkit_host._store.database import Database, Transaction
from meshkit_host._store.tables.audit import (
    AuditRecordRow,
    audit_chains,
    audit_evidence,
    audit_records,
    open_actions,
)
from meshkit_host._store.tables.sessions import sessions

_BATCH = 50
_MAX_PROBLEMS = 50
_OPEN_COLUMNS = ("id", "member_id", "task_id", "outcome", "blocking")


async def verify(database: Database, scope: str, anchor: str | None = None) -> AuditVerdict:
    """Check a scope's chain from its first record on.

    `anchor` is the `head` of an earlier verdict. Records written meanwhile are left out.
    """
    with database.read() as tx:
        walk = _Walk(tx, scope, anchor)
    problems: list[str] = []
    own = audit_records.select().filter_by(scope=scope).where(audit_records.c.seq <= walk.end)
    query = own.order_by(audit_records.c.seq).limit(_BATCH)
    later = query
    while True:
        with database.read() as tx:
            rows = tx.rows(later)
            problems += walk.through(tx, rows)
        if len(rows) < _BATCH:
            break
        del problems[_MAX_PROBLEMS:]
        later = query.where(audit_records.c.seq > rows[-1].seq)
        await give_way()
    problems += walk.conclude()
    return AuditVerdict(
        intact=not problems,
        records=walk.count,
        head=f"{walk.seq}:{walk.hash}",
        problems=problems[:_MAX_PROBLEMS],
    )


class _Walk:
    def __init__(self, tx: Transaction, scope: str, anchor: str | None) -> None:
        self.count, self.seq, self.hash = 0, 0, GENESIS
        last = sa.select(sa.func.max(audit_records.c.seq)).filter_by(scope=scope)
        self.end = tx.execute(last).scalar() or 0
        self._scope = scope
        self._anchor = None if anchor == f"0:{GENESIS}" else anchor
        self._chain = tx.find(audit_chains.select().filter_by(scope=scope))
        self._session = tx.find(sessions.select().filter_by(id=scope))
        self._purged = scope.startswith("ses_") and self._session is None
        listed = sa.select(*open_actions.c[_OPEN_COLUMNS]).filter_by(session_id=scope)
        self._listed_open = {facts[0]: facts for facts in tx.all(listed)}
        self._open: dict[str, tuple[object, ...]] = {}

    def through(self, tx: Transaction, rows: list[AuditRecordRow]) -> Iterator[str]:
        entries = [_sound_entry(row) for row in rows]
        # Each step adds at most one piece of evidence, and puts it last.
        cited = [entry.evidence[-1].id for entry in entries if entry and entry.evidence]
        kept = tx.rows(audit_evidence.select().where(audit_evidence.c.id.in_(cited)))
        digests = {one.id: digest(str(one.body)) for one in kept if one.scope == self._scope}
        for row, entry in zip(rows, entries, strict=True):
            yield from self._step(row, entry)
            if entry and entry.evidence and not self._purged:
                last = entry.evidence[-1]
                if last.id not in digests:
                    if not self._is_deleted(tx):
                        yield f"the evidence {last.id} of record {row.seq} is missing"
                elif digests[last.id] != last.sha256:
                    yield f"the evidence {last.id} of record {row.seq} has been changed"

    def _step(self, row: AuditRecordRow, entry: AuditEntry | None) -> Iterator[str]:
        follows, previous = row.seq == self.seq + 1, self.hash
        if not follows:
            yield _missing(self.seq + 1, row.seq - 1)
        self.count, self.seq, self.hash = self.count + 1, row.seq, row.hash
        if self._anchor == f"{row.seq}:{row.hash}":
            self._anchor = None
        if entry is None:
            yield f"record {row.seq} has been changed"
            return
        if follows and entry.previous != previous:
            yield f"record {row.seq} doesn't follow from the one before"
        self._open.pop(entry.action_id, None)
        if entry.operation.endswith(".call") and entry.outcome in UNDER_WAY + UNKNOWN:
            facts = entry.action_id, entry.member_id, entry.task_id, entry.outcome, blocks(entry)
            self._open[entry.action_id] = facts

    def _is_deleted(self, tx: Transaction) -> bool:
        """Whether the session's evidence may be on its way out, or have gone since this began."""
        present = (sessions.c.id == self._scope, sessions.c.deleted_at.is_(None))
        return self._session is not None and not tx.count(sessions, *present)

    def conclude(self) -> Iterator[str]:
        length, head = (self._chain.length, self._chain.head) if self._chain else (0, GENESIS)
        standalone = self._session is not None and self._session.project_id is None
        if length > self.seq:
            yield _missing(self.seq + 1, length)
        elif (length, head) != (self.seq, self.hash):
            yield "the last record isn't the one that the chain's head names"
        elif not (self.count or standalone or self._scope == HOST_SCOPE):
            yield "every record is missing"
        if self._anchor:
            yield "the anchor isn't in this chain, so the chain was cut or written anew"
        for action in sorted(() if self._purged else self._open.keys() | self._listed_open.keys()):
            if self._open.get(action) != self._listed_open.get(action):
                yield f"the state of the action {action} isn't what its records say"


def _sound_entry(row: AuditRecordRow) -> AuditEntry | None:
    try:
        entry = AuditEntry.model_validate_json(row.body)
    except ValidationError:
        return None
    indexed = all(
        getattr(entry, name) == getattr(row, name)
        for name in ("scope", "seq", "action_id", "member_id")
    )
    return entry if indexed and digest(str(row.body)) == row.hash else None


def _missing(first: int, last: int) -> str:
    return (
        f"record {first} is missing" if first >= last else f"records {first} to {last} are missing"
    )
