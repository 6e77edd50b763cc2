"""`client.access`: roles, narrowing, tokens, delegation, conversation grants and adoption."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from meshkit import wire
from meshkit.client._http import build, segment
from meshkit.client._sessions import session_path
from meshkit.client._subject import Mode, Subject, call


class Access(Subject[Mode]):
    """`client.access`: roles, tokens, grants, delegations and requests for more access."""

    @call
    async def roles(self) -> list[wire.Role]:
        """Return the roles, each with its permissions."""
        return (await self._http.request("GET", "/roles", wire.RoleList)).roles

    @call
    async def identity(self) -> wire.Identity:
        """Return who this client is to the host, and what it may do."""
        return await self._http.request("GET", "/identity", wire.Identity)

    @call
    async def of(self, place: str, member: str) -> wire.MemberAccess:
        """Return what a member may do. `place` is the id of its project, or of a session."""
        return await self._http.request("GET", _access_path(place, member), wire.MemberAccess)

    @call
    async def narrow(self, place: str, member: str, *, without: Sequence[str]) -> wire.MemberAccess:
        """Take permissions away from its role in a project or a session. It replaces the list."""
        path, body = _access_path(place, member), build(wire.Narrowing, without=without)
        return await self._http.request("PUT", path, wire.MemberAccess, body=body)

    @call
    async def issue_token(
        self,
        project: str,
        name: str,
        *,
        role: wire.MemberRole = "viewer",
        session: str | None = None,
        without: Sequence[str] = (),
        conversations: bool = False,
        expires_in: float | None = None,
    ) -> wire.IssuedToken:
        """Make a token that acts in one project with a role. Only this reply has its secret."""
        limits = {"without": without, "conversations": conversations, "expires_in": expires_in}
        body = build(wire.NewToken, name=name, role=role, session_id=session, **limits)
        return await self._http.request("POST", _tokens_path(project), wire.IssuedToken, body=body)

    @call
    async def tokens(self, project: str) -> list[wire.Token]:
        """Return the project's tokens, without their secrets."""
        return (await self._http.request("GET", _tokens_path(project), wire.TokenList)).tokens

    @call
    async def revoke_token(self, project: str, token: str) -> None:
        """Make the token with this id useless from now on."""
        await self._http.request(
            "DELETE", f"{_tokens_path(project)}/{segment(token)}", wire.Deleted
        )

    @call
    async def grant(self, session: str, *, reader: str, member: str) -> wire.ConversationGrant:
        """Let `reader`, a member or a token, read the member's conversations in this session."""
        path = session_path(session, "/conversation-grants")
        body = build(wire.NewConversationGrant, reader_id=reader, project_member_id=member)
        return await self._http.request(
            "POST", path, wire.ConversationGrant, body=body, repeatable=True
        )

    @call
    async def grants(self, session: str) -> list[wire.ConversationGrant]:
        """Return who may read whose conversations in the session."""
        path = session_path(session, "/conversation-grants")
        return (await self._http.request("GET", path, wire.ConversationGrantList)).grants

    @call
    async def revoke_grant(self, session: str, grant: str) -> None:
        """Take back the grant with this id."""
        path = session_path(session, f"/conversation-grants/{segment(grant)}")
        await self._http.request("DELETE", path, wire.Deleted)

    @call
    async def delegate(
        self,
        session: str,
        holder: str,
        *,
        agents: Sequence[str] = (),
        max_role: wire.MemberRole = "contributor",
        max_registrations: int = 1,
        assignees: Literal["all"] | Sequence[str] = (),
        expires_in: float | None = None,
    ) -> wire.Delegation:
        """Say which agents a coordinator may register, and whom it may assign work to."""
        most = {"max_role": max_role, "max_registrations": max_registrations}
        body = build(wire.Bounds, agents=agents, assignees=assignees, expires_in=expires_in, **most)
        path = session_path(session, f"/delegations/{segment(holder)}")
        return await self._http.request("PUT", path, wire.Delegation, body=body)

    @call
    async def delegations(self, session: str) -> list[wire.Delegation]:
        """Return the session's delegations."""
        path = session_path(session, "/delegations")
        return (await self._http.request("GET", path, wire.DelegationList)).delegations

    @call
    async def revoke_delegation(self, session: str, holder: str) -> None:
        """Take back the holder's delegation."""
        path = session_path(session, f"/delegations/{segment(holder)}")
        await self._http.request("DELETE", path, wire.Deleted)

    @call
    async def register(
        self, session: str, agent: str, *, role: wire.MemberRole = "contributor"
    ) -> wire.RegistrationResult:
        """Add a member under this client's delegation. Beyond that, it asks the operator."""
        path = session_path(session, "/registrations")
        body = build(wire.NewRegistration, agent_name=agent, role=role)
        return await self._http.request(
            "POST", path, wire.RegistrationResult, body=body, keyed=True
        )

    @call
    async def requests(
        self, *, session: str | None = None, state: wire.RequestState = "pending"
    ) -> list[wire.AccessRequest]:
        """Return the newest 1,000 requests for access."""
        query = {"sessionId": session, "state": state, "limit": 1000}
        reply = self._http.request("GET", "/access-requests", wire.AccessRequestList, query=query)
        return (await reply).requests

    @call
    async def answer(
        self, request: wire.AccessRequest, allow: bool, *, reason: str | None = None
    ) -> wire.AccessRequest:
        """Allow or deny a request for access."""
        path = session_path(request.session_id, f"/access-requests/{segment(request.id)}/answer")
        body = build(wire.RequestAnswer, allow=allow, reason=reason)
        return await self._http.request("POST", path, wire.AccessRequest, body=body)

    @call
    async def review_adoption(self, session: str, project: str) -> wire.AdoptionReview:
        """Return what moving a standalone session into the project would change."""
        path, query = session_path(session, "/adoption"), {"projectId": project}
        return await self._http.request("GET", path, wire.AdoptionReview, query=query)

    @call
    async def adopt(self, review: wire.AdoptionReview) -> wire.Session:
        """Move a standalone session into a project, unless it has changed since the review."""
        body = build(wire.Adoption, project_id=review.project_id, reviewed=review.digest)
        path = session_path(review.session_id, "/adoption")
        return (await self._http.request("POST", path, wire.SessionReply, body=body)).session


def _access_path(place: str, member: str) -> str:
    kind = "projects" if place.startswith("prj_") else "sessions"
    return f"/{kind}/{segment(place)}/members/{segment(member)}/access"


def _tokens_path(project: str) -> str:
    return f"/projects/{segment(project)}/tokens"
