"""Answers what Claude Code asks its client: hooks, permissions and the rest.

The program's own permission check can be overruled by an allow rule, a user's hook, a skill or a
subagent's mode. Its `PreToolUse` hook can't, so that is where a call that may write is held.
When the program goes on to ask about the same call, it gets the answer that was already given.
"""

import json
from collections.abc import Callable

import meshkit as mk

from . import _permissions as permissions
from ._messages import as_blocks, field
from ._tools import Call

_DENIED = "The user denied this tool call."
_OUTSIDE = "That path is outside the working roots."
_PLANNING = "Plan mode changes nothing. Propose this in your plan, and call ExitPlanMode."
_REMEMBERED = 1024
# The timeout is as long as a timer can be, since meshkit's own is the one that denies.
_CALLBACK = {"hookCallbackIds": ["gate"], "timeout": 2_000_000, "onFailure": "block"}
HOOKS = {event: [_CALLBACK] for event in ("PreToolUse", "PreSkillShellCommand", "ConfigChange")}


class Requests:
    """Serves the control requests of one runtime."""

    def __init__(
        self,
        launch: mk.Launch,
        turn: Callable[[], str | None],
        interrupt: Callable[[], mk.Write],
        is_shown: Callable[[str], bool],
    ) -> None:
        self.planning = False
        """Whether it is in plan mode, where the program itself would ask about a change."""
        self._launch = launch
        self._turn = turn
        self._interrupt = interrupt
        self._is_shown = is_shown
        self._allowed: dict[str, mk.Json] = {}
        """The input of each call that was allowed in the hook, oldest first."""

    def serve(self, key: str, request: mk.Json) -> mk.Steps:
        """Write exactly one response, unless the program withdraws the request."""
        reply: mk.Json = {"subtype": "success", "request_id": key}
        match request.get("subtype"), field(request, "input"):
            case "can_use_tool", arguments if request.get("tool_name") == "AskUserQuestion":
                reply["response"] = yield from _ask_user(key, arguments)
            case "can_use_tool", arguments:
                reply["response"] = yield from self._permit(key, request, arguments)
            case "hook_callback", {"hook_event_name": "ConfigChange"}:
                # The agent may have written the change itself.
                reply["response"] = {"decision": "block", "reason": "It applies at the next start."}
            case "hook_callback", call:
                reply["response"] = yield from self._hold(key, call)
            case "elicitation", _:
                reply["response"] = yield from _ask_form(key, request)
            case subtype, _:
                reply |= {"subtype": "error", "error": f"meshkit doesn't serve {subtype}"}
        yield mk.Write({"type": "control_response", "response": reply})

    def _permit(self, key: str, request: mk.Json, arguments: mk.Json) -> mk.Steps:
        call, turn = self._call(key, request, arguments), self._turn()
        if refusal := self._refusal(call):
            return {"behavior": "deny", "message": call.denial(refusal)}
        if self._allowed.pop(call.id, None) != arguments and not self._drafts_plan(call):
            answer: mk.Answer = yield from self._approval(key, request, call, routine=False)
            if answer != "allow":
                return {
                    "behavior": "deny",
                    "message": call.denial(answer.reason or _DENIED),
                    "interrupt": answer == "cancel" and turn == self._turn(),
                }
        return {"behavior": "allow", "updatedInput": arguments}

    def _hold(self, key: str, hook: mk.Json) -> mk.Steps:
        """An empty answer decides nothing, so the user's own denials still apply."""
        call, turn = self._call(key, hook, field(hook, "tool_input")), self._turn()
        if refusal := self._refusal(call):
            return _denial(hook, call.denial(refusal))
        needed = permissions.needs_approval(self._launch, call.tool, call.arguments)
        if self.planning:
            needed = call.tool == "ExitPlanMode" or (needed and not self._drafts_plan(call))
        if not (needed or self._launch.gate):
            return {}
        answer: mk.Answer = yield from self._approval(key, hook, call, routine=not needed)
        if answer != "allow":
            if answer == "cancel" and turn is not None and turn == self._turn():
                yield self._interrupt()
            return _denial(hook, call.denial(answer.reason or _DENIED))
        if needed:
            self._allowed[call.id] = call.arguments
            if len(self._allowed) > _REMEMBERED:
                del self._allowed[next(iter(self._allowed))]
        return {}

    def _call(self, key: str, request: mk.Json, arguments: mk.Json) -> Call:
        name, cwd = request.get("tool_use_id") or key, request.get("cwd") or self._launch.cwd
        return Call(str(name), str(request.get("tool_name")), arguments, str(cwd), self._launch)

    def _drafts_plan(self, call: Call) -> bool:
        return self.planning and permissions.writes_the_plan(call)

    def _refusal(self, call: Call) -> str | None:
        """Why the call is denied with nobody asked, if it is."""
        if self._drafts_plan(call) or call.tool in self._launch.preapproved_names:
            return None
        if self.planning and permissions.changes_things(call.tool, call.arguments):
            return _PLANNING
        return _OUTSIDE if permissions.writes_outside_roots(call) else None

    def _approval(self, key: str, request: mk.Json, call: Call, *, routine: bool) -> mk.Steps:
        described = call.described(preview=True)
        if not self._is_shown(call.id):
            described.input = call.arguments
        yield described
        shown = described.command or f"{call.tool} {json.dumps(call.arguments, ensure_ascii=False)}"
        writes = permissions.may_write(call.tool, call.arguments) and not self._drafts_plan(call)
        return (
            yield mk.AskApproval(
                call.id,
                shown,
                call.tool,
                call.arguments,
                key=key,
                outlives_turn=self._turn() is None or bool(request.get("agent_id")),
                writes=writes,
                routine=routine,
            )
        )


def _ask_user(key: str, arguments: mk.Json) -> mk.Steps:
    questions = [
        mk.AgentQuestion(
            str(each.get("question")),
            str(each.get("header") or ""),
            tuple(
                mk.QuestionOption(str(option.get("label")), str(option.get("description") or ""))
                for option in as_blocks(each.get("options"))
            ),
            multiple=bool(each.get("multiSelect")),
            free_text=True,
        )
        for each in as_blocks(arguments.get("questions"))
    ]
    replies = zip(questions, (yield mk.AskQuestions(questions, key)), strict=True)
    answers = {question.text: ", ".join(chosen) for question, chosen in replies if chosen}
    return {"behavior": "allow", "updatedInput": arguments | {"answers": answers}}


def _ask_form(key: str, request: mk.Json) -> mk.Steps:
    message = "\n".join(str(request[name]) for name in ("message", "url") if request.get(name))
    schema = field(request, "requested_schema")
    # The program sorts the fields, and gives the server's order apart.
    fields = dict.fromkeys(request.get("property_order") or ()) | field(schema, "properties")
    return (yield from mk.ask_form(message, schema | {"properties": fields}, key))


def _denial(hook: mk.Json, reason: str) -> mk.Json:
    decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    return {"hookSpecificOutput": {"hookEventName": hook.get("hook_event_name"), **decision}}
