"""Listing and searching a chain for a person, who gets every record that can still be read."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import sqlalchemy as sa
from pydantic import JsonValue

from meshkit.wire import ActionOutcome, AuditPage, AuditRecord, id_pattern
from meshkit_host._base.errors import StateConflict
from meshkit_host._base.tasks import give_way
from meshkit_host._rules.audit.reading import IS_LATEST, as_record
from meshkit_host._store.database import Database
from meshkit_host._store.tables.audit import audit_records

_ID = re.compile(id_pattern("[a-z]+"))
_STRETCH = 200
"""How many of a chain's records one statement looks through, so that no search stalls the host."""


@dataclass(frozen=True, kw_only=True)
class Search:
    """What a record must have. Whatever is left out matches all."""

    member_id: str | None = None
    """It acted, settled the action, or is what the record is about."""
    task_id: str | None = None
    action_id: str | None = None
    outcomes: Collection[ActionOutcome] = ()
    text: str = ""
    """Each of its words is somewhere in what the record says, in any case."""
    steps: bool = False
    """Every record, and not just each action's latest."""

    def matches(self, record: AuditRecord) -> bool:
        involved = (record.member_id, record.actor.id, record.settled_by and record.settled_by.id)
        return (
            self.member_id in (None, *involved)
            and self.task_id in (None, record.task_id)
            and (not self.outcomes or record.outcome in self.outcomes)
            and all(_says(record, word) for word in self.text.lower().split())
        )

    def narrowing(self) -> Iterator[sa.ColumnElement[bool]]:
        """Yield conditions that spare `matches` most rows, and lose none that it would take."""
        body = audit_records.c.body
        if not self.steps:
            yield IS_LATEST
        if self.action_id is not None:
            yield audit_records.c.action_id == self.action_id
        if self.outcomes:
            yield sa.or_(*(body.contains(f'"outcome":"{one}"') for one in set(self.outcomes)))
        # JSON escapes some other characters, and SQLite knows no other letters' case.
        plain = re.findall(
            "[A-Za-z0-9]+", f"{self.member_id or ''} {self.task_id or ''} {self.text}"
        )
        for piece in sorted(plain, key=len)[-4:]:
            yield body.icontains(piece)


async def search(
    database: Database, scope: str, wanted: Search, *, limit: int, before: int | None = None
) -> AuditPage:
    """Return the newest records that match."""
    seq = audit_records.c.seq
    query = audit_records.select().filter_by(scope=scope).where(*wanted.narrowing())
    found: list[AuditRecord] = []
    damaged: list[int] = []
    while len(found) <= limit:
        with database.read() as tx:
            newest = sa.select(sa.func.max(seq)).filter_by(scope=scope)
            top = tx.execute(newest.where(seq < before) if before else newest).scalar()
            if top is None:
                break
            before = max(top - _STRETCH, 0) + 1
            stretch = query.where(seq.between(before, top)).order_by(seq.desc())
            rows = tx.rows(stretch.limit(limit + 1))
        if len(rows) > limit:
            before = rows[-1].seq
        for row in rows:
            try:
                found += filter(wanted.matches, [as_record(row)])
            except StateConflict:
                damaged.append(row.seq)
        if len(found) <= limit and before > 1:
            await give_way()
    last = found[limit - 1].seq if len(found) > limit else None
    return AuditPage(
        records=found[:limit][::-1],
        next_before=last,
        damaged=sorted(one for one in damaged if one > (last or 0)) or None,
    )


def _says(record: AuditRecord, word: str) -> bool:
    """An id counts only as a whole, since a short word is in many by chance."""
    texts = [text.lower() for text in _texts_of(record)]
    return any(word == text if _ID.fullmatch(text) else word in text for text in texts)


def _texts_of(record: AuditRecord) -> Iterator[str]:
    for actor in filter(None, (record.actor, record.settled_by)):
        yield actor.name or actor.id
    said = (record.operation, record.tool, record.target, record.reason, record.authorization)
    yield from filter(None, (record.action_id, *said))
    yield from _texts_in(record.details)


def _texts_in(value: JsonValue) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(inner)
