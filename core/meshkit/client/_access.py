"""`client.access`: roles, narrowing, tokens, delegation, conversation grants and adoption."""

from collections.abc import Sequence
from typing import Literal

from meshkit.client._http import build, segment
from meshkit.client._sessions import session_path
from meshkit.client._subject import Mode, Subject, call
from meshkit.wire import _access as wire
from meshkit.wire._members import MemberRole
from meshkit.wire._sessions import Deleted, Session, SessionReply


class Access(Subject[Mode]):
    @call
    async def roles(self) -> list[wire.Role]:
        return (await self._http.request("GET", "/roles", wire.RoleList)).roles

    @call
    async def identity(self) -> wire.Identity:
        """Who this client is to the host, and what it may do."""
        return await self._http.request("GET", "/identity", wire.Identity)

    @call
    async def of(self, place: str, member: str) -> wire.MemberAccess:
        """What a member may do. `place` is the id of its project, or of one of its sessions."""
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
        role: MemberRole = "viewer",
        session: str | None = None,
        without: Sequence[str] = (),
        conversations: bool = False,
        expires_in: float | None = None,
    ) -> wire.IssuedToken:
        limits = {"without": without, "conversations": conversations, "expires_in": expires_in}
        body = build(wire.NewToken, name=name, role=role, session_id=session, **limits)
        return await self._http.request("POST", _tokens_path(project), wire.IssuedToken, body=body)

    @call
    async def tokens(self, project: str) -> list[wire.Token]:
        return (await self._http.request("GET", _tokens_path(project), wire.TokenList)).tokens

    @call
    async def revoke_token(self, project: str, token: str) -> None:
        await self._http.request("DELETE", f"{_tokens_path(project)}/{segment(token)}", Deleted)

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
        path = session_path(session, "/conversation-grants")
        return (await self._http.request("GET", path, wire.ConversationGrantList)).grants

    @call
    async def revoke_grant(self, session: str, grant: str) -> None:
        path = session_path(session, f"/conversation-grants/{segment(grant)}")
        await self._http.request("DELETE", path, Deleted)

    @call
    async def delegate(
        self,
        session: str,
        holder: str,
        *,
        agents: Sequence[str] = (),
        max_role: MemberRole = "contributor",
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
        path = session_path(session, "/delegations")
        return (await self._http.request("GET", path, wire.DelegationList)).delegations

    @call
    async def revoke_delegation(self, session: str, holder: str) -> None:
        path = session_path(session, f"/delegations/{segment(holder)}")
        await self._http.request("DELETE", path, Deleted)

    @call
    async def register(
        self, session: str, agent: str, *, role: MemberRole = "contributor"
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
        """The newest 1,000."""
        query = {"sessionId": session, "state": state, "limit": 1000}
        reply = self._http.request("GET", "/access-requests", wire.AccessRequestList, query=query)
        return (await reply).requests

    @call
    async def answer(
        self, request: wire.AccessRequest, allow: bool, *, reason: str | None = None
    ) -> wire.AccessRequest:
        path = session_path(request.session_id, f"/access-requests/{segment(request.id)}/answer")
        body = build(wire.RequestAnswer, allow=allow, reason=reason)
        return await self._http.request("POST", path, wire.AccessRequest, body=body)

    @call
    async def review_adoption(self, session: str, project: str) -> wire.AdoptionReview:
        path, query = session_path(session, "/adoption"), {"projectId": project}
        return await self._http.request("GET", path, wire.AdoptionReview, query=query)

    @call
    async def adopt(self, review: wire.AdoptionReview) -> Session:
        """Move a standalone session into a project, unless it has changed since the review."""
        body = build(wire.Adoption, project_id=review.project_id, reviewed=review.digest)
        path = session_path(review.session_id, "/adoption")
        return (await self._http.request("POST", path, SessionReply, body=body)).session


def _access_path(place: str, member: str) -> str:
    kind = "projects" if place.startswith("prj_") else "sessions"
    return f"/{kind}/{segment(place)}/members/{segment(member)}/access"


def _tokens_path(project: str) -> str:
    return f"/projects/{segment(project)}/tokens"
