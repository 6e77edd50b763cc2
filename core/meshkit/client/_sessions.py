"""`client.sessions`: sessions, their messages and their two streams."""

from __future__ import annotations

import os
from collections.abc import Sequence

from meshkit import wire
from meshkit._base.stream import Stream
from meshkit._schema.options import StrPath
from meshkit.client._http import Http, build, segment
from meshkit.client._listener import Listener
from meshkit.client._subject import Mode, Subject, call, stream

ORIGIN = wire.OriginHint(surface="api", client="meshkit")


def session_path(session: str, rest: str = "") -> str:
    return f"/sessions/{segment(session)}{rest}"


class Sessions(Subject[Mode]):
    """`client.sessions`: sessions and their messages."""

    @call
    async def create(
        self, title: str, *, cwd: StrPath | None = None, origin: wire.OriginHint = ORIGIN
    ) -> wire.Session:
        """Create a standalone session. Its runtimes must work in `cwd`, a path on the host."""
        body = build(wire.NewSession, title=title, cwd=cwd and os.fspath(cwd), origin=origin)
        return await self._created("/sessions", body)

    @call
    async def branch(
        self,
        session: str,
        *,
        title: str | None = None,
        at: str | None = None,
        origin: wire.OriginHint = ORIGIN,
    ) -> wire.Session:
        """Make a copy of the session, up to the user's message `at`."""
        body = build(wire.NewBranch, title=title, at_message_id=at, origin=origin)
        return await self._created(session_path(session, "/branch"), body)

    @call
    async def get(self, session: str) -> wire.Session:
        """Return the session with this id."""
        return await self._get(session)

    @call
    async def list(
        self,
        *,
        archived: bool | None = None,
        state: wire.SessionState | None = None,
        query: str | None = None,
        limit: int = 50,
        offset: int = 0,
    ) -> wire.SessionList:
        """Return a page of sessions."""
        wanted = {"archived": archived, "state": state, "query": query}
        page = {"limit": limit, "offset": offset}
        return await self._http.request("GET", "/sessions", wire.SessionList, query=wanted | page)

    @call
    async def status(self, session: str) -> wire.SessionStatus:
        """Return each member's health and spending, the budgets, and the open tasks."""
        return await self._http.request("GET", session_path(session, "/status"), wire.SessionStatus)

    @call
    async def update(
        self,
        session: str,
        *,
        title: str | None = None,
        state: wire.SessionState | None = None,
        archived: bool | None = None,
        cwd: StrPath | None = None,
        unchanged_since: str | None = None,
    ) -> wire.Session:
        """Change the given fields of a session.

        With `unchanged_since`, its `updated_at` as last read, a later change is a `Conflict`.
        """
        changes = {"title": title, "state": state, "archived": archived}
        reply = await self._http.request(
            "PATCH",
            session_path(session),
            wire.SessionReply,
            body=build(wire.SessionChange, cwd=cwd and os.fspath(cwd), **changes),
            headers={"if-match": f'"{unchanged_since}"'} if unchanged_since else None,
            repeatable=not unchanged_since,
        )
        return reply.session

    @call
    async def remove(self, session: str) -> Sequence[str]:
        """Delete a session, and return a warning for each member whose work isn't merged.

        `undo_remove` can bring it back for a short while.
        """
        deleted = await self._http.request("DELETE", session_path(session), wire.Deleted)
        return deleted.warnings or []

    @call
    async def undo_remove(self, session: str) -> bool:
        """Bring back a session that was just removed, and return whether it was in time."""
        path = session_path(session, "/undo-delete")
        return (await self._http.request("POST", path, wire.Undone)).undone

    @call
    async def post(
        self,
        session: str,
        text: str,
        *,
        reply_to: str | None = None,
        attachments: Sequence[wire.Upload] | None = None,
        generate: bool = True,
        guidance: str | None = None,
        to: Sequence[str] | None = None,
        key: str | None = None,
    ) -> str:
        """Post a message, and return its id. With `generate` false it starts no turn.

        `guidance` goes to the turns that it starts, and is no part of the message. `to` names their
        members, in place of its mentions. A `key` that the session has seen posts nothing new.
        """
        path = session_path(session, "/messages")
        body = build(
            wire.NewMessage,
            attachments=attachments,
            text=text,
            reply_to_message_id=reply_to,
            generate=generate,
            ambient_context=guidance,
            to=to,
            key=key,
        )
        reply = await self._http.request("POST", path, wire.Accepted, body=body, keyed=True)
        return reply.message_id

    @call
    async def messages(
        self, session: str, *, before: str | None = None, limit: int | None = None
    ) -> wire.MessagePage:
        """Return a page of the session's messages."""
        path, query = session_path(session, "/messages"), {"before": before, "limit": limit}
        return await self._http.request("GET", path, wire.MessagePage, query=query)

    @stream
    def observe(self, session: str, *, after: str | None = None) -> Stream[wire.UiFrame]:
        """Stream what a UI shows of the session. Each snapshot replaces what came before it."""
        path = session_path(session, "/ui-stream")
        return Stream(Listener[wire.UiFrame](self._http, path, wire.UiFrame, after=after).read)

    @stream
    def observe_state(self, session: str, *, after: str | None = None) -> Stream[wire.StateFrame]:
        """Stream the session's runtimes and approvals: a snapshot, then each change."""
        return Stream(state_listener(self._http, session, after).read)

    async def _get(self, session: str) -> wire.Session:
        return (await self._http.request("GET", session_path(session), wire.SessionReply)).session

    async def _created(self, path: str, body: wire.NewSession | wire.NewBranch) -> wire.Session:
        reply = await self._http.request("POST", path, wire.SessionCreated, body=body, keyed=True)
        return await self._get(reply.session_id)


def state_listener(http: Http, session: str, after: str | None = None) -> Listener[wire.StateFrame]:
    return Listener(http, session_path(session, "/mesh-state/stream"), wire.StateFrame, after=after)
