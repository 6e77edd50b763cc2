"""Fresh: a controlled replacement of a member's conversation.

1. The binding is held. From then on the runtime begins no turn and is allowed no tool call, and
   nobody else can launch the member.
2. Actions that are under way get some time to end.
3. The runtime is stopped. If that leaves an effect unknown, nothing is launched.
4. One commit applies the work decision, passes over the old messages and admits the new runtime.
"""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import anyio
import sqlalchemy as sa

from meshkit import MeshkitError
from meshkit.wire import AuditRecord, LaunchRequest, now
from meshkit_host._base.clock import shifted
from meshkit_host._base.errors import StateConflict, StoreError
from meshkit_host._base.permissions import Caller
from meshkit_host._host import Host
from meshkit_host._rules.audit.actions import uncertain_actions, under_way
from meshkit_host._rules.audit.log import record
from meshkit_host._rules.messages.deliveries import DUE, hold_back, pass_over, queued_for
from meshkit_host._rules.runtimes import lifecycle
from meshkit_host._rules.runtimes.control_lease import require_control
from meshkit_host._rules.runtimes.inputs import cancel_queued
from meshkit_host._rules.runtimes.member_launch import plan_for_member
from meshkit_host._rules.teams.bindings import (
    BoundRow,
    change_binding,
    get_working,
    require_unreplaced,
)
from meshkit_host._rules.teams.sessions import get_session
from meshkit_host._rules.work.at_launch import decide_work
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.deliveries import deliveries
from meshkit_host._store.tables.members import bindings
from meshkit_host._store.tables.runtimes import RuntimeRow

_SECONDS_TO_STOP = 120
_POLL = 0.05
_MOST_NAMED = 5
_OLD = "it was sent before a fresh conversation began"


@dataclass
class Replaced:
    runtime_id: str = ""
    settled: tuple[AuditRecord, ...] = ()
    dropped_messages: int = 0


async def replace(
    host: Host,
    caller: Caller,
    session_id: str,
    member_id: str,
    request: LaunchRequest,
    token: str | None,
) -> Replaced:
    def admit(tx: Transaction) -> RuntimeRow:
        _require_safe(tx, session_id, member_id)
        decide_work(tx, caller, session_id, member_id, request)
        old = queued_for(session_id, member_id) & (deliveries.c.seq <= newest)
        done.dropped_messages = pass_over(tx, old, "failed", _OLD)
        if bound.runtime_id:
            cancel_queued(tx, lifecycle.get_runtime(tx, session_id, bound.runtime_id))
        _let_go(tx, bound, until)
        new: RuntimeRow = lifecycle.create(tx, session_id, prepared.plan, "managed-project-agent")
        return new

    with host.database.read() as tx:
        plan = plan_for_member(tx, host.settings.home, session_id, member_id, fresh=True)
    # Whatever can be refused is refused before the old runtime is touched.
    prepared = await host.runtimes.prepare(session_id, plan)
    with host.database.write() as tx:
        get_session(tx, session_id, lock=True)
        bound = get_working(tx, session_id, member_id)
        require_unreplaced(bound, bound.runtime_id)
        if bound.runtime_id and bound.runtime_state != "terminal":
            require_control(tx, bound.runtime_id, token)
        _require_safe(tx, session_id, member_id)
        with tx.rehearsal():
            decide_work(tx, caller, session_id, member_id, request)
        until = shifted(now(), request.settle_seconds + _SECONDS_TO_STOP)
        change_binding(
            tx, session_id, member_id, replacing_until=until, replacing_host_id=host.cluster.id
        )
        newest = tx.execute(sa.select(sa.func.max(deliveries.c.seq))).scalar() or 0
        done = Replaced(settled=tuple(under_way(tx, bound.runtime_id) if bound.runtime_id else ()))
        about: dict[str, Any] = {"member_id": member_id, "runtime_id": bound.runtime_id}
        decision = request.model_dump(include={"work", "tasks"})
        record(tx, session_id, "runtime.replace", member_id, details=decision, **about)
    try:
        if bound.runtime_id:
            await _wind_down(host, bound.runtime_id, request.settle_seconds)
        with host.database.read() as tx:
            latest = plan_for_member(tx, host.settings.home, session_id, member_id, fresh=True)
        if latest != plan:
            prepared = await host.runtimes.prepare(session_id, latest)
        host.runtimes.require_fit()
        done.runtime_id = await host.runtimes.launch(session_id, prepared, admit)
    except MeshkitError:
        if bound.runtime_id:
            # What waits for the member must not bring the old conversation back by itself.
            with suppress(StoreError), host.database.write() as tx:
                hold_back(tx, lifecycle.get_runtime(tx, session_id, bound.runtime_id))
        raise
    finally:
        with suppress(StoreError), host.database.write() as tx:  # Else it runs out by itself.
            _let_go(tx, bound, until)
    return done


async def _wind_down(host: Host, runtime_id: str, seconds: float) -> None:
    def at_work() -> bool:
        with host.database.read() as tx:
            actions = under_way(tx, runtime_id) if host.runtimes.is_running(tx, runtime_id) else []
        return any(action.outcome == "started" and action.writes for action in actions)

    with anyio.move_on_after(seconds):
        while at_work():
            await anyio.sleep(_POLL)
    await host.runtimes.end(runtime_id)


def _require_safe(tx: Transaction, session_id: str, member_id: str) -> None:
    if unknown := uncertain_actions(tx, session_id, member_id=member_id):
        named = (f"{a.id} ({a.record.target or a.record.tool})" for a in unknown[:_MOST_NAMED])
        raise StateConflict(
            f"no fresh conversation was started, since the effect of {len(unknown)} action(s) is "
            f"unknown: {', '.join(named)}; check what happened and resolve that, then try again",
            code="REPLACEMENT_UNSAFE",
            details={"actionIds": [action.id for action in unknown]},
        )


def _let_go(tx: Transaction, bound: BoundRow, until: str) -> None:
    held = {"session_id": bound.session_id, "member_id": bound.id, "replacing_until": until}
    tx.execute(bindings.update().filter_by(**held).values(replacing_until=None))
    tx.notify(DUE)
