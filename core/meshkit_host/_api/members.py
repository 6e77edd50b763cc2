"""The routes of a project's members and their part in sessions."""

from typing import Annotated

from fastapi import Header

from meshkit.wire import (
    CheckoutChoice,
    Deleted,
    Invitation,
    MemberChange,
    NewSessionMember,
    Registration,
    RegistrationList,
    RoleBody,
    Roster,
    SessionMember,
    SessionMemberList,
)
from meshkit_host._api.routing import ThisHost, needs, router
from meshkit_host._base.permissions import Caller, Permission
from meshkit_host._http.idempotency import Once
from meshkit_host._operations.checkouts import apply_choice, check_choice, unmerged_warnings
from meshkit_host._operations.folder_changes import apply_folders
from meshkit_host._rules.access.narrowing import set_role
from meshkit_host._rules.messages import invitations
from meshkit_host._rules.teams import members
from meshkit_host._rules.teams.bindings import BoundRow, as_session_member, list_bound
from meshkit_host._rules.teams.sessions import get_session, require_version
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.members import bindings

routes = router("/v1", "members")
_BOUND = "/sessions/{session_id}/members"
_MEMBER = "/projects/{project_id}/members/{member_id}"
_READ_SESSION = [needs(Permission.READ_SESSION)]
_READ_PROJECT = [needs(Permission.READ_PROJECTS)]
_MANAGE = [needs(Permission.MANAGE_MEMBERS)]
_Manager = Annotated[Caller, needs(Permission.MANAGE_MEMBERS)]


@routes.get(_BOUND, dependencies=_READ_SESSION)
async def list_session_members(host: ThisHost, session_id: str) -> SessionMemberList:
    """List the session's members, but for those who have left."""
    with host.database.read() as tx:
        get_session(tx, session_id)
        return SessionMemberList(members=list(map(as_session_member, list_bound(tx, session_id))))


@routes.get("/sessions/{session_id}/project-roster", dependencies=_READ_SESSION)
async def get_roster(host: ThisHost, session_id: str) -> Roster:
    """List every member of the session's project, with the disabled and the unbound."""
    with host.database.read() as tx:
        project_id = get_session(tx, session_id).project_id
        rows = members.roster(tx, project_id) if project_id else []
    return Roster(members=list(map(members.as_member, rows)))


@routes.post(_BOUND, status_code=201)
async def invite_member(
    caller: _Manager,
    host: ThisHost,
    once: Once,
    session_id: str,
    body: Invitation | NewSessionMember,
) -> SessionMember:
    """Add a member to the session.

    A template always gives the same member. Naming an agent makes a new one each time.
    """

    def join(tx: Transaction) -> BoundRow:
        return invitations.invite(tx, session_id, body, caller.transport, body)

    await check_choice(host, session_id, body, join)
    with host.database.write() as tx:
        joined = once(tx, SessionMember, lambda: as_session_member(join(tx)))
    await apply_choice(host, session_id, joined.member.id)
    return joined


@routes.put(f"{_BOUND}/{{member_id}}")
async def bind_member(
    caller: _Manager,
    host: ThisHost,
    session_id: str,
    member_id: str,
    body: CheckoutChoice | None = None,
) -> SessionMember:
    """Bind one of the project's members, or bind it again. Safe to repeat.

    A change of `readOnly` stops its runtimes, so that it holds at once.
    """

    def join(tx: Transaction) -> BoundRow:
        return invitations.invite(tx, session_id, member_id, caller.transport, body)

    await check_choice(host, session_id, body or CheckoutChoice(), join)
    with host.database.write() as tx:
        joined = as_session_member(join(tx))
    await apply_choice(host, session_id, member_id)
    return joined


@routes.delete(f"{_BOUND}/{{member_id}}")
async def remove_member(
    caller: _Manager, host: ThisHost, session_id: str, member_id: str
) -> Deleted:
    """Take a member out of this session, and stop its runtime here. It stays on the roster.

    Its own checkout stays too, and the reply warns of work there that isn't merged.
    """
    with host.database.write() as tx:
        invitations.remove(tx, session_id, member_id, caller.transport)
    own = (bindings.c.session_id == session_id) & (bindings.c.member_id == member_id)
    return Deleted(warnings=await unmerged_warnings(host, own))


@routes.get("/projects/{project_id}/members", dependencies=_READ_PROJECT)
async def list_registrations(host: ThisHost, project_id: str) -> RegistrationList:
    with host.database.read() as tx:
        return RegistrationList(registrations=members.registrations(tx, project_id))


@routes.get(_MEMBER, dependencies=_READ_PROJECT)
async def get_registration(host: ThisHost, project_id: str, member_id: str) -> Registration:
    with host.database.read() as tx:
        return members.as_registration(members.get_member(tx, project_id, member_id))


@routes.patch(_MEMBER, dependencies=_MANAGE)
async def change_member(
    host: ThisHost, project_id: str, member_id: str, body: MemberChange
) -> Registration:
    """Change a member.

    Disabling it stops its runtimes. Other changes reach a runtime at its next launch.
    """
    with host.database.write() as tx:
        changed = members.as_registration(members.change_member(tx, project_id, member_id, body))
    if "working_directory_override" not in body.model_fields_set:
        return changed
    unmoved = await apply_folders(host, bindings.c.member_id == member_id)
    return changed.model_copy(update={"needs_fresh": unmoved})


@routes.put(f"{_MEMBER}/role")
async def set_member_role(
    caller: _Manager,
    host: ThisHost,
    project_id: str,
    member_id: str,
    body: RoleBody,
    if_match: Annotated[str | None, Header()] = None,
) -> Registration:
    """Set a member's role, from its next action on."""
    with host.database.write() as tx:
        require_version(members.get_member(tx, project_id, member_id).updated_at, if_match)
        member = set_role(tx, caller, project_id, member_id, body.role)
    return members.as_registration(member)
