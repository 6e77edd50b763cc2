"""`client.members`: a project's members, and their bindings to its sessions."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import Any

from meshkit import wire
from meshkit._schema.options import StrPath
from meshkit.client._http import build, segment
from meshkit.client._sessions import session_path
from meshkit.client._subject import Mode, Subject, call


class Members(Subject[Mode]):
    """`client.members`: a project's members, and their bindings to sessions."""

    @call
    async def add(
        self,
        session: str,
        agent: str,
        *,
        name: str | None = None,
        settings: wire.MemberSettings | Mapping[str, Any] | None = None,
        checkout: wire.CheckoutKind | None = None,
        read_only: bool | None = None,
    ) -> wire.SessionMember:
        """Make a new member of an agent, and bind it."""
        body = build(
            wire.NewSessionMember,
            type="mesh-agent",
            name=agent,
            display_name=name,
            settings=settings,
            checkout=checkout,
            read_only=read_only,
        )
        return await self._invite(session, body)

    @call
    async def invite(self, session: str, template: str) -> wire.SessionMember:
        """Bind the member of one of the project's templates."""
        return await self._invite(session, build(wire.Invitation, template_id=template))

    @call
    async def bind(
        self,
        session: str,
        member: str,
        *,
        checkout: wire.CheckoutKind | None = None,
        read_only: bool | None = None,
    ) -> wire.SessionMember:
        """Bind a member that the project has already, or change where a bound one works."""
        body = build(wire.CheckoutChoice, checkout=checkout, read_only=read_only)
        path = _binding(session, member)
        return await self._http.request("PUT", path, wire.SessionMember, body=body)

    @call
    async def remove(self, session: str, member: str) -> Sequence[str]:
        """Take a member out of the session, and return a warning if its work isn't merged.

        It stays in the project, and keeps its own checkout.
        """
        path = _binding(session, member)
        return (
            await self._http.request("DELETE", path, wire.Deleted, repeatable=True)
        ).warnings or []

    @call
    async def review_takeover(self, agent: str, ref: str) -> wire.TakeoverReview:
        """Describe a conversation that was begun in the agent's own program, on the host."""
        path = f"/mesh/agents/{segment(agent)}/takeover"
        return await self._http.request("GET", path, wire.TakeoverReview, query={"ref": ref})

    @call
    async def take_over(
        self, session: str, member: str, review: wire.TakeoverReview
    ) -> wire.TakenOver:
        """Launch a member that has had no turn on the reviewed conversation. The original stays."""
        path = f"{_binding(session, member)}/takeover"
        body = build(wire.Takeover, ref=review.ref, reviewed=review.digest)
        return await self._http.request("POST", path, wire.TakenOver, body=body)

    @call
    async def list(self, session: str) -> Sequence[wire.SessionMember]:
        """Return the session's members."""
        path = session_path(session, "/members")
        return (await self._http.request("GET", path, wire.SessionMemberList)).members

    @call
    async def roster(self, project: str) -> Sequence[wire.Registration]:
        """Return all of a project's members, each with its agent and role."""
        path = f"/projects/{segment(project)}/members"
        return (await self._http.request("GET", path, wire.RegistrationList)).registrations

    @call
    async def get(self, project: str, member: str) -> wire.Registration:
        """Return one of a project's members, with its agent and role."""
        return await self._http.request("GET", _member(project, member), wire.Registration)

    @call
    async def update(
        self,
        project: str,
        member: str,
        *,
        name: str | None = None,
        prompt: str | None = None,
        cwd: StrPath | None = None,
        overrides: wire.LaunchOverrides | Mapping[str, Any] | None = None,
        lifecycle: wire.MemberLifecycle | None = None,
    ) -> wire.Registration:
        """Change the given fields of a member, and return it."""
        body = build(
            wire.MemberChange,
            display_name=name,
            custom_prompt=prompt,
            working_directory_override=cwd and os.fspath(cwd),
            launch_overrides=overrides,
            lifecycle=lifecycle,
        )
        path = _member(project, member)
        return await self._http.request(
            "PATCH", path, wire.Registration, body=body, repeatable=True
        )

    @call
    async def set_role(self, project: str, member: str, role: wire.MemberRole) -> wire.Registration:
        """Give a member another role, and return it."""
        path, body = f"{_member(project, member)}/role", build(wire.RoleBody, role=role)
        return await self._http.request("PUT", path, wire.Registration, body=body)

    async def _invite(
        self, session: str, body: wire.NewMember | wire.Invitation
    ) -> wire.SessionMember:
        path = session_path(session, "/members")
        return await self._http.request("POST", path, wire.SessionMember, body=body, keyed=True)


def _binding(session: str, member: str) -> str:
    return session_path(session, f"/members/{segment(member)}")


def _member(project: str, member: str) -> str:
    return f"/projects/{segment(project)}/members/{segment(member)}"
