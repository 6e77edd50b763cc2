"""What people call the records that ids name."""

from collections.abc import Collection
from contextlib import suppress

import sqlalchemy as sa

from meshkit_host._base.errors import StateConflict
from meshkit_host._rules.audit.reading import as_record
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.access import tokens
from meshkit_host._store.tables.audit import audit_records
from meshkit_host._store.tables.grants import access_requests
from meshkit_host._store.tables.members import members
from meshkit_host._store.tables.plan import todos
from meshkit_host._store.tables.projects import projects
from meshkit_host._store.tables.runtimes import runtimes
from meshkit_host._store.tables.sessions import sessions
from meshkit_host._store.tables.work import decisions, missions

_LONGEST = 200
_BY_PREFIX = {
    "prj": projects.c.title,
    "ses": sessions.c.title,
    "pmem": members.c.display_name,
    "mesh": runtimes.c.agent_name,
    "todo": todos.c.text,
    "msn": missions.c.title,
    "dec": decisions.c.text,
    "ask": access_requests.c.summary,
    "tok": tokens.c.name,
}


def titles_of(tx: Transaction, ids: Collection[str]) -> dict[str, str]:
    """Return the title of each id that has one, with one statement for each kind of record."""
    found: dict[str, str] = {}
    for prefix, title in _BY_PREFIX.items():
        if own := [one for one in ids if one.startswith(f"{prefix}_")]:
            key = title.table.c.id
            rows = tx.all(sa.select(key, title).where(key.in_(own)))
            found |= {record_id: text[:_LONGEST] for record_id, text in rows}
    if actions := [one for one in ids if one.startswith("act_")]:
        for row in tx.rows(audit_records.select().where(audit_records.c.action_id.in_(actions))):
            with suppress(StateConflict):  # It is damaged.
                step = as_record(row)
                found[step.action_id] = (step.target or step.tool or step.operation)[:_LONGEST]
    return found
