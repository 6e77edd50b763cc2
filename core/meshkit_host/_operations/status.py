"""Who is doing what in a session."""

from collections import Counter
from pathlib import Path

import sqlalchemy as sa

from meshkit.wire import NO_USAGE, MemberStatus, MeshSession, Session, SessionStatus
from meshkit_host._base.permissions import Place
from meshkit_host._operations.folder_changes import needing_fresh
from meshkit_host._operations.health import health_of
from meshkit_host._operations.usage import by_member
from meshkit_host._rules.budgets.limits import as_statuses, find_budgets
from meshkit_host._rules.runtimes.progress import progress_of
from meshkit_host._rules.runtimes.views import Views
from meshkit_host._rules.teams.bindings import BoundRow, list_bound
from meshkit_host._rules.teams.checkouts import checkout_in
from meshkit_host._rules.teams.sessions import get_session
from meshkit_host._rules.work.reading import open_tasks
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.deliveries import deliveries
from meshkit_host._store.tables.members import bindings
from meshkit_host._store.tables.runtimes import runtimes

_ADVISORY = (
    "Roots are advisory for {}, so members can read the operator's token and write wherever you "
    "can. Unless the agent's sandbox is off, `meshkit providers` on the host gives the remedy."
)
_UNCOUNTED = "No budget counts what {} spends, since its provider has reported no usage."
_CURRENT = runtimes.select().where(sa.exists().where(bindings.c.runtime_id == runtimes.c.id))


def session_status(tx: Transaction, views: Views, home: Path, session_id: str) -> SessionStatus:
    """Return each member's health, the open tasks, and what a person should be warned of."""
    by_id = {runtime.id: runtime for runtime in views.in_session(tx, session_id)}
    spent = by_member(tx, session_id)
    rows = tx.rows(_CURRENT.where(runtimes.c.session_id == session_id))
    current = {row.member_id: progress_of(row) for row in rows}
    session = get_session(tx, session_id)
    place = Place(session.project_id or "", session_id)
    budgets = find_budgets(tx, place)
    waiting = _open_deliveries(tx, session_id)
    members = []
    for bound in list_bound(tx, session_id):
        runtime = by_id.get(bound.runtime_id or "")
        progress = current.get(bound.id)
        own = [one for one in budgets if one.scope != "member" or one.subject_id == bound.id]
        members.append(
            MemberStatus(
                id=bound.id,
                name=bound.display_name,
                agent=bound.agent_name,
                role=bound.role,
                folder=_folder(session, home, bound, runtime),
                checkout=bound.checkout,
                read_only=bound.read_only,
                **health_of(bound, runtime, progress, own)._asdict(),
                context=progress.context if progress else None,
                failure=runtime.failure if runtime else None,
                usage=spent.get(bound.id, NO_USAGE),
                pending=waiting[bound.id, "queued"] + waiting[bound.id, "delivered"],
                uncertain=waiting[bound.id, "uncertain"],
                runtime=runtime,
            )
        )
    advisory = [one.name for one in members if one.runtime and one.runtime.sandbox == "advisory"]
    warnings = [_ADVISORY.format(", ".join(advisory))] if advisory else []
    warnings += [old.message for old in needing_fresh(tx, home, session_id)]
    silent = {row.member_id for row in rows if row.established and row.usage is None}
    if budgets and (uncounted := [one.name for one in members if one.id in silent]):
        warnings.append(_UNCOUNTED.format(", ".join(uncounted)))
    return SessionStatus(
        members=members,
        tasks=open_tasks(tx, session_id),
        budgets=as_statuses(tx, budgets, place),
        warnings=warnings,
    )


def _folder(session: Session, home: Path, member: BoundRow, runtime: MeshSession | None) -> str:
    return runtime.working_path if runtime else str(checkout_in(session, home, member).folder)


def _open_deliveries(tx: Transaction, session_id: str) -> Counter[tuple[str, str]]:
    """Count them by member and state."""
    by = deliveries.c["member_id", "state"]
    query = sa.select(*by, sa.func.count()).filter_by(session_id=session_id).group_by(*by)
    rows = tx.all(query.where(deliveries.c.state.in_(("queued", "delivered", "uncertain"))))
    return Counter({(member_id, state): count for member_id, state, count in rows})
