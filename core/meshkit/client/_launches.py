"""`client.launches`: Resume and Fresh, what a launch was given, and who controls it."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

import anyio

from meshkit import wire
from meshkit._base.errors import MeshkitError
from meshkit.client._errors import HostUnreachable
from meshkit.client._http import build, segment
from meshkit.client._runtime import RuntimeRoutes, control_header
from meshkit.client._sessions import session_path
from meshkit.client._subject import Mode, Subject, call

_RENEWALS_PER_LEASE = 3


class Launches(Subject[Mode]):
    """`client.launches`: starting and stopping a session's members, and controlling them."""

    @call
    async def resume(self, session: str, member: str) -> wire.LaunchResult:
        """Carry on a member's conversation, or begin its first.

        A member that is running is left alone, and the result is `already-active`.
        """
        return await self._launch(session, member, wire.LaunchRequest())

    @call
    async def fresh(
        self,
        session: str,
        member: str,
        *,
        work: wire.WorkDecision = "continue",
        tasks: Sequence[str] = (),
        settle_seconds: float | None = None,
    ) -> wire.LaunchResult:
        """Replace a member's conversation with a new one.

        It raises `Conflict` if an action's effect is left unknown.
        """
        body = build(
            wire.LaunchRequest, fresh=True, work=work, tasks=tasks, settle_seconds=settle_seconds
        )
        current = [s.runtime.id for s in await self._controlled(session, member) if s.current]
        return await self._launch(session, member, body, *current)

    @call
    async def additional(self, session: str, member: str) -> wire.LaunchResult:
        """Start one more runtime beside the current one, if the member's concurrency allows."""
        return await self._launch(session, member, wire.LaunchRequest(additional=True))

    @call
    async def stop(self, session: str, member: str) -> Sequence[str]:
        """Stop all of a member's runtimes in the session, and return the ids of those that ran."""
        stopped: list[str] = []
        for launch in await self._controlled(session, member):
            if launch.controller:
                await RuntimeRoutes.of(self._http, launch.runtime).stop()
                stopped.append(launch.runtime.id)
        path = _member(session, member, "/stop")
        stopped += (await self._http.request("POST", path, wire.Stopped)).mesh_session_ids
        return stopped

    @call
    async def set_concurrency(self, session: str, member: str, limit: int) -> None:
        """Set how many runtimes the member may have at once in the session."""
        path, body = _member(session, member, "/concurrency"), build(wire.Concurrency, limit=limit)
        await self._http.request("PUT", path, wire.Concurrency, body=body)

    @call
    async def list(self, session: str) -> Sequence[wire.LaunchStatus]:
        """Return the status of each runtime that runs, or is a member's current one."""
        path = session_path(session, "/launches")
        return (await self._http.request("GET", path, wire.LaunchList)).launches

    @call
    async def check(self, runtime: wire.MeshSession) -> wire.LaunchStatus:
        """Return a runtime's status, whose `mismatch` says if its configuration has changed."""
        return await RuntimeRoutes.of(self._http, runtime).get("/launch", wire.LaunchStatus)

    @call
    async def take_control(
        self,
        runtime: wire.MeshSession,
        name: str,
        *,
        take_over: bool = False,
        lease_seconds: float = 30,
    ) -> wire.Controller:
        """Become the only one who may control a runtime.

        The host refuses others' controls until this client releases it, or stops renewing.
        """
        http, routes = self._http, RuntimeRoutes.of(self._http, runtime)
        body = build(
            wire.ControlRequest, name=name, take_over=take_over, lease_seconds=lease_seconds
        )
        grant = await routes.post("/control", body, reply=wire.ControlGrant)
        http.control_tokens[runtime.id] = grant.token

        async def keep() -> None:
            with suppress(MeshkitError):  # It is lost, and the next control will say so.
                while True:
                    await anyio.sleep(lease_seconds / _RENEWALS_PER_LEASE)
                    if http.control_tokens.get(runtime.id) != grant.token:
                        return
                    with suppress(HostUnreachable):
                        await routes.post("/control/renew", reply=wire.Ok, repeatable=True)

        http.start(keep)
        return grant.controller

    @call
    async def release_control(self, runtime: wire.MeshSession) -> None:
        """Give up control of a runtime. It is safe to repeat, also after another took over."""
        routes = RuntimeRoutes.of(self._http, runtime)
        await routes.post("/control/release", reply=wire.Ok, repeatable=True)
        self._http.control_tokens.pop(runtime.id, None)

    async def _launch(
        self, session: str, member: str, body: wire.LaunchRequest, controlled: str | None = None
    ) -> wire.LaunchResult:
        path, headers = _member(session, member, "/launch"), control_header(self._http, controlled)
        return await self._http.request("POST", path, wire.LaunchResult, body=body, headers=headers)

    async def _controlled(self, session: str, member: str) -> Sequence[wire.LaunchStatus]:
        """The member's runtimes that this client has taken."""
        held = self._http.control_tokens
        listed = await Launches(self._http, None).list(session) if held else ()
        return [s for s in listed if s.runtime.project_member_id == member and s.runtime.id in held]


def _member(session: str, member: str, rest: str) -> str:
    return session_path(session, f"/members/{segment(member)}{rest}")
