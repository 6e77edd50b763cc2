"""Whether a caller may do a thing in a place. It is read from the records each time it is asked."""

from dataclasses import dataclass
from typing import cast

import sqlalchemy as sa

from meshkit.wire import MemberAccess
from meshkit_host._base.errors import Forbidden, RecordNotFound
from meshkit_host._base.permissions import Caller, Permission, Place, authorize
from meshkit_host._base.roles import permitted
from meshkit_host._rules.agents.agents import ceiling_of
from meshkit_host._rules.teams.bindings import BoundRow, get_bound
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.access import conversation_grants
from meshkit_host._store.tables.members import MemberRow
from meshkit_host._store.tables.runtimes import runtimes
from meshkit_host._store.tables.sessions import sessions

ACCESS = "access"
"""The topic that is notified when somebody may have lost a permission."""
_SHARED_IN_PROJECT = (Permission.READ_PROJECTS, Permission.READ_MEMORY)


@dataclass(frozen=True, kw_only=True)
class Target:
    """What a request names."""

    project_id: str | None = None
    session_id: str | None = None
    runtime_id: str | None = None
    member_id: str | None = None
    sifted: bool = False
    """The route itself keeps to the caller's place, so it need name none."""


def decide(tx: Transaction, caller: Caller, permission: Permission, target: Target) -> None:
    """Raise unless the caller may. What is outside its place is refused as if it weren't there."""
    if caller.place is None:
        authorize(caller, permission)
        return
    _require_inside(tx, caller.place, permission, target)
    member_id = target.member_id
    if target.runtime_id:
        own = runtimes.select().filter_by(id=target.runtime_id, session_id=target.session_id)
        if (runtime_row := tx.find(own)) is None:
            raise RecordNotFound(
                "this session has no such runtime; check the id and transcriptTargetId"
            )
        member_id = runtime_row.member_id
        if member_id is None and permission not in (Permission.READ_SESSION, Permission.OBSERVE):
            raise Forbidden("this runtime is no member's, so only the operator may direct it")
    if permission is Permission.OBSERVE and target.session_id:
        require_conversation(tx, caller, target.session_id, member_id)
    else:
        authorize(caller, permission)


def may_read_conversation(
    tx: Transaction, caller: Caller, session_id: str, member_id: str | None
) -> bool:
    """Return whether the caller may read a member's events, history and evidence."""
    if Permission.OBSERVE in caller.permissions:
        return True
    if Permission.READ_SESSION not in caller.permissions or member_id is None:
        return False
    grant = {"session_id": session_id, "reader_id": caller.id, "member_id": member_id}
    return caller.id == member_id or bool(tx.find(conversation_grants.select().filter_by(**grant)))


def require_conversation(
    tx: Transaction, caller: Caller, session_id: str, member_id: str | None
) -> None:
    if not may_read_conversation(tx, caller, session_id, member_id):
        raise Forbidden("reading another's conversation needs a grant of its own; ask the operator")


def access_of(tx: Transaction, member: MemberRow) -> MemberAccess:
    """Return what a member may do in its project or, given a `BoundRow`, in that session."""
    return access_under(ceiling_of(tx, member.agent_name), member)


def access_under(ceiling: list[str] | None, member: MemberRow) -> MemberAccess:
    """Return what a member may do, given its agent's ceiling."""
    bound = cast(BoundRow, member) if "session_id" in member._fields else None
    in_project = member.without or []
    in_session = (bound.binding_without if bound else None) or []
    held = permitted(member.role, without=[*in_project, *in_session], ceiling=ceiling)
    return MemberAccess(
        project_member_id=member.id,
        session_id=bound.session_id if bound else None,
        role=member.role,
        without_in_project=in_project,
        without_in_session=in_session,
        ceiling=ceiling,
        permissions=sorted(held),
    )


def member_as_caller(tx: Transaction, session_id: str, member_id: str) -> Caller:
    """Return a member as a caller, with no permission if it may not work in the session now."""
    bound = get_bound(tx, session_id, member_id)
    held = frozenset(() if bound.bar else map(Permission, access_of(tx, bound).permissions))
    return Caller(
        member_id, held, "http", place=Place(bound.project_id, session_id), role=bound.role
    )


def _require_inside(tx: Transaction, place: Place, permission: Permission, target: Target) -> None:
    if target.project_id not in (None, place.project_id):
        raise RecordNotFound("there is no such project; list them with GET /v1/workplace/projects")
    if target.session_id is not None:
        project = sa.select(sessions.c.project_id).filter_by(id=target.session_id)
        inside = tx.execute(project).scalar() == place.project_id
        if not inside or place.session_id not in (None, target.session_id):
            raise RecordNotFound("there is no such session; list them with GET /v1/sessions")
    elif not (target.sifted or permission is Permission.READ_HOST):
        if target.project_id is None:
            raise Forbidden("this is for the whole host, and your token is for one project")
        if place.session_id and permission not in _SHARED_IN_PROJECT:
            raise Forbidden("this is for the whole project, and your token is for one session")
