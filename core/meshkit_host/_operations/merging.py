"""Merging a member's work into its session's branch."""

from contextlib import suppress
from pathlib import Path

import sqlalchemy as sa
from anyio.to_thread import run_sync

from meshkit import MeshkitError
from meshkit.wire import Merged, Producer
from meshkit_host._base.errors import RecordNotFound, StateConflict
from meshkit_host._checkouts.marks import marked, overlap
from meshkit_host._checkouts.merging import merge
from meshkit_host._checkouts.repository import Repository, require_repository
from meshkit_host._host import Host
from meshkit_host._rules.audit.log import record
from meshkit_host._rules.messages.posting import deliver
from meshkit_host._rules.runtimes.launch_plans import plan_of
from meshkit_host._rules.runtimes.lifecycle import ALIVE
from meshkit_host._rules.teams.bindings import BoundRow, get_bound
from meshkit_host._rules.teams.checkouts import CheckoutPlan, checkout_of
from meshkit_host._rules.teams.folders import MERGE_NOTE
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.inputs import inputs
from meshkit_host._store.tables.runtimes import runtimes


async def merge_work(host: Host, session_id: str, member_id: str, message: str | None) -> Merged:
    home = host.settings.home

    with host.database.read() as tx:
        plan = checkout_of(tx, home, bound := get_bound(tx, session_id, member_id))
    source, clone = await run_sync(_both_sides, plan, home)
    with marked(home, source.top, clone.top):
        with host.database.write() as tx:
            _require_quiet(tx, bound, source.top)
            # First, so that nothing is merged while the audit can't be written.
            record(tx, session_id, "checkout.merge-request", member_id, member_id=member_id)
        try:
            note = plan.clone.with_name(MERGE_NOTE)
            done = await run_sync(merge, source, clone, plan.author, note, message)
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
        with suppress(RecordNotFound), host.database.write() as tx:  # It may be deleted by now.
            news = (
                f"The work of {plan.name} was merged into {done.branch}, at {done.commit[:12]}. "
                "In an own checkout, `git pull` takes it up."
            )
            producer = Producer(kind="system", subsystem="checkouts")
            deliver(tx, session_id, "system", news, producer, to=())
    return Merged(project_member_id=member_id, **vars(done))


def _both_sides(plan: CheckoutPlan, home: Path) -> tuple[Repository, Repository]:
    if plan.read_only:
        raise StateConflict(f"{plan.name} is read-only, so nothing of its own is merged")
    if not plan.clone.exists():
        raise StateConflict(
            f"{plan.name} has no checkout of its own, so its work is in the session's folder"
        )
    return require_repository(plan.source, home), require_repository(plan.clone, home)


def _require_quiet(tx: Transaction, bound: BoundRow, top: Path) -> None:
    """Raise while a turn, in whichever session, may be changing either side."""
    prompted = sa.exists().where(inputs.c.runtime_id == runtimes.c.id, inputs.c.state == "sent")
    for row in tx.rows(runtimes.select().where(ALIVE, runtimes.c.in_turn | prompted)):
        launched, here = plan_of(row), row.session_id == bound.session_id
        shares = overlap(Path(launched.working_path), top)
        writes = not (launched.member and launched.member.read_only)
        if (here and row.member_id == bound.id) or (shares and writes):
            name = row.agent_name if here else "an agent of another session"
            if here and row.member_id:
                name = get_bound(tx, row.session_id, row.member_id).display_name
            raise StateConflict(
                f"nothing was merged: {name} is at work on these files; "
                "wait for its turn to end, or stop it",
                code="MEMBER_BUSY",
            )
