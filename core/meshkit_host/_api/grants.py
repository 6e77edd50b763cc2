"""The routes of permissions, tokens, delegations and requests for access."""

import functools
from typing import Annotated

from fastapi import Query

from meshkit import wire
from meshkit.wire import NO_NUL, Deleted, SessionReply
from meshkit_host._api.routing import ThisHost, needs, router
from meshkit_host._base.errors import StateConflict
from meshkit_host._base.permissions import Caller, Permission, columns_of
from meshkit_host._base.roles import ROLES
from meshkit_host._http.idempotency import Once
from meshkit_host._operations.usage import with_usage
from meshkit_host._rules.access import (
    adoption,
    conversations,
    delegation,
    issuing,
    narrowing,
    registration,
    requests,
)
from meshkit_host._rules.access.deciding import access_of
from meshkit_host._rules.teams.members import get_member
from meshkit_host._rules.teams.origin import require_authority
from meshkit_host._rules.teams.sessions import get_session
from meshkit_host._rules.work import request_answers
from meshkit_host._store.scopes import WHOLE_HOST

routes = router("/v1", "access")
_PROJECT = "/projects/{project_id}"
_SESSION = "/sessions/{session_id}"
_ACCESS = "/members/{member_id}/access"
_READ = [needs(Permission.READ_SESSION)]
_MANAGE = [needs(Permission.MANAGE_ACCESS)]
_Manager = Annotated[Caller, needs(Permission.MANAGE_ACCESS)]
_Sharer = Annotated[Caller, needs(Permission.SHARE_CONVERSATION)]


@routes.get("/roles", dependencies=[needs(Permission.READ_HOST)])
async def list_roles() -> wire.RoleList:
    roles = [wire.Role(name=name, permissions=sorted(held)) for name, held in ROLES.items()]
    return wire.RoleList(roles=roles)


@routes.get("/identity")
async def get_identity(caller: Annotated[Caller, needs(Permission.READ_HOST)]) -> wire.Identity:
    place = columns_of(caller.place)
    held = sorted(map(str, caller.permissions))
    return wire.Identity(id=caller.id, role=caller.role, permissions=held, **place)


@routes.get(_PROJECT + _ACCESS, dependencies=[needs(Permission.READ_PROJECTS)])
async def get_member_access(host: ThisHost, project_id: str, member_id: str) -> wire.MemberAccess:
    with host.database.read() as tx:
        return access_of(tx, get_member(tx, project_id, member_id))


@routes.put(_PROJECT + _ACCESS)
async def narrow_member(
    caller: _Manager, host: ThisHost, project_id: str, member_id: str, body: wire.Narrowing
) -> wire.MemberAccess:
    """Set what is taken from a member's role in all its sessions, from its next action on."""
    with host.database.write() as tx:
        return narrowing.narrow_member(tx, caller, project_id, member_id, body.without)


@routes.get(_SESSION + _ACCESS, dependencies=_READ)
async def get_binding_access(host: ThisHost, session_id: str, member_id: str) -> wire.MemberAccess:
    with host.database.read() as tx:
        return narrowing.access_in_session(tx, session_id, member_id)


@routes.put(_SESSION + _ACCESS)
async def narrow_binding(
    caller: _Manager, host: ThisHost, session_id: str, member_id: str, body: wire.Narrowing
) -> wire.MemberAccess:
    """Set what is taken from a member's role in this session, from its next action on."""
    with host.database.write() as tx:
        return narrowing.narrow_binding(tx, caller, session_id, member_id, body.without)


@routes.post(f"{_PROJECT}/tokens", status_code=201)
async def issue_token(
    caller: _Manager, host: ThisHost, project_id: str, body: wire.NewToken
) -> wire.IssuedToken:
    """Issue a token for this project.

    It takes no Idempotency-Key, since a stored reply would hold the secret.
    """
    with host.database.write() as tx:
        return issuing.issue(tx, caller, project_id, body)


@routes.get(f"{_PROJECT}/tokens", dependencies=_MANAGE)
async def list_tokens(host: ThisHost, project_id: str) -> wire.TokenList:
    with host.database.read() as tx:
        return wire.TokenList(tokens=issuing.list_tokens(tx, project_id))


@routes.delete(f"{_PROJECT}/tokens/{{token_id}}", dependencies=_MANAGE)
async def revoke_token(host: ThisHost, project_id: str, token_id: str) -> Deleted:
    """Revoke a token, and cut off its open streams."""
    with host.database.write() as tx:
        issuing.revoke(tx, project_id, token_id)
    return Deleted()


