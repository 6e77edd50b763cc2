"""Changing what a member may do. Whoever changes it must hold all that the member gains."""

from collections.abc import Sequence

from meshkit.wire import MemberAccess, MemberRole
from meshkit_host._base.permissions import Caller, Permission, known, require_held
from meshkit_host._rules.access.deciding import access_of
from meshkit_host._rules.audit.log import record
from meshkit_host._rules.audit.session_events import append_event
from meshkit_host._rules.teams.bindings import change_binding, get_bound
from meshkit_host._rules.teams.members import get_member, update_member
from meshkit_host._rules.teams.sessions import get_session
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.members import MemberRow


def set_role(
    tx: Transaction, caller: Caller, project_id: str, member_id: str, role: MemberRole
) -> MemberRow:
    before = access_of(tx, get_member(tx, project_id, member_id))
    member = update_member(tx, project_id, member_id, {"role": role})
    _account(tx, caller, project_id, "member.role", before, access_of(tx, member))
    return member


def narrow_member(
    tx: Transaction, caller: Caller, project_id: str, member_id: str, without: Sequence[str]
) -> MemberAccess:
    before = access_of(tx, get_member(tx, project_id, member_id))
    member = update_member(tx, project_id, member_id, {"without": known(without)})
    return _account(tx, caller, project_id, "member.narrow", before, access_of(tx, member))


def narrow_binding(
    tx: Transaction, caller: Caller, session_id: str, member_id: str, without: Sequence[str]
) -> MemberAccess:
    get_session(tx, session_id, lock=True)
    before = access_in_session(tx, session_id, member_id)
    change_binding(tx, session_id, member_id, without=known(without))
    append_event(tx, session_id, "member.updated", {"projectMemberId": member_id})
    after = access_in_session(tx, session_id, member_id)
    return _account(tx, caller, session_id, "binding.narrow", before, after)


def access_in_session(tx: Transaction, session_id: str, member_id: str) -> MemberAccess:
    get_session(tx, session_id)
    return access_of(tx, get_bound(tx, session_id, member_id))


def _account(
    tx: Transaction,
    caller: Caller,
    scope: str,
    operation: str,
    before: MemberAccess,
    after: MemberAccess,
) -> MemberAccess:
    gained = set(map(Permission, after.permissions)).difference(before.permissions)
    require_held(caller, gained)
    lost = set(before.permissions).difference(after.permissions)
    details = {"role": after.role, "gained": sorted(gained), "lost": sorted(lost)}
    member_id = after.project_member_id
    record(tx, scope, operation, member_id, member_id=member_id, details=details)
    return after
