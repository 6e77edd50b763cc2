"""Merging a member's work into its session's branch."""

import os

from anyio.to_thread import run_sync

from meshkit import MeshkitError
from meshkit.wire import Merged, Producer
from meshkit_host._base.errors import StateConflict
from meshkit_host._checkouts.merging import Merge, merge
from meshkit_host._checkouts.repository import require_repository
from meshkit_host._host import Host
from meshkit_host._rules.audit.log import record
from meshkit_host._rules.messages.posting import deliver
from meshkit_host._rules.runtimes.launch_plans import plan_of
from meshkit_host._rules.runtimes.lifecycle import ALIVE, member_of
from meshkit_host._rules.teams.bindings import BoundRow, get_bound
from meshkit_host._rules.teams.checkouts import CheckoutPlan, checkout_of
from meshkit_host._rules.teams.folders import MERGE_NOTE
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.runtimes import runtimes


async def merge_work(host: Host, session_id: str, member_id: str, message: str | None) -> Merged:
    home = host.settings.home

    def run() -> Merge:
        if not plan.clone.exists():
            raise StateConflict(
                f"{plan.name} has no checkout of its own, so its work is in the session's folder"
            )
        source, clone = (require_repository(path, home) for path in (plan.source, plan.clone))
        return merge(source, clone, plan.author, plan.clone.with_name(MERGE_NOTE), message)

    with host.database.write() as tx:
        plan = checkout_of(tx, home, bound := get_bound(tx, session_id, member_id))
        if bound.read_only:
            raise StateConflict(f"{plan.name} is read-only, so nothing of its own is merged")
        _require_quiet(tx, bound, plan)
        # First, so that nothing is merged while the audit can't be written.
        record(tx, session_id, "checkout.merge-request", member_id, member_id=member_id)
    try:
        done = await run_sync(run)
    except MeshkitError as exc:
        with host.database.write() as tx:
            record(
                *(tx, session_id, "checkout.merge", member_id),
                member_id=member_id,
                outcome="failed",
                details={"error": str(exc)[:300]},
            )
        raise
    with host.database.write() as tx:
        facts = {"branch": done.branch, "commit": done.commit, "files": len(done.files)}
        record(tx, session_id, "checkout.merge", member_id, member_id=member_id, details=facts)
        if done.commit:
            news = (
                f"The work of {plan.name} was merged into {done.branch}, at {done.commit[:12]}. "
                "In an own checkout, `git pull` takes it up."
            )
            producer = Producer(kind="system", subsystem="checkouts")
            deliver(tx, session_id, "system", news, producer, to=())
    return Merged(project_member_id=member_id, **vars(done))


def _require_quiet(tx: Transaction, bound: BoundRow, plan: CheckoutPlan) -> None:
    """Raise while a turn may be changing either side."""
    in_turn = runtimes.select().filter_by(session_id=bound.session_id, in_turn=True)
    for row in tx.rows(in_turn.where(ALIVE, runtimes.c.member_id.is_not(None))):
        launched = plan_of(row)
        writes = launched.member and not launched.member.read_only
        shares = os.path.realpath(plan.source) == launched.working_path
        if row.member_id == bound.id or (shares and writes):
            name = get_bound(tx, bound.session_id, member_of(row)).display_name
            raise StateConflict(
                f"nothing was merged: {name} is at work on these files; "
                "wait for its turn to end, or stop it",
                code="MEMBER_BUSY",
            )
