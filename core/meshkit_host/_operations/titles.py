"""What people call the records that ids name."""

from collections.abc import Collection
from contextlib import suppress

import sqlalchemy as sa

from meshkit_host._base.errors import StateConflict
from meshkit_host._base.permissions import Caller, Permission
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
    "prj": (projects.c.title, Permission.READ_PROJECTS),
    "ses": (sessions.c.title, Permission.READ_SESSION),
    "pmem": (members.c.display_name, Permission.READ_SESSION),
    "mesh": (runtimes.c.agent_name, Permission.READ_SESSION),
    "todo": (todos.c.text, Permission.READ_SESSION),
    "msn": (missions.c.title, Permission.READ_SESSION),
    "dec": (decisions.c.text, Permission.READ_SESSION),
    "ask": (access_requests.c.summary, Permission.READ_SESSION),
    "tok": (tokens.c.name, Permission.READ_AUDIT),
}


def titles_of(tx: Transaction, caller: Caller, ids: Collection[str]) -> dict[str, str]:
    """Return the title of each id that has one, if the caller may read that kind of record."""
    found: dict[str, str] = {}
    for prefix, (title, needed) in _BY_PREFIX.items():
        own = [one for one in ids if one.startswith(f"{prefix}_")]
        if own and needed in caller.permissions:
            key = title.table.c.id
            rows = tx.all(sa.select(key, title).where(key.in_(own)))
            found |= {record_id: text[:_LONGEST] for record_id, text in rows}
    actions = [one for one in ids if one.startswith("act_")]
    if actions and Permission.READ_AUDIT in caller.permissions:
        for row in tx.rows(audit_records.select().where(audit_records.c.action_id.in_(actions))):
            with suppress(StateConflict):  # It is damaged.
                step = as_record(row)
                found[step.action_id] = (step.target or step.tool or step.operation)[:_LONGEST]
    return found
