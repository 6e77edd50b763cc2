"""What a coordinator may do without asking the operator."""

from meshkit.wire import Bounds, Delegation, NewRegistration, new_id, now
from meshkit_host._base.clock import shifted
from meshkit_host._base.errors import RecordNotFound, StateConflict
from meshkit_host._base.permissions import Caller, Permission, authorize, require_held
from meshkit_host._base.roles import ROLES
from meshkit_host._rules.access.holders import get_holder
from meshkit_host._rules.access.tokens import unexpired
from meshkit_host._rules.agents.agents import get_agent
from meshkit_host._rules.audit.log import record
from meshkit_host._rules.teams.bindings import get_bound, project_of
from meshkit_host._rules.teams.sessions import get_session
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.grants import DelegationRow, delegations


def delegate(
    tx: Transaction, caller: Caller, session_id: str, holder_id: str, bounds: Bounds
) -> Delegation:
    """Set a holder's delegation in a session, in place of any that it had."""
    get_session(tx, session_id, lock=True)
    needed = {Permission.REGISTER} if bounds.agents else set()
    needed |= {Permission.ASSIGN} if bounds.assignees else set()
    require_held(caller, needed | (ROLES[bounds.max_role] if bounds.agents else set()))
    if lacking := needed - get_holder(tx, session_id, holder_id).permissions:
        raise StateConflict(f"the holder lacks {min(lacking)}; make it a coordinator first")
    for name in bounds.agents:
        get_agent(tx, name)
    for member_id in () if bounds.assignees == "all" else bounds.assignees:
        get_bound(tx, session_id, member_id)
    tx.execute(delegations.delete().filter_by(session_id=session_id, holder_id=holder_id))
    insert = delegations.insert().values(
        id=new_id("dlg"),
        session_id=session_id,
        holder_id=holder_id,
        agents=bounds.agents,
        max_role=bounds.max_role,
        registrations_left=bounds.max_registrations,
        assignees=bounds.assignees,
        granted_by=caller.id,
        created_at=now(),
        expires_at=bounds.expires_in and shifted(now(), bounds.expires_in),
    )
    made = _as_delegation(tx.one(delegations.returning(insert)))
    record(tx, session_id, "delegation.grant", holder_id, details=made.model_dump())
    return made


def withdraw(tx: Transaction, session_id: str, holder_id: str) -> None:
    get_session(tx, session_id, lock=True)
    own = delegations.delete().filter_by(session_id=session_id, holder_id=holder_id)
    if not tx.execute(own).rowcount:
        raise RecordNotFound("it has no delegation in this session; list the delegations")
    record(tx, session_id, "delegation.revoke", holder_id)


def list_delegations(tx: Transaction, session_id: str) -> list[Delegation]:
    project_of(tx, session_id)
    own = delegations.select().filter_by(session_id=session_id).where(unexpired(delegations))
    return list(map(_as_delegation, tx.rows(own.order_by(delegations.c.seq))))


def delegation_of(tx: Transaction, session_id: str, holder_id: str) -> Delegation | None:
    own = delegations.select().filter_by(session_id=session_id, holder_id=holder_id)
    row = tx.find(own.where(unexpired(delegations)))
    return _as_delegation(row) if row else None


def authority_to_assign(
    tx: Transaction, caller: Caller, session_id: str, assignee_id: str
) -> str | None:
    """Return what lets the caller assign work to this member, in the audit's words, or None.

    The operator and an owner need no delegation. For a coordinator, None means `ask_to_assign`.
    """
    if Permission.ASSIGN not in caller.permissions:
        return None
    if caller.place is None or Permission.APPROVE_WORK in caller.permissions:
        return f"role {caller.role}" if caller.role else str(Permission.ASSIGN)
    held = delegation_of(tx, session_id, caller.id)
    covered = held and (held.assignees == "all" or assignee_id in held.assignees)
    return f"delegation {held.id}" if held and covered else None


def bound_passed(caller: Caller, held: Delegation | None, new: NewRegistration) -> str | None:
    """Return why this registration needs the operator, if it does."""
    authorize(caller, Permission.REGISTER)
    if not ROLES[new.role] <= caller.permissions:
        return f"a {new.role} may do more than the requester"
    if caller.place is None:
        return None
    if held is None:
        return "the requester has no delegation in this session"
    if new.agent_name not in held.agents:
        return "the delegation doesn't name this agent"
    if not ROLES[new.role] <= ROLES[held.max_role]:
        return f"the delegation goes no higher than {held.max_role}"
    return None if held.registrations_left else "the delegation's registrations are used up"


def spend(tx: Transaction, held: Delegation, member_id: str) -> None:
    assignees = "all" if held.assignees == "all" else [*held.assignees, member_id]
    left = {"registrations_left": held.registrations_left - 1, "assignees": assignees}
    tx.execute(delegations.update().filter_by(id=held.id).values(left))


def _as_delegation(row: DelegationRow) -> Delegation:
    return Delegation.model_validate(row._asdict())
