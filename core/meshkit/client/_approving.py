"""Answering a remote runtime's approvals by a policy."""

import logging
from contextlib import suppress

import anyio
import anyio.abc

from meshkit._base.errors import ApprovalExpired, MeshkitError, NotRunning
from meshkit._runner.approvals import ApprovalPolicy, decide
from meshkit._runner.recorder import Approval
from meshkit.client._errors import HostUnreachable
from meshkit.client._http import Backoff
from meshkit.client._runtime import RuntimeRoutes
from meshkit.client._sessions import state_listener
from meshkit.wire import StateFrame, StateSnapshot

log = logging.getLogger("meshkit")


class Approver:
    """Asks the policy once for each approval, and stops asking once that is closed."""

    def __init__(self, routes: RuntimeRoutes, policy: ApprovalPolicy) -> None:
        self._routes = routes
        self._policy = policy
        self._deciding: dict[str, anyio.CancelScope] = {}

    async def run(self) -> None:
        listener, backoff = state_listener(self._routes.http, self._routes.session), Backoff()
        stale = False
        try:
            async with anyio.create_task_group() as tasks:
                while True:
                    # The caller may outwait the client's patience, and expects answers afterwards.
                    try:
                        stale = stale or any(
                            map(_may_change_approvals, await listener.read() or ())
                        )
                        if stale:
                            await self._reconcile(tasks)
                            stale = False
                    except HostUnreachable:
                        await backoff.pause()
        except* MeshkitError as group:
            log.warning("approvals are no longer answered: %s", group.exceptions[0])
        finally:
            listener.close()

    async def _reconcile(self, tasks: anyio.abc.TaskGroup) -> None:
        waiting = {approval.id: approval for approval in await self._routes.approvals()}
        for closed in self._deciding.keys() - waiting.keys():
            self._deciding.pop(closed).cancel()
        for approval in waiting.values():
            if approval.id not in self._deciding:
                self._deciding[approval.id] = scope = anyio.CancelScope()
                tasks.start_soon(self._answer, approval, scope)

    async def _answer(self, approval: Approval, scope: anyio.CancelScope) -> None:
        with scope, suppress(ApprovalExpired, NotRunning):
            answer = await decide(self._policy, approval, None)
            answer.automatic, backoff = True, Backoff()
            while True:
                # A repeat is harmless here: if the first one arrived, this approval is closed.
                with suppress(HostUnreachable):
                    return await self._routes.approve(approval.id, answer)
                await backoff.pause()


def _may_change_approvals(frame: StateFrame) -> bool:
    return isinstance(frame, StateSnapshot) or frame.event.type.startswith("mesh.approval_")
