"""Which runtimes may no longer run, whether or not they are a member's current one."""

import sqlalchemy as sa

from meshkit_host._base.errors import StateConflict
from meshkit_host._rules.agents.agents import get_enabled_agent
from meshkit_host._rules.runtimes.gate_policy import wrongly_ungated
from meshkit_host._rules.runtimes.lifecycle import ALIVE
from meshkit_host._rules.teams.bindings import BAR, BOUND
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.agents import DISABLED, agents
from meshkit_host._store.tables.members import bindings
from meshkit_host._store.tables.projects import projects
from meshkit_host._store.tables.runtimes import RuntimeRow, runtimes
from meshkit_host._store.tables.sessions import sessions

_CLOSED = sa.select(sessions.c.id).join(projects).where(sessions.c.archived | projects.c.archived)
_BARRED = BOUND.with_only_columns(bindings.c.session_id, bindings.c.member_id).where(
    BAR.is_not(None)
)
_TO_STOP = runtimes.select().where(
    ALIVE,
    sa.tuple_(runtimes.c.session_id, runtimes.c.member_id).in_(_BARRED.correlate(None))
    | runtimes.c.session_id.in_(_CLOSED)
    | runtimes.c.agent_name.in_(sa.select(agents.c.name).where(DISABLED)),
)


def barred_runtimes(tx: Transaction) -> list[RuntimeRow]:
    return list({row.id: row for row in (*wrongly_ungated(tx), *tx.rows(_TO_STOP))}.values())


def require_unbarred(tx: Transaction, row: RuntimeRow) -> None:
    """Raise unless a runtime that is no member's may have a process."""
    get_enabled_agent(tx, row.agent_name)
    if tx.first(_CLOSED.where(sessions.c.id == row.session_id)):
        raise StateConflict("this session or its project is archived; reopen it first")