@routes.post(f"{_SESSION}/conversation-grants", status_code=201)
async def grant_conversation(
    caller: _Sharer, host: ThisHost, session_id: str, body: wire.NewConversationGrant
) -> wire.ConversationGrant:
    """Let a reader see a member's conversations in this session.

    The reader isn't told, and nothing is loaded for it. Safe to repeat.
    """
    with host.database.write() as tx:
        return conversations.grant(tx, caller, session_id, body)


@routes.get(f"{_SESSION}/conversation-grants", dependencies=_READ)
async def list_conversation_grants(host: ThisHost, session_id: str) -> wire.ConversationGrantList:
    with host.database.read() as tx:
        return wire.ConversationGrantList(grants=conversations.list_grants(tx, session_id))


@routes.delete(f"{_SESSION}/conversation-grants/{{grant_id}}")
async def revoke_conversation_grant(
    caller: _Sharer, host: ThisHost, session_id: str, grant_id: str
) -> Deleted:
    with host.database.write() as tx:
        conversations.revoke(tx, caller, session_id, grant_id)
    return Deleted()


@routes.put(f"{_SESSION}/delegations/{{holder_id}}")
async def delegate(
    caller: _Manager, host: ThisHost, session_id: str, holder_id: str, body: wire.Bounds
) -> wire.Delegation:
    """Set the bounds within which a holder may assign work and add members.

    The holder is a member or a token, and a coordinator at least.
    """
    with host.database.write() as tx:
        return delegation.delegate(tx, caller, session_id, holder_id, body)


@routes.get(f"{_SESSION}/delegations", dependencies=_READ)
async def list_delegations(host: ThisHost, session_id: str) -> wire.DelegationList:
    with host.database.read() as tx:
        return wire.DelegationList(delegations=delegation.list_delegations(tx, session_id))


@routes.delete(f"{_SESSION}/delegations/{{holder_id}}", dependencies=_MANAGE)
async def withdraw_delegation(host: ThisHost, session_id: str, holder_id: str) -> Deleted:
    with host.database.write() as tx:
        delegation.withdraw(tx, session_id, holder_id)
    return Deleted()


@routes.post(f"{_SESSION}/registrations")
async def register_member(
    caller: Annotated[Caller, needs(Permission.REGISTER)],
    host: ThisHost,
    once: Once,
    session_id: str,
    body: wire.NewRegistration,
) -> wire.RegistrationResult:
    """Add a member. Beyond the caller's delegation, only ask the operator for it."""
    with host.database.write() as tx:
        require_authority(get_session(tx, session_id), caller.transport)
        work = functools.partial(registration.register, tx, caller, session_id, body)
        return once(tx, wire.RegistrationResult, work)


@routes.get("/access-requests")
async def list_access_requests(
    caller: Annotated[Caller, needs(Permission.READ_SESSION, sifts=True)],
    host: ThisHost,
    state: wire.RequestState = "pending",
    session_id: Annotated[str | None, Query(alias="sessionId", pattern=NO_NUL)] = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 200,
) -> wire.AccessRequestList:
    """List the access requests of every session that the caller reaches, newest first."""
    with host.database.read() as tx:
        place = caller.place
        found = requests.list_requests(tx, place, state=state, session_id=session_id, limit=limit)
    return wire.AccessRequestList(requests=found)


@routes.post(f"{_SESSION}/access-requests/{{request_id}}/answer")
async def answer_access_request(
    caller: _Manager, host: ThisHost, session_id: str, request_id: str, body: wire.RequestAnswer
) -> wire.AccessRequest:
    """Allow or deny an access request.

    Allowing it does what was asked. Either way, a member who asked gets a turn to hear of it.
    """
    with host.database.write() as tx:
        request = request_answers.answer(tx, caller, session_id, request_id, body)
    if body.allow and request.state != "approved":
        raise StateConflict(
            f"the request is closed, and not done. {request.reason}", code="OUT_OF_DATE"
        )
    return request


@routes.get(f"{_SESSION}/adoption", dependencies=_MANAGE)
async def review_adoption(
    host: ThisHost,
    session_id: str,
    project_id: Annotated[str, Query(alias="projectId", pattern=NO_NUL)],
) -> wire.AdoptionReview:
    with host.database.read() as tx:
        return adoption.review(tx, session_id, project_id)


@routes.post(f"{_SESSION}/adoption", dependencies=_MANAGE)
async def adopt_session(host: ThisHost, session_id: str, body: wire.Adoption) -> SessionReply:
    """Move a standalone session into a project, if it still is as it was reviewed."""
    with host.database.write(WHOLE_HOST) as tx:
        [session] = with_usage(tx, [adoption.adopt(tx, session_id, body)])
        return SessionReply(session=session)
