"""Who answers an approval, and what happens if nobody does."""

import inspect
import logging
from collections.abc import Awaitable, Callable
from typing import Literal, get_args

import anyio
import anyio.to_thread

from meshkit._effects import Answer, Decision
from meshkit._errors import InvalidOption
from meshkit._recorder import Approval

APPROVAL_TIMEOUT = 600.0
ApprovalCallback = Callable[[Approval], Decision | bool | Awaitable[Decision | bool]]
ApprovalPolicy = Literal["deny", "allow", "ask"] | ApprovalCallback
log = logging.getLogger("meshkit")


def check_policy(policy: ApprovalPolicy) -> None:
    if not callable(policy) and policy not in ("deny", "allow", "ask"):
        raise InvalidOption('approvals must be "deny", "allow", "ask" or a function')


def as_answer(decision: Decision | bool, reason: str | None = None) -> Answer:
    if isinstance(decision, bool):
        return Answer("allow" if decision else "deny", reason)
    if decision not in get_args(Decision):
        raise InvalidOption('a decision must be "allow", "deny", "cancel", True or False')
    return Answer(decision, reason or getattr(decision, "reason", None))


async def decide(policy: ApprovalPolicy, approval: Approval, timeout: float | None) -> Answer:
    """Only an explicit yes allows. Under "ask" this just waits for the time to run out."""
    with anyio.move_on_after(timeout):
        if callable(policy):
            return await _call_back(policy, approval)
        if policy == "ask":
            await anyio.sleep_forever()
        return Answer("allow" if policy == "allow" else "deny")
    return Answer("deny", "nobody answered in time")


async def _call_back(callback: ApprovalCallback, approval: Approval) -> Answer:
    try:
        if inspect.iscoroutinefunction(callback):
            return as_answer(await callback(approval))
        # It may wait for a person, and events must keep flowing meanwhile.
        decision = await anyio.to_thread.run_sync(callback, approval, abandon_on_cancel=True)
        return as_answer(await decision if inspect.isawaitable(decision) else decision)
    except Exception:
        log.exception("the approval callback failed, so the tool call is denied")
        return Answer("deny", "the approval callback failed")
