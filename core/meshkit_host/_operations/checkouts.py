"""Members' checkouts: giving a member one, and seeing what is in them."""

from collections.abc import Callable, Sequence
from pathlib import Path

import sqlalchemy as sa
from anyio.to_thread import run_sync

from meshkit import MeshkitError, SandboxUnavailable, sandbox_status
from meshkit.wire import Checkout, CheckoutChoice, MemberStatus
from meshkit_host._base.errors import StateConflict
from meshkit_host._checkouts.cloning import require_clonable
from meshkit_host._checkouts.merging import compared, other_branches
from meshkit_host._checkouts.repository import printable, repository_at, require_repository
from meshkit_host._checkouts.work import capture
from meshkit_host._host import Host
from meshkit_host._operations.folder_changes import apply_folders
from meshkit_host._rules.runtimes.launch_plans import plan_of
from meshkit_host._rules.runtimes.lifecycle import ALIVE
from meshkit_host._rules.teams.bindings import BOUND, BoundRow
from meshkit_host._rules.teams.checkouts import CheckoutPlan, checkout_of
from meshkit_host._rules.teams.sessions import PRESENT, get_session
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.members import bindings, members
from meshkit_host._store.tables.runtimes import runtimes

_MOST_NAMED = 5


async def require_folder_to_clone(host: Host, folder: str | None) -> None:
    if folder is None:
        raise StateConflict(
            "an own checkout is a clone of the session's folder, and this session has none; "
            "give it, or its project, a cwd",
            code="NO_REPOSITORY",
        )
    await run_sync(require_clonable, Path(folder), host.settings.home)


async def check_choice(
    host: Host, session_id: str, choice: CheckoutChoice, join: Callable[[Transaction], BoundRow]
) -> None:
    """Raise if the member whom `join` would bind can't have its checkout. Nothing changes."""
    if choice.read_only and not (sandbox := await run_sync(sandbox_status)).enforced:
        raise SandboxUnavailable(
            f"only the sandbox can keep a member read-only, and {sandbox.reason}. {sandbox.remedy}"
        )
    with host.database.read() as tx:
        if (choice.checkout or get_session(tx, session_id).checkout) != "own":
            return
    with host.database.write() as tx, tx.rehearsal():
        plan = checkout_of(tx, host.settings.home, join(tx))
    if plan.own and not await run_sync(plan.clone.exists):
        await run_sync(require_clonable, plan.source, host.settings.home)


async def apply_choice(host: Host, session_id: str, member_id: str) -> None:
    """Make a bound member's clone, and stop its runtimes if they have other rights than it."""
    home, own = host.settings.home, {"session_id": session_id, "member_id": member_id}
    which = (bindings.c.session_id == session_id) & (bindings.c.member_id == member_id)
    with host.database.read() as tx:
        plan = checkout_of(tx, home, bound := tx.one(BOUND.where(which)))
        running = tx.rows(runtimes.select().filter_by(**own).where(ALIVE))
    launched = ((row.id, plan_of(row).member) for row in running)
    await host.runtimes.end(
        *(name for name, member in launched if member and member.read_only != bound.read_only)
    )
    if bound.runtime_id:
        await apply_folders(host, which)
    if plan.own:
        await run_sync(plan.make_clone, home)


async def list_checkouts(host: Host, which: sa.ColumnElement[bool]) -> list[Checkout]:
    """Look into the clones of these bindings, those of members who have left too."""
    home = host.settings.home
    with host.database.read() as tx:
        found = tx.rows(BOUND.where(which, PRESENT).order_by(members.c.seq))
        plans = [(bound, checkout_of(tx, home, bound)) for bound in found]
    return await run_sync(
        lambda: [_examine(bound, plan, home) for bound, plan in plans if plan.clone.exists()]
    )


async def unmerged_warnings(host: Host, which: sa.ColumnElement[bool]) -> list[str] | None:
    return [one.warning for one in await list_checkouts(host, which) if one.warning] or None


def with_branches(statuses: Sequence[MemberStatus], home: Path) -> list[MemberStatus]:
    """Add the branch that each member's folder is on. This blocks."""
    folders = {status.folder: repository_at(Path(status.folder), home) for status in statuses}
    branches = {folder: found and found.branch for folder, found in folders.items()}
    return [status.model_copy(update={"branch": branches[status.folder]}) for status in statuses]


def _examine(bound: BoundRow, plan: CheckoutPlan, home: Path) -> Checkout:
    branch, files, others = None, [], []
    try:
        branch = (clone := require_repository(plan.clone, home)).branch
        with compared(require_repository(plan.source, home), capture(clone, plan.author)) as trial:
            files = printable([*trial.changes(), *trial.conflicts])
        others = other_branches(clone)
        named = [*files, *(f"the branch {name}" for name in others)]
        more = f" and {len(named) - _MOST_NAMED} more" if len(named) > _MOST_NAMED else ""
        warning = named and f"has work that isn't merged, in {', '.join(named[:_MOST_NAMED])}{more}"
    except MeshkitError as exc:
        warning = f"may have work that isn't merged: {printable([str(exc)])[0]}"
    return Checkout(
        project_member_id=bound.id,
        name=plan.name,
        left=bound.binding_lifecycle == "left",
        folder=str(plan.clone),
        branch=branch,
        unmerged=files,
        other_branches=others,
        warning=f"{plan.name} {warning}" if warning and not plan.read_only else None,
    )
