"""`client.projects`: projects, their order and their sessions."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import Any

from meshkit import wire
from meshkit._schema.options import StrPath
from meshkit.client._http import build, segment
from meshkit.client._sessions import ORIGIN, Sessions
from meshkit.client._subject import Mode, Subject, call

_PROJECTS = "/workplace/projects"


class Projects(Subject[Mode]):
    """`client.projects`: projects, which hold sessions and members."""

    @call
    async def create(
        self, title: str, *, cwd: StrPath | None = None, origin: wire.OriginHint = ORIGIN
    ) -> wire.Project:
        """Create a project. `cwd`, a path on the host, is where its new sessions work."""
        body = build(wire.NewSession, title=title, cwd=cwd and os.fspath(cwd), origin=origin)
        made = await self._http.request(
            "POST", _PROJECTS, wire.ProjectCreated, body=body, keyed=True
        )
        return await self._get(made.project_id)

    @call
    async def get(self, project: str) -> wire.Project:
        """Return the project with this id."""
        return await self._get(project)

    @call
    async def list(
        self,
        *,
        archived: bool | None = None,
        state: wire.SessionState | None = None,
        limit: int = 50,
        offset: int = 0,
    ) -> wire.ProjectList:
        """Return a page of projects."""
        query = {"archived": archived, "state": state, "limit": limit, "offset": offset}
        return await self._http.request("GET", _PROJECTS, wire.ProjectList, query=query)

    @call
    async def update(
        self,
        project: str,
        *,
        title: str | None = None,
        state: wire.SessionState | None = None,
        archived: bool | None = None,
        cwd: StrPath | None = None,
        templates: Sequence[wire.Template | Mapping[str, Any]] | None = None,
        auto_invite: bool | None = None,
        require_gating: bool | None = None,
        unchanged_since: str | None = None,
    ) -> wire.Project:
        """Change the given fields of a project.

        With `unchanged_since`, its `updated_at` as last read, a later change is a `Conflict`.
        """
        body = build(
            wire.ProjectChange,
            title=title,
            state=state,
            archived=archived,
            cwd=cwd and os.fspath(cwd),
            member_templates=templates,
            auto_invite_project_members=auto_invite,
            require_gating=require_gating,
        )
        reply = await self._http.request(
            "PATCH",
            _path(project),
            wire.ProjectReply,
            body=body,
            headers={"if-match": f'"{unchanged_since}"'} if unchanged_since else None,
            repeatable=not unchanged_since,
        )
        return reply.project

    @call
    async def move(self, project: str, *, before: str | None = None) -> None:
        """Put a project before another in the list, or else last."""
        body = build(wire.ProjectMove, project_id=project, before_project_id=before)
        path = f"{_PROJECTS}/reorder"
        await self._http.request("POST", path, wire.ProjectOrder, body=body, repeatable=True)

    @call
    async def remove(self, project: str) -> Sequence[str]:
        """Delete a project with its sessions, members and folders. This can't be undone.

        It returns a warning for each member whose work wasn't merged.
        """
        return (await self._http.request("DELETE", _path(project), wire.Deleted)).warnings or []

    @call
    async def create_session(
        self,
        project: str,
        title: str,
        *,
        cwd: StrPath | None = None,
        checkout: wire.CheckoutKind | None = None,
        origin: wire.OriginHint = ORIGIN,
    ) -> wire.Session:
        """Create a session in the project. With `checkout="own"`, each member gets a clone."""
        path = f"/projects/{segment(project)}/sessions"
        folder = cwd and os.fspath(cwd)
        body = build(
            wire.NewProjectSession, title=title, cwd=folder, checkout=checkout, origin=origin
        )
        made = await self._http.request("POST", path, wire.SessionCreated, body=body, keyed=True)
        return await Sessions(self._http, None).get(made.session_id)

    @call
    async def sessions(
        self, project: str, *, archived: bool | None = None, limit: int = 50, offset: int = 0
    ) -> wire.SessionList:
        """Return a page of the project's sessions."""
        path = f"/projects/{segment(project)}/sessions"
        query = {"archived": archived, "limit": limit, "offset": offset}
        return await self._http.request("GET", path, wire.SessionList, query=query)

    async def _get(self, project: str) -> wire.Project:
        return (await self._http.request("GET", _path(project), wire.ProjectReply)).project


def _path(project: str) -> str:
    return f"{_PROJECTS}/{segment(project)}"
