"""Answers the dialogs of Pi's extensions: the gate's by an approval, the others by a question."""

import json

import meshkit as mk
from meshkit_adapters._shell import only_reads
from meshkit_adapters.pi._tools import DENIED, LEAVE_PLAN_MODE, Call

APPROVAL_DIALOG = "meshkit.approval"
DIALOGS = ("confirm", "select", "input", "editor")
_PLANNING = f"Plan mode changes nothing. Propose this in your plan, and call {LEAVE_PLAN_MODE}."


class Dialogs:
    """Serves the dialogs of one runtime. Pi has no plan mode, so the gate makes one."""

    def __init__(self, launch: mk.Launch) -> None:
        self.planning = False
        self._launch = launch

    def answer(self, dialog: mk.Json) -> mk.Steps:
        """Return the fields of the response."""
        if dialog.get("title") != APPROVAL_DIALOG:
            return (yield from _ask(dialog))
        match asked := mk.parse_record(str(dialog.get("placeholder")).encode()) or {}:
            case {"id": str(name), "tool": str(tool), "input": arguments} if name:
                call = Call(name, tool, arguments, self._launch.cwd, self._launch.home)
                answer = yield from self._approve(call, arguments, bool(asked.get("replaced")))
                if answer == "allow":
                    return {"value": "allow"}
                reason = f"{DENIED}: {answer.reason}" if answer.reason else DENIED
                return {"value": call.edit.denial(reason, self._launch) if call.edit else reason}
        return {"cancelled": True}

    def _approve(self, call: Call, arguments: object, replaced: bool) -> mk.Steps:
        launch, leaves = self._launch, call.tool == LEAVE_PLAN_MODE
        reads = call.kind in ("read", "search") and not replaced
        looks = call.tool == "bash" and not replaced and only_reads(call.command or "?")
        if self.planning and not (
            reads or looks or leaves or call.tool in launch.preapproved_names
        ):
            return mk.Answer("deny", _PLANNING)
        yield call.described(call.edit.preview(launch) if call.edit else None)
        summary = call.command or f"{call.tool} {json.dumps(arguments, ensure_ascii=False)}"
        # With no gate a read asks too, and a budget mustn't take it past the caller's policy.
        gated = launch.gate and not launch.gated_for_budget
        # Pi lists and searches by commands. A gate, by which roles are kept, vouches for none.
        writes = not (reads or (looks and not gated))
        answer = yield mk.AskApproval(
            call.id, summary, call.tool, arguments, writes=writes, routine=reads and gated
        )
        if leaves and answer == "allow":
            self.planning = False
        return answer


def _ask(dialog: mk.Json) -> mk.Steps:
    if (method := dialog.get("method")) not in DIALOGS:
        return {"cancelled": True}
    labels = ("Yes", "No") if method == "confirm" else dialog.get("options") or ()
    text = "\n".join(str(dialog[key]) for key in ("title", "message", "prefill") if dialog.get(key))
    options = tuple(mk.QuestionOption(str(label)) for label in labels)
    (chosen,) = yield mk.AskQuestions([mk.AgentQuestion(text, options=options)])
    if method == "confirm":
        return {"confirmed": chosen == ("Yes",)}
    return {"value": chosen[0]} if chosen else {"cancelled": True}
