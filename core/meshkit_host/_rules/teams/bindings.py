"""Which members take part in a session, and which runtime is each one's there."""

from typing import Any, Literal

import sqlalchemy as sa

from meshkit.wire import (
    CheckoutKind,
    Details,
    LifecycleState,
    RuntimeHealth,
    SessionBinding,
    SessionMember,
    Termination,
    now,
)
from meshkit_host._base.errors import Invalid, RecordNotFound, StateConflict
from meshkit_host._rules.audit.log import record
from meshkit_host._rules.audit.session_events import append_event
from meshkit_host._rules.teams.members import as_member, get_member
from meshkit_host._rules.teams.sessions import CLOSED_BECAUSE, get_session
from meshkit_host._store.database import Transaction
from meshkit_host._store.prepared import prepared
from meshkit_host._store.schema import Json, typed
from meshkit_host._store.tables.agents import DISABLED, agents
from meshkit_host._store.tables.members import MemberRow, bindings, members
from meshkit_host._store.tables.projects import projects
from meshkit_host._store.tables.runtimes import RuntimeRow, runtimes
from meshkit_host._store.tables.sessions import sessions

MAX_BOUND = 100

# All that keeps a bound member from working, with what to tell whoever wants it to.
_BARS = (
    (sessions.c.deleted_at.is_not(None), "this session has been deleted"),
    (CLOSED_BECAUSE.is_not(None), CLOSED_BECAUSE),
    (bindings.c.lifecycle != "active", "this member has left the session; bind it again first"),
    (members.c.lifecycle != "enabled", "this member is disabled; enable it first"),
    (agents.c.name.is_(None), "this member's agent has been removed; add it again first"),
    (DISABLED, "this member's agent is disabled; enable it first"),
)
BAR = sa.case(*_BARS)
_READ_ONLY = sa.func.coalesce(bindings.c.read_only, sa.false())
_CHECKOUT = sa.func.coalesce(
    bindings.c.checkout, sa.case((~_READ_ONLY, sessions.c.checkout)), "shared"
)


class BoundRow(MemberRow):
    """A member together with its binding to one session, and its current runtime there."""

    session_id: str
    binding_lifecycle: Literal["active", "left"]
    binding_without: list[str] | None
    last_delivered_seq: int
    last_visible_seq: int
    runtime_id: str | None
    concurrency: int
    replacing_until: str | None
    checkout: CheckoutKind
    read_only: bool
    binding_created_at: str
    binding_updated_at: str
    runtime_state: LifecycleState | None
    termination: Json | None
    bar: str | None
    """Why it may not work now, if it may not."""


BOUND = typed(
    BoundRow,
    sa.select(
        members,
        bindings.c.session_id,
        bindings.c.lifecycle.label("binding_lifecycle"),
        bindings.c.without.label("binding_without"),
        bindings.c.last_delivered_seq,
        bindings.c.last_visible_seq,
        bindings.c.runtime_id,
        bindings.c.concurrency,
        bindings.c.replacing_until,
        _CHECKOUT.label("checkout"),
        _READ_ONLY.label("read_only"),
        bindings.c.created_at.label("binding_created_at"),
        bindings.c.updated_at.label("binding_updated_at"),
        runtimes.c.state.label("runtime_state"),
        runtimes.c.termination,
        BAR.label("bar"),
    )
    .join_from(bindings, members, members.c.id == bindings.c.member_id)
    .join(sessions, sessions.c.id == bindings.c.session_id)
    .join(projects, projects.c.id == members.c.project_id)
    .outerjoin(agents, agents.c.name == members.c.agent_name)
    .outerjoin(runtimes, runtimes.c.id == bindings.c.runtime_id),
)
_IN_SESSION = BOUND.where(bindings.c.session_id == sa.bindparam("session_id"))
_ONE = prepared(_IN_SESSION.where(bindings.c.member_id == sa.bindparam("member_id")))
_ACTIVE = prepared(_IN_SESSION.where(bindings.c.lifecycle == "active").order_by(members.c.seq))


def project_of(tx: Transaction, session_id: str) -> str:
    if (project_id := get_session(tx, session_id).project_id) is None:
        raise Invalid("only a project's session has members; create one under a project")
    return project_id


def get_bound(tx: Transaction, session_id: str, member_id: str) -> BoundRow:
    """Return a member with its binding to the session, even if it has left."""
    if (bound := tx.find(_ONE, session_id=session_id, member_id=member_id)) is None:
        raise RecordNotFound("this session has no such member; list its members")
    return bound


def get_working(tx: Transaction, session_id: str, member_id: str) -> BoundRow:
    """Return a session's member, and raise unless it may work there now."""
    if (bound := get_bound(tx, session_id, member_id)).bar:
        raise StateConflict(bound.bar)
    return bound


def list_bound(tx: Transaction, session_id: str) -> list[BoundRow]:
    """List a session's members in the roster's order, but for those who have left."""
    return tx.rows(_ACTIVE, session_id=session_id)


