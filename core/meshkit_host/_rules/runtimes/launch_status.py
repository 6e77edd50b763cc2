"""A runtime's latest launch, against what a launch would get now. Asking changes nothing."""

import sqlalchemy as sa

from meshkit.wire import LaunchStatus, Mismatch, RevisionRef
from meshkit_host._base.errors import RecordNotFound, StateConflict
from meshkit_host._rules.agents.agents import get_enabled_agent
from meshkit_host._rules.agents.revisions import digest
from meshkit_host._rules.runtimes.control_lease import controller_of
from meshkit_host._rules.runtimes.launch_material import Inputs, gather
from meshkit_host._rules.runtimes.launch_plans import plan_of
from meshkit_host._rules.runtimes.lifecycle import ALIVE, get_runtime
from meshkit_host._rules.runtimes.member_launch import inputs_for_member
from meshkit_host._rules.runtimes.views import Views
from meshkit_host._rules.teams.bindings import BoundRow, get_bound, is_being_replaced
from meshkit_host._rules.teams.sessions import get_session
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.launches import launches
from meshkit_host._store.tables.members import bindings
from meshkit_host._store.tables.runtimes import RuntimeRow, runtimes

_WORDS = {
    "soul": "soul",
    "instructions": "shared instructions",
    "skills": "skills",
    "settings": "program or model settings",
    "role": "role",
    "personal": "personal notes",
}


def session_launches(tx: Transaction, views: Views, session_id: str) -> list[LaunchStatus]:
    """Of each runtime that runs, or is a member's current one. Oldest first."""
    get_session(tx, session_id)
    current = sa.select(bindings.c.runtime_id).filter_by(session_id=session_id, lifecycle="active")
    query = sa.select(runtimes.c.id).filter_by(session_id=session_id)
    query = query.where(ALIVE | runtimes.c.id.in_(current)).order_by(runtimes.c.seq)
    return [status_of(tx, views, session_id, name) for name in tx.values(query)]


def status_of(tx: Transaction, views: Views, session_id: str, runtime_id: str) -> LaunchStatus:
    row = get_runtime(tx, session_id, runtime_id)
    launch = tx.one(launches.select().filter_by(epoch=row.epoch))
    bound = get_bound(tx, session_id, row.member_id) if row.member_id else None
    name, inputs = bound.display_name if bound else row.agent_name, plan_of(row).inputs
    running = views.termination(row) is None
    return LaunchStatus(
        runtime=views.one(tx, session_id, runtime_id),
        name=name,
        current=bool(bound and bound.runtime_id == runtime_id),
        operation=launch.operation,
        launched_at=launch.launched_at,
        fingerprint=launch.fingerprint,
        revisions=list(map(RevisionRef.model_validate, launch.revisions)),
        personal_notes=list(inputs.personal),
        inputs_folder=launch.folder,
        mismatch=_mismatch(tx, row, bound, name, inputs) if running else None,
        controller=controller_of(tx, runtime_id),
        replacing=bool(bound and is_being_replaced(bound, runtime_id)),
        concurrency=bound.concurrency if bound else 1,
    )


def _mismatch(
    tx: Transaction, row: RuntimeRow, bound: BoundRow | None, name: str, had: Inputs
) -> Mismatch | None:
    try:
        if bound:
            now = inputs_for_member(tx, bound)
        else:
            now = gather(tx, get_enabled_agent(tx, row.agent_name))
    except (StateConflict, RecordNotFound):
        return None  # Its agent can't be launched, so there is nothing to recommend.
    if not (changed := [part for part in now.parts if now.parts[part] != had.parts.get(part)]):
        return None
    return Mismatch(
        id=digest([row.epoch, now.fingerprint])[:16],
        changed=changed,
        current_fingerprint=now.fingerprint,
        message=f"The configuration of {name} has changed since its launch "
        f"({', '.join(_WORDS[part] for part in changed)}). "
        "It carries on with what it was launched with. Fresh is recommended.",
    )
