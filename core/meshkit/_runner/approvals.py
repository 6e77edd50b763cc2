"""Who answers an approval, and what happens if nobody does."""

import hashlib
import logging
from collections.abc import Awaitable, Callable
from typing import Literal, cast, get_args

import anyio
import msgspec

from meshkit._base.callbacks import CallbackFailed, call_back
from meshkit._base.errors import InvalidOption
from meshkit._schema.approvals import Answer, Approval, Decision

APPROVAL_TIMEOUT = 600.0
_Reply = Decision | Answer | bool | Literal["ask"]
ApprovalCallback = Callable[[Approval], _Reply | Awaitable[_Reply]]
NamedPolicy = Literal["deny", "reads", "edits", "allow", "ask"]
ApprovalPolicy = NamedPolicy | ApprovalCallback
BeforeAllow = Callable[[Approval], str | None]
_REFUSALS = {
    "reads": "only tool calls that change nothing are allowed",
    "edits": "only reading, and changing files in the working directories, is allowed",
}
log = logging.getLogger("meshkit")


def check_policy(policy: ApprovalPolicy) -> None:
    if not callable(policy) and policy not in get_args(NamedPolicy):
        names = ", ".join(f'"{name}"' for name in get_args(NamedPolicy))
        raise InvalidOption(f"approvals must be {names} or a function")


def as_answer(decision: _Reply, reason: str | None = None) -> Answer:
    if isinstance(decision, bool):
        return Answer("allow" if decision else "deny", reason)
    if decision not in get_args(Decision):
        raise InvalidOption('a decision must be "allow", "deny", "cancel", True or False')
    reason = reason or getattr(decision, "reason", None)
    flags = {name: getattr(decision, name, False) for name in ("remember", "automatic")}
    return Answer(cast(Decision, decision), reason, **flags)


def sameness(approval: Approval) -> str:
    """Return what two calls share if remembering a yes to one lets the other run."""
    return hashlib.sha256(ascii(_essentials(approval)).encode()).hexdigest()


def _essentials(approval: Approval) -> tuple[object, ...]:
    tool = approval.tool
    if tool.command is not None:
        # Only the summary says that a command also wants the network, or wider permissions.
        return "command", tool.command, tool.cwd, approval.summary
    if tool.paths and tool.kind not in ("execute", "other"):
        deleted = {change.path for change in tool.changes if change.kind in ("delete", "move")}
        return tool.name, sorted(set(tool.paths)), sorted(deleted)
    return tool.name, approval.summary, msgspec.json.encode(tool.input, order="sorted")


async def decide(
    policy: ApprovalPolicy,
    approval: Approval,
    timeout: float | None,
    on_ask: Callable[[Approval], None] = lambda _: None,
) -> Answer:
    """Return the policy's answer, or a denial on timeout. After "ask", somebody else answers."""
    with anyio.move_on_after(timeout):
        answer = await _call_back(policy, approval) if callable(policy) else _by(policy, approval)
        if answer is not None:
            return answer
        on_ask(approval)
        await anyio.sleep_forever()
    return Answer("deny", "nobody answered in time")


def _by(policy: NamedPolicy, approval: Approval) -> Answer | None:
    if approval.routine or policy == "allow":
        return Answer("allow")
    if policy in ("reads", "edits") and approval.allowed_by(policy):
        return Answer("allow")
    return None if policy == "ask" else Answer("deny", _REFUSALS.get(policy))


async def _call_back(callback: ApprovalCallback, approval: Approval) -> Answer | None:
    """Return the callback's answer, or None for "ask"."""
    try:
        decision: _Reply = await call_back(callback, approval)
        return None if decision == "ask" else as_answer(decision)
    except (CallbackFailed, InvalidOption):
        log.exception("the approval callback failed, so the tool call is denied")
        return Answer("deny", "the approval callback failed")