def bind(tx: Transaction, session_id: str, member_id: str) -> BoundRow:
    """Add a member to a session.

    Safe to repeat. One who had left gets its cursors and its conversation back.
    """
    get_session(tx, session_id, lock=True)
    if get_member(tx, project_of(tx, session_id), member_id).lifecycle != "enabled":
        raise StateConflict("this member is disabled; enable it first")
    active = [bound.id for bound in list_bound(tx, session_id)]
    if member_id not in active:
        if len(active) >= MAX_BOUND:
            raise StateConflict(f"a session has at most {MAX_BOUND} members; remove one first")
        if not change_binding(tx, session_id, member_id, lifecycle="active"):
            at = now()
            new = bindings.insert().values(lifecycle="active", created_at=at, updated_at=at)
            tx.execute(new.values(session_id=session_id, member_id=member_id))
        append_event(tx, session_id, "member.joined", {"projectMemberId": member_id})
        record(tx, session_id, "member.join", member_id, member_id=member_id)
    return get_bound(tx, session_id, member_id)


def leave(tx: Transaction, session_id: str, member_id: str) -> None:
    """Mark a member as having left a session. Safe to repeat."""
    get_session(tx, session_id, lock=True)
    if get_bound(tx, session_id, member_id).binding_lifecycle != "left":
        change_binding(tx, session_id, member_id, lifecycle="left")
        append_event(tx, session_id, "member.left", {"projectMemberId": member_id})
        record(tx, session_id, "member.leave", member_id, member_id=member_id)


def make_current(tx: Transaction, runtime_row: RuntimeRow, *, new: bool) -> None:
    """Make a runtime its member's current one.

    It is called as a process is admitted, so of any launches at once exactly one gets by.
    """
    get_session(tx, runtime_row.session_id, lock=True)
    assert runtime_row.member_id is not None
    bound = get_working(tx, runtime_row.session_id, runtime_row.member_id)
    if runtime_row.extra:
        _require_room(tx, bound, runtime_row)
        return
    require_unreplaced(bound, bound.runtime_id)
    if bound.runtime_id == runtime_row.id:
        return
    details: Details = {"meshSessionId": bound.runtime_id or ""}
    if not new:
        raise StateConflict("this runtime has been replaced; use the current one", details=details)
    if bound.runtime_state not in (None, "terminal"):
        raise StateConflict("this member is running already; use that runtime", details=details)
    change_binding(tx, runtime_row.session_id, runtime_row.member_id, runtime_id=runtime_row.id)


class BeingReplaced(StateConflict):
    """Fresh is replacing the member's current runtime."""


def is_being_replaced(bound: BoundRow, runtime_id: str | None) -> bool:
    return bound.runtime_id == runtime_id and (bound.replacing_until or "") > now()


def require_unreplaced(bound: BoundRow, runtime_id: str | None) -> None:
    if is_being_replaced(bound, runtime_id):
        raise BeingReplaced(
            "a fresh conversation is replacing this one, so start nothing new in it",
            code="BEING_REPLACED",
        )


def _require_room(tx: Transaction, bound: BoundRow, extra: RuntimeRow) -> None:
    others = (
        runtimes.c.session_id == bound.session_id,
        runtimes.c.member_id == bound.id,
        runtimes.c.extra != extra.extra,
        runtimes.c.state != "terminal",
    )
    if tx.count(runtimes, *others) >= bound.concurrency - 1:
        raise StateConflict(
            f"this member's concurrency is {bound.concurrency}, its current runtime included; "
            "raise it, or stop an additional runtime",
            code="CONCURRENCY_LIMIT",
        )


def change_binding(tx: Transaction, session_id: str, member_id: str, **values: Any) -> bool:
    update = bindings.update().where(_binding(session_id, member_id))
    return bool(tx.execute(update.values(**values, updated_at=now())).rowcount)


def as_session_member(bound: BoundRow) -> SessionMember:
    binding = SessionBinding(
        session_id=bound.session_id,
        project_member_id=bound.id,
        last_delivered_seq=bound.last_delivered_seq,
        last_visible_seq=bound.last_visible_seq,
        current_native_runtime_session_id=bound.runtime_id,
        lifecycle=bound.binding_lifecycle,
        last_health=_health(bound),
        created_at=bound.binding_created_at,
        updated_at=bound.binding_updated_at,
    )
    return SessionMember(member=as_member(bound), binding=binding)


def _health(bound: BoundRow) -> RuntimeHealth | None:
    if bound.termination:
        return Termination.model_validate(bound.termination).kind
    if bound.runtime_state == "starting":
        return "starting"
    return "running" if bound.runtime_state else None


def _binding(session_id: str, member_id: str) -> sa.ColumnElement[bool]:
    return sa.and_(bindings.c.session_id == session_id, bindings.c.member_id == member_id)
