"""`client.missions` and `client.decisions`. A `scope` is the id of a session or of a project."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from meshkit import wire
from meshkit.client._http import build, segment
from meshkit.client._sessions import session_path
from meshkit.client._subject import Mode, Subject, call


class Missions(Subject[Mode]):
    """`client.missions`: the goals that tasks serve.

    A change takes the mission as last read. A stale one is a `Conflict`.
    """

    @call
    async def list(self, scope: str) -> Sequence[wire.Mission]:
        """Return a project's or a session's missions. A session's include its project's own."""
        return (await self._http.request("GET", _path(scope, "/work"), wire.Work)).missions

    @call
    async def add(
        self,
        scope: str,
        title: str,
        *,
        goal: str | None = None,
        criteria: Sequence[str] = (),
        parent: str | None = None,
        owner: str | None = None,
    ) -> wire.Mission:
        """Add a mission. It is approved if you may approve, and is otherwise proposed."""
        links = {"parent_id": parent, "owner_id": owner}
        body = build(wire.NewMission, title=title, goal=goal, criteria=criteria, **links)
        path = _path(scope, "/missions")
        reply = await self._http.request("POST", path, wire.MissionReply, body=body, keyed=True)
        return reply.mission

    @call
    async def update(
        self,
        mission: wire.Mission,
        *,
        title: str | None = None,
        goal: str | None = None,
        criteria: Sequence[str] | None = None,
        owner: str | None = None,
        affects: Sequence[str] | None = None,
        reason: str | None = None,
    ) -> wire.MissionReply:
        """Change a mission.

        A new goal or criteria pause its unfinished tasks, unless `affects` names others.
        """
        patch = build(wire.MissionPatch, title=title, goal=goal, criteria=criteria, owner_id=owner)
        change = {"patch": patch, "affects": affects, "reason": reason}
        body = build(wire.MissionChange, expected_version=mission.version, **change)
        path = _own_path(mission, "missions")
        return await self._http.request("PATCH", path, wire.MissionReply, body=body, keyed=True)

    @call
    async def answer(
        self, mission: wire.Mission, *, approve: bool, reason: str | None = None
    ) -> wire.MissionReply:
        """Approve or decline a proposed mission, or its `proposal`."""
        answer = {"approve": approve, "reason": reason}
        body = build(wire.MissionAnswer, expected_version=mission.version, **answer)
        path = f"{_own_path(mission, 'missions')}/answer"
        return await self._http.request("POST", path, wire.MissionReply, body=body, keyed=True)

    @call
    async def close(
        self, mission: wire.Mission, status: Literal["completed", "cancelled"] = "completed"
    ) -> wire.Mission:
        """End a mission with this status."""
        body = build(wire.MissionClosing, expected_version=mission.version, status=status)
        path = f"{_own_path(mission, 'missions')}/close"
        reply = await self._http.request("POST", path, wire.MissionReply, body=body, keyed=True)
        return reply.mission


class Decisions(Subject[Mode]):
    """`client.decisions`: what a team has decided, or proposes to."""

    @call
    async def list(self, scope: str) -> Sequence[wire.Decision]:
        """Return a project's or a session's decisions. A session's include its project's own."""
        return (await self._http.request("GET", _path(scope, "/work"), wire.Work)).decisions

    @call
    async def add(
        self,
        scope: str,
        text: str,
        *,
        mission: str | None = None,
        task: str | None = None,
        deviation: bool = False,
        affects: Sequence[str] = (),
    ) -> wire.Decision:
        """Record a decision. It is approved if you may approve it, and is otherwise proposed."""
        about = {"mission_id": mission, "task_id": task}
        body = build(wire.NewDecision, text=text, deviation=deviation, affects=affects, **about)
        path = _path(scope, "/decisions")
        reply = await self._http.request("POST", path, wire.DecisionReply, body=body, keyed=True)
        return reply.decision

    @call
    async def answer(
        self, decision: wire.Decision, *, approve: bool, reason: str | None = None
    ) -> wire.Decision:
        """Approve or decline a proposed decision."""
        body = build(wire.Answer, approve=approve, reason=reason)
        path = f"{_own_path(decision, 'decisions')}/answer"
        reply = await self._http.request("POST", path, wire.DecisionReply, body=body, keyed=True)
        return reply.decision


def _own_path(record: wire.Mission | wire.Decision, kind: str) -> str:
    return _path(record.session_id or record.project_id, f"/{kind}/{segment(record.id)}")


def _path(scope: str, rest: str) -> str:
    if scope.startswith("prj_"):
        return f"/projects/{segment(scope)}{rest}"
    return session_path(scope, rest)
