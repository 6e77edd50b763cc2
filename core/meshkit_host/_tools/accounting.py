"""A member's use of meshkit's own tools, recorded where the host serves them."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from meshkit.wire import ActionOutcome, Model, new_id
from meshkit_host._base.errors import Refusal, StoreError
from meshkit_host._rules.audit.actions import advance
from meshkit_host._rules.audit.actors import acting
from meshkit_host._rules.runtimes.admission import Attempt, assignment_of
from meshkit_host._rules.runtimes.runtime_audit import context_of, launch_of
from meshkit_host._rules.runtimes.runtime_tokens import MemberCaller
from meshkit_host._store.database import Database, Transaction
from meshkit_host._tools.declaring import ToolUse


@contextmanager
def accounted(call: ToolUse, tool: str, arguments: Model) -> Iterator[None]:
    """Audit a tool's call around a block.

    Nothing runs unless its start is recorded. Its changes are atomic, so never uncertain.
    """
    with call.transaction(writing=True) as tx:
        fields = _new_action(tx, call.actor, tool, acting().authorization)
        started = advance(tx, fields, "started", evidence={"input": arguments})
    outcome: ActionOutcome = "failed"
    reason = None
    try:
        yield
        outcome = "completed"
    except Refusal as refusal:
        outcome, reason = "refused", str(refusal)
        raise
    finally:
        # It has happened, so the caller must hear that. The record stays open.
        with suppress(StoreError), call.database.write() as tx:
            advance(tx, started, outcome, reason=reason)


def record_refusal(database: Database, actor: MemberCaller, tool: str, reason: str) -> None:
    with suppress(StoreError), database.write(actor.session_id) as tx:
        advance(tx, _new_action(tx, actor, tool, "none"), "refused", reason=reason)


def _new_action(
    tx: Transaction, actor: MemberCaller, tool: str, authorization: str
) -> dict[str, object]:
    attempt = Attempt(
        session_id=actor.session_id,
        member_id=actor.id,
        runtime_id=actor.runtime_id,
        tool=tool,
        writes=False,
    )
    return {
        **context_of(launch_of(tx, actor.session_id, actor.epoch)),
        "action_id": new_id("act"),
        "operation": "meshkit.call",
        "tool": tool,
        "authorization": authorization,
        "task_id": assignment_of(tx, attempt),
        "gating": "gated",
        "limits": None,
    }
