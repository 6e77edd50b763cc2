"""Who answers an approval, and what happens if nobody does."""

import asyncio
import inspect
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Literal, cast, get_args

import anyio
import anyio.to_thread

from meshkit._base.errors import ApprovalExpired, InvalidOption
from meshkit._base.tasks import detach
from meshkit._runner.recorder import Approval
from meshkit._schema.effects import Answer, Decision

APPROVAL_TIMEOUT = 600.0
_Reply = Decision | Answer | bool | Literal["ask"]
ApprovalCallback = Callable[[Approval], _Reply | Awaitable[_Reply]]
ApprovalPolicy = Literal["deny", "allow", "ask"] | ApprovalCallback
BeforeAllow = Callable[[Approval], str | None]
log = logging.getLogger("meshkit")


def check_policy(policy: ApprovalPolicy) -> None:
    if not callable(policy) and policy not in ("deny", "allow", "ask"):
        raise InvalidOption('approvals must be "deny", "allow", "ask" or a function')


def as_answer(decision: _Reply, reason: str | None = None) -> Answer:
    if isinstance(decision, bool):
        return Answer("allow" if decision else "deny", reason)
    if decision not in get_args(Decision):
        raise InvalidOption('a decision must be "allow", "deny", "cancel", True or False')
    return Answer(cast(Decision, decision), reason or getattr(decision, "reason", None))


class Deciders:
    """Puts each open approval to the policy.

    Each has a task that belongs to no runtime, so that a callback may stop the runtime.
    """

    def __init__(
        self,
        policy: ApprovalPolicy,
        timeout: float | None,
        answer: Callable[[str, Answer], object],
        leave_waiting: Callable[[Approval], None],
    ) -> None:
        self._policy = policy
        self._timeout = timeout
        self._answer = answer
        self._leave_waiting = leave_waiting
        self._scopes: dict[str, anyio.CancelScope | None] = {}

    def open(self, approval: Approval) -> None:
        # This may run in a callback of the event loop, where anyio can't make a scope.
        self._scopes[approval.id] = None
        detach(lambda: self._decide(approval))

    def close(self, approval_id: str) -> None:
        if scope := self._scopes.pop(approval_id, None):
            scope.cancel()

    def close_all(self) -> None:
        for approval_id in list(self._scopes):
            self.close(approval_id)

    async def _decide(self, approval: Approval) -> None:
        if approval.id not in self._scopes:
            return
        self._scopes[approval.id] = scope = anyio.CancelScope()
        with scope, suppress(ApprovalExpired):
            answer = await decide(self._policy, approval, self._timeout, self._note_waiting)
            if approval.id in self._scopes:
                self._answer(approval.id, answer)

    def _note_waiting(self, approval: Approval) -> None:
        if approval.id in self._scopes:
            self._leave_waiting(approval)


async def decide(
    policy: ApprovalPolicy,
    approval: Approval,
    timeout: float | None,
    on_ask: Callable[[Approval], None] = lambda _: None,
) -> Answer:
    """The policy's answer. After "ask" somebody else gives it, and this denies on timeout."""
    with anyio.move_on_after(timeout):
        if callable(policy):
            answer = await _call_back(policy, approval)
        elif approval.routine:
            answer = Answer("allow")
        else:
            answer = None if policy == "ask" else Answer(policy)
        if answer is not None:
            return answer
        on_ask(approval)
        await anyio.sleep_forever()
    return Answer("deny", "nobody answered in time")


async def _call_back(callback: ApprovalCallback, approval: Approval) -> Answer | None:
    """The callback's answer, or None for "ask"."""
    try:
        if inspect.iscoroutinefunction(callback):
            reply: _Reply | Awaitable[_Reply] = callback(approval)
        else:
            # It may wait for a person, so it takes none of the threads that other work shares.
            reply = await anyio.to_thread.run_sync(
                callback, approval, abandon_on_cancel=True, limiter=anyio.CapacityLimiter(1)
            )
        decision = await reply if inspect.isawaitable(reply) else reply
        return None if decision == "ask" else as_answer(decision)
    except (Exception, SystemExit, asyncio.CancelledError) as exc:
        if isinstance(exc, asyncio.CancelledError) and _being_cancelled():
            raise
        log.exception("the approval callback failed, so the tool call is denied")
        return Answer("deny", "the approval callback failed")


def _being_cancelled() -> bool:
    """False if the callback only awaited something that was cancelled."""
    task = asyncio.current_task()
    return task is None or task.cancelling() > 0
