"""Answers what Claude Code asks its client: hooks, permissions and the rest.

The program's own permission check can be overruled by an allow rule, a user's hook, a skill or a
subagent's mode. Its `PreToolUse` hook can't, so that is where a call that may write is held.
When the program goes on to ask about the same call, it gets the answer that was already given.
"""

import json
from collections.abc import Callable

import meshkit as mk

from . import _permissions as permissions
from ._messages import field

_DENIED = "The user denied this tool call."
_OUTSIDE = "That path is outside the working roots."
_REMEMBERED = 1024
# The timeout is as long as a timer can be, since meshkit's own is the one that denies.
_CALLBACK = {"hookCallbackIds": ["gate"], "timeout": 2_000_000, "onFailure": "block"}
HOOKS = {event: [_CALLBACK] for event in ("PreToolUse", "PreSkillShellCommand", "ConfigChange")}


class Requests:
    """Serves the control requests of one runtime."""

    def __init__(
        self, launch: mk.Launch, turn: Callable[[], str | None], interrupt: Callable[[], mk.Write]
    ) -> None:
        self._launch = launch
        self._turn = turn
        self._interrupt = interrupt
        self._allowed: dict[str, mk.Json] = {}
        """The input of each call that was allowed in the hook, oldest first."""

    def serve(self, key: str, request: mk.Json) -> mk.Steps:
        """Write exactly one response, unless the program withdraws the request."""
        reply: mk.Json = {"subtype": "success", "request_id": key}
        match request.get("subtype"), field(request, "input"):
            case "can_use_tool", arguments:
                reply["response"] = yield from self._permit(key, request, arguments)
            case "hook_callback", {"hook_event_name": "ConfigChange"}:
                # The agent may have written the change itself.
                reply["response"] = {"decision": "block", "reason": "It applies at the next start."}
            case "hook_callback", call:
                reply["response"] = yield from self._hold(key, call)
            case "elicitation", _:
                reply["response"] = {"action": "decline"}
            case subtype, _:
                reply |= {"subtype": "error", "error": f"meshkit doesn't serve {subtype}"}
        yield mk.Write({"type": "control_response", "response": reply})

    def _permit(self, key: str, request: mk.Json, arguments: mk.Json) -> mk.Steps:
        tool, turn = str(request.get("tool_name")), self._turn()
        if permissions.writes_outside_roots(self._launch, tool, arguments):
            return {"behavior": "deny", "message": _OUTSIDE}
        if self._allowed.pop(str(request.get("tool_use_id")), None) != arguments:
            answer: mk.Answer = yield self._question(key, request, arguments, routine=False)
            if answer != "allow":
                return {
                    "behavior": "deny",
                    "message": answer.reason or _DENIED,
                    "interrupt": answer == "cancel" and turn == self._turn(),
                }
        return {"behavior": "allow", "updatedInput": arguments}

    def _hold(self, key: str, call: mk.Json) -> mk.Steps:
        """An empty answer decides nothing, so the user's own denials still apply."""
        tool, arguments, turn = str(call.get("tool_name")), field(call, "tool_input"), self._turn()
        needed = permissions.needs_approval(self._launch, tool, arguments)
        if needed and permissions.writes_outside_roots(self._launch, tool, arguments):
            return _denial(call, _OUTSIDE)
        if not (needed or self._launch.gate):
            return {}
        question = self._question(key, call, arguments, routine=not needed)
        answer: mk.Answer = yield question
        if answer != "allow":
            if answer == "cancel" and turn is not None and turn == self._turn():
                yield self._interrupt()
            return _denial(call, answer.reason or _DENIED)
        if needed:
            self._allowed[question.call] = arguments
            if len(self._allowed) > _REMEMBERED:
                del self._allowed[next(iter(self._allowed))]
        return {}

    def _question(
        self, key: str, call: mk.Json, arguments: mk.Json, *, routine: bool
    ) -> mk.AskApproval:
        tool = str(call.get("tool_name"))
        command = arguments.get("command") if tool == "Bash" else None
        return mk.AskApproval(
            str(call.get("tool_use_id") or key),
            str(command or f"{tool} {json.dumps(arguments, ensure_ascii=False)}"),
            tool,
            arguments,
            key=key,
            outlives_turn=self._turn() is None or bool(call.get("agent_id")),
            writes=permissions.may_write(tool, arguments),
            routine=routine,
        )


def _denial(call: mk.Json, reason: str) -> mk.Json:
    decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    return {"hookSpecificOutput": {"hookEventName": call.get("hook_event_name"), **decision}}
