"""The tools by which a member learns of uncertain actions, and settles them."""

from typing import Annotated

from pydantic import Field

from meshkit.wire import AuditRecord, Escalation, Resolution, UncertainActionList, id_pattern
from meshkit_host._base.permissions import Permission
from meshkit_host._rules.audit.actions import uncertain_actions
from meshkit_host._rules.runtimes import settling
from meshkit_host._tools.declaring import ToolUse, tool
from meshkit_host._tools.shapes import Arguments


class _Action(Arguments):
    action_id: Annotated[str, Field(pattern=id_pattern("act"))]


class ResolveAction(_Action, Resolution):
    pass


class EscalateAction(_Action, Escalation):
    pass


@tool("GET", "/audit/uncertain", Permission.READ_AUDIT)
async def action_list_uncertain(call: ToolUse, _: Arguments) -> UncertainActionList:
    """List the session's tool calls that got no result. Never repeat one to see what it did."""
    with call.transaction() as tx:
        found = uncertain_actions(tx, call.actor.session_id, blocking_only=False)
    return UncertainActionList(actions=found)


@tool("POST", "/audit/resolve", Permission.RECONCILE)
async def action_resolve(call: ToolUse, finding: ResolveAction) -> AuditRecord:
    """Say what an uncertain action did. First check that with tools that only read, and give what
    they showed as the evidence."""
    with call.transaction(writing=True) as tx:
        return settling.resolve(tx, call.actor, call.actor.session_id, finding.action_id, finding)


@tool("POST", "/audit/escalate", Permission.POST_MESSAGE)
async def action_escalate(call: ToolUse, why: EscalateAction) -> AuditRecord:
    """Put an uncertain action before a person, with what you found. Its work stays blocked until
    they answer, which starts a new turn for you."""
    with call.transaction(writing=True) as tx:
        return settling.escalate(tx, call.actor, call.actor.session_id, why.action_id, why)
