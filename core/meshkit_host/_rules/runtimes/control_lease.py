"""One connection controls a runtime, under a lease. With no lease, anybody permitted may."""

import secrets
from typing import Any

from meshkit.wire import ControlGrant, Controller, ControlRequest, new_id, now
from meshkit_host._base.clock import shifted
from meshkit_host._base.errors import StateConflict
from meshkit_host._rules.audit.log import digest, record
from meshkit_host._rules.audit.session_events import append_event
from meshkit_host._rules.teams.sessions import get_session
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.launches import ControllerRow, controllers
from meshkit_host._store.tables.runtimes import RuntimeRow

_CODE = "NOT_CONTROLLER"


def controller_of(tx: Transaction, runtime_id: str) -> Controller | None:
    held = _lease(tx, runtime_id)
    return Controller.model_validate(held._asdict()) if held and held.expires_at > now() else None


def require_control(tx: Transaction, runtime_id: str, token: str | None) -> None:
    """Raise if another connection has control. An expired lease serves until one is taken."""
    if _holds(tx, runtime_id, token):
        return
    if other := controller_of(tx, runtime_id):
        raise StateConflict(
            f"{other.name!r} controls this runtime, and others only observe; "
            "act from there, or take over control first",
            code=_CODE,
            details={"meshSessionId": runtime_id, "controllerId": other.id},
        )


def take(
    tx: Transaction,
    row: RuntimeRow,
    caller_id: str,
    request: ControlRequest,
    held_token: str | None,
) -> ControlGrant:
    get_session(tx, row.session_id, lock=True)
    if not request.take_over:
        require_control(tx, row.id, held_token)
    previous, token = controller_of(tx, row.id), secrets.token_urlsafe(32)
    controller = Controller(id=new_id("ctl"), name=request.name, caller_id=caller_id, since=now())
    drop(tx, row.id)
    tx.execute(
        controllers.insert().values(
            **dict(controller),
            runtime_id=row.id,
            sha256=digest(token),
            lease_seconds=request.lease_seconds,
            expires_at=shifted(now(), request.lease_seconds),
        )
    )
    passed = {"from": previous.name} if previous else {}
    _report(tx, row, "transfer" if previous else "take", {"to": request.name} | passed)
    return ControlGrant(controller=controller, token=token)


def renew(tx: Transaction, row: RuntimeRow, token: str | None) -> None:
    if not (held := _holds(tx, row.id, token)):
        raise StateConflict(
            "this connection no longer controls the runtime; take it again", code=_CODE
        )
    extended = controllers.update().filter_by(runtime_id=row.id, id=held.id)
    tx.execute(extended.values(expires_at=shifted(now(), held.lease_seconds)))


def release(tx: Transaction, row: RuntimeRow, token: str | None) -> None:
    """End the token's lease, if it still has one."""
    get_session(tx, row.session_id, lock=True)
    if held := _holds(tx, row.id, token):
        drop(tx, row.id)
        _report(tx, row, "release", {"from": held.name})


def drop(tx: Transaction, runtime_id: str) -> None:
    tx.execute(controllers.delete().filter_by(runtime_id=runtime_id))


def _lease(tx: Transaction, runtime_id: str) -> ControllerRow | None:
    return tx.find(controllers.select().filter_by(runtime_id=runtime_id))


def _holds(tx: Transaction, runtime_id: str, token: str | None) -> ControllerRow | None:
    held = None if token is None else _lease(tx, runtime_id)
    return held if held and token and held.sha256 == digest(token) else None


def _report(tx: Transaction, row: RuntimeRow, verb: str, details: dict[str, str]) -> None:
    about: dict[str, Any] = {"member_id": row.member_id, "runtime_id": row.id}
    record(tx, row.session_id, f"control.{verb}", row.id, details=details, **about)
    append_event(tx, row.session_id, "mesh.control_changed", {"meshSessionId": row.id})
