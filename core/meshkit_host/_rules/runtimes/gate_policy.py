"""Where a runtime may not run because its tool calls wouldn't pass the gate."""

import sqlalchemy as sa

from meshkit_host._base.errors import StateConflict
from meshkit_host._base.permissions import Permission
from meshkit_host._rules.access.deciding import access_of
from meshkit_host._rules.teams.bindings import get_bound
from meshkit_host._store.database import Transaction
from meshkit_host._store.schema import typed
from meshkit_host._store.tables.projects import projects
from meshkit_host._store.tables.runtimes import RuntimeRow, runtimes
from meshkit_host._store.tables.sessions import sessions


class _InProject(RuntimeRow):
    require_gating: bool


_IN_PROJECT = typed(
    _InProject,
    sa.select(runtimes, projects.c.require_gating).select_from(
        runtimes.join(sessions, sessions.c.id == runtimes.c.session_id).join(projects)
    ),
)


def require_gate_if_needed(tx: Transaction, runtime_id: str) -> None:
    row = tx.find(_IN_PROJECT.where(runtimes.c.id == runtime_id))
    if row and (objection := _objection(tx, row)):
        raise StateConflict(objection, code="GATING_REQUIRED")


def wrongly_ungated(tx: Transaction) -> list[RuntimeRow]:
    """Return the runtimes that run ungated, though their launch would now be refused for that."""
    running = tx.rows(_IN_PROJECT.where(runtimes.c.state != "terminal"))
    return [row for row in running if _objection(tx, row)]


def _objection(tx: Transaction, row: _InProject) -> str | None:
    if row.member_id is None:
        only_members = "this project requires the gate, which only members pass; add it as a member"
        return only_members if row.require_gating else None
    if "gate" in row.features:
        return None
    ungated = f"{row.provider} can't put every tool call through the gate"
    if row.require_gating:
        return (
            f"{ungated}, and this project requires that; use another provider, or turn off the "
            "project's requireGating"
        )
    bound = get_bound(tx, row.session_id, row.member_id)
    if Permission.WRITE_FILES not in access_of(tx, bound).permissions:
        return (
            f"{ungated}, so nothing would keep this member from writing; use another provider, or "
            f"give the member {Permission.WRITE_FILES}"
        )
    return None
