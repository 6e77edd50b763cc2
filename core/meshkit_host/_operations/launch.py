"""Launching and stopping a member, by its project's session."""

from meshkit.wire import LaunchRequest, LaunchResult, new_id
from meshkit_host._base.errors import StateConflict
from meshkit_host._base.permissions import Caller
from meshkit_host._host import Host
from meshkit_host._operations import controls
from meshkit_host._operations.fresh import replace
from meshkit_host._rules.audit.log import record
from meshkit_host._rules.runtimes.control_lease import require_control
from meshkit_host._rules.runtimes.launch_status import status_of
from meshkit_host._rules.runtimes.lifecycle import ALIVE
from meshkit_host._rules.runtimes.member_launch import plan_for_member
from meshkit_host._rules.teams.bindings import BeingReplaced, change_binding, get_bound
from meshkit_host._rules.teams.sessions import get_session
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.runtimes import runtimes

_ANNOUNCEMENTS = {
    "initial": "Starting initial conversation",
    "resumed": "Resuming the conversation",
    "fresh": "Starting a fresh conversation",
    "additional": "Starting an additional conversation",
    "already-active": "Already running",
}


async def launch(
    host: Host,
    caller: Caller,
    session_id: str,
    member_id: str,
    request: LaunchRequest,
    token: str | None,
) -> LaunchResult:
    """Start a member's runtime, resuming its conversation or with Fresh.

    It begins no turn: only a message does.
    """
    started, report = True, {}
    if request.fresh:
        done = await replace(host, caller, session_id, member_id, request, token)
        runtime_id, report = done.runtime_id, vars(done)
    elif request.additional:
        with host.database.read() as tx:
            home, extra = host.settings.home, new_id("extra")
            plan = plan_for_member(tx, home, session_id, member_id, extra=extra)
        runtime_id = await host.runtimes.start(session_id, plan, "managed-project-agent")
    else:
        started, runtime_id = await _resume(host, session_id, member_id)
    with host.database.read() as tx:
        status = status_of(tx, host.runtimes.views, session_id, runtime_id)
    outcome = status.operation if started else "already-active"
    result = {"outcome": outcome, "message": _ANNOUNCEMENTS[outcome], "mesh_session_id": runtime_id}
    return LaunchResult.model_validate(result | report | {"launch": status})


async def stop(host: Host, session_id: str, member_id: str, token: str | None) -> list[str]:
    """Stop all a member's runtimes in the session, or none if another connection controls one."""
    with host.database.read() as tx:
        get_session(tx, session_id)
        get_bound(tx, session_id, member_id)
        own = runtimes.select().filter_by(session_id=session_id, member_id=member_id)
        running = tx.rows(own.where(ALIVE).order_by(runtimes.c.seq))
        for runtime in running:
            require_control(tx, runtime.id, token)
    await controls.stop(host, *running)
    return [runtime.id for runtime in running]


def set_concurrency(tx: Transaction, session_id: str, member_id: str, limit: int) -> None:
    """Set how many runtimes a member may have. A lower limit stops nothing that runs."""
    get_session(tx, session_id, lock=True)
    get_bound(tx, session_id, member_id)
    change_binding(tx, session_id, member_id, concurrency=limit)
    details = {"limit": limit}
    record(tx, session_id, "member.concurrency", member_id, member_id=member_id, details=details)


async def _resume(host: Host, session_id: str, member_id: str) -> tuple[bool, str]:
    try:
        started = await host.dispatcher.launch(session_id, member_id)
    except StateConflict as exc:
        with host.database.read() as tx:
            bound = get_bound(tx, session_id, member_id)
        # Unless another launch got there first, the refusal stands.
        running = bound.runtime_state != "terminal" and not bound.bar
        if not (bound.runtime_id and running) or isinstance(exc, BeingReplaced):
            raise
        return False, bound.runtime_id
    with host.database.read() as tx:
        bound = get_bound(tx, session_id, member_id)
    if bound.runtime_id is None or bound.runtime_state == "terminal":
        raise StateConflict(
            "the runtime ended as it started; see the session's status for the cause"
        )
    return started, bound.runtime_id
