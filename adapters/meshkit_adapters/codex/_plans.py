"""Leaving plan mode. Codex leaves that to its client, so meshkit makes a call of it.

The model is told the decision in a developer message, from which history shows the same call.
"""

import meshkit as mk

PLANNING = "Plan mode changes nothing. Propose this in your plan."
APPROVED = "The user approved your plan, and plan mode has ended."
NOT_APPROVED = "The user has not approved your plan, so plan mode goes on."


def leaving(plan: mk.Json) -> mk.ToolCall:
    """Return the call that asks to act on this `plan` item."""
    name = f"{plan['id']}:leave"
    return mk.ToolCall(name, "leave_plan_mode", {"plan": plan["text"]}, kind="switch_mode")


def decided(call: mk.ToolCall, *, approved: bool) -> list[mk.Part]:
    """Return what follows the decision on that call."""
    if approved:
        return [mk.ToolResult(call.id), mk.ModeChanged("default", f"{call.id}:mode")]
    return [mk.ToolResult(call.id, status="declined")]
