"""The client's side of ACP: prompts, permission requests and forms."""

import dataclasses
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any

import meshkit as mk

from .._shell import only_reads
from . import _failures, _wire
from ._calls import Call
from ._projector import AcpProjector
from ._session import AcpSession
from ._usage import Meter

_OUTCOMES: dict[str, mk.Outcome] = {
    "end_turn": "completed",
    "cancelled": "aborted",
    "max_tokens": "length",
    "max_turn_requests": "length",
    "refusal": "content-filter",
}
_CANCELLED = {"outcome": {"outcome": "cancelled"}}
_PLANNING = "plan mode changes nothing; propose the change instead"


class AcpDriver(AcpSession):
    """Drives one ACP session. Override `spawn` and `configure` to fit it to a program."""

    def __init__(self, launch: mk.Launch, projector: AcpProjector | None = None) -> None:
        super().__init__(launch, projector or AcpProjector())
        self._in_turn = False
        self._interrupted = False
        self._verdict: tuple[mk.Outcome, str | None] | None = None
        """How the turn really ended, where the agent's answer would call it completed."""
        self._failure: mk.Json = {}
        """The `status`, `code`, `text` and `retryAt` of the model's last error, as far as known."""
        self._cost = None if launch.resume else 0.0
        """What the agent last said that the whole conversation has cost."""
        self._meter = Meter(None, resumed=bool(launch.resume))

    def finish(self, result: mk.Json) -> mk.Steps:
        """Count the usage in the answer to a prompt, before its turn ends."""
        counts, requests = result.get("usage"), self.projector._rounds + 1
        if isinstance(counts, dict) and (spent := self._meter.answered(counts, requests)):
            self.projector.spend(spent)
        yield from ()

    def send(self, text: str) -> mk.Steps:
        return self._prompt(text, [])

    def send_with_images(self, text: str, images: Sequence[mk.Image]) -> mk.Steps:
        if not self._offers("promptCapabilities", "image"):
            raise self._unsupported("images")
        blocks = [{"type": "image", "mimeType": i.media_type, "data": i.base64} for i in images]
        return self._prompt(text, blocks)

    def compact(self) -> mk.Steps:
        return self.send("/compact")

    def interrupt(self, turn: str) -> mk.Steps:
        self._interrupted = True
        yield self.notify("session/cancel", sessionId=self.session)

    def on_request(self, method: str, params: mk.Json) -> mk.Steps | None:
        if method == "elicitation/create":
            return self._fill_in(params)
        return self._permit(params) if method == "session/request_permission" else None

    def exited(self, exit_code: int | None) -> mk.Steps:
        projector = self.projector
        if projector._replay is None:
            yield from projector.close()
            yield from projector._end_calls(list(projector._calls))
            if self._in_turn and projector.usage:
                yield mk.Notice("spent before the program ended", usage=projector.usage)

    def _prompt(self, text: str, attachments: list[mk.Json]) -> mk.Steps:
        blocks = yield from self._blocks(text)
        yield from self._begin(lambda: self.projector.begin(blocks[-1]["text"]))
        try:
            result = yield self.ask("session/prompt", prompt=[*blocks, *attachments])
        except mk.ProviderRejected as error:
            if self._interrupted:
                yield from self._end("aborted")
            else:
                yield from self._failed(error)
            return
        result = result if isinstance(result, dict) else {}
        yield from self.finish(result)
        yield from self._stopped(str(result.get("stopReason")))

    def _blocks(self, text: str) -> mk.Steps:
        """Return the text blocks that carry a prompt, which is the last of them."""
        if _wire.slash_command(text) == "compact" and not (yield from self._has_command("compact")):
            raise mk.Unsupported(f"{self._name} has no /compact command over ACP")
        return [{"type": "text", "text": text}]

    def _begin(self, opening: Callable[[], list[mk.Part]]) -> mk.Steps:
        self._in_turn, self._interrupted, self._verdict = True, False, None
        self._failure = {}
        if self.projector._replay:
            self.projector._go_live()
        yield from opening()

    def _stopped(self, reason: str) -> mk.Steps:
        outcome = _OUTCOMES.get(reason)
        if outcome is None:
            return self._end("error", f"the agent gave the unknown stop reason {reason!r}")
        if outcome == "completed" and self._verdict:
            outcome, cause = self._verdict
            return self._end(outcome, cause, self._code(None, cause) if cause else None)
        return self._end(outcome)

    def _failed(self, error: mk.ProviderRejected) -> mk.Steps:
        explained = self._explain(error)
        signed_out = isinstance(explained, mk.ProviderSignedOut)
        code = "signed-out" if signed_out else self._code(error.code, _wire.cause(error))
        cause = str(explained)
        if code == "signed-out" and not signed_out:
            cause += f"; {self._sign_in_hint()}"
        return self._end("error", cause, code, _failures.moment(self._failure.get("retryAt")))

    def _code(self, status: object, cause: str) -> mk.FailureCode:
        known = self._failure
        if known.get("code") == "quota-exhausted":
            return "quota-exhausted"
        return _failures.code_of(known.get("status", status), f"{cause} {known.get('text', '')}")

    def _end(
        self,
        outcome: mk.Outcome,
        error: str | None = None,
        code: mk.FailureCode | None = None,
        retry_at: datetime | None = None,
    ) -> mk.Steps:
        self._in_turn = self._interrupted = False
        yield from self.projector.end(outcome, error, code, retry_at)

    def _note_usage(self, update: mk.Json) -> mk.Steps:
        yield from super()._note_usage(update)
        if type(used := update.get("used")) is int:
            self._meter.context = used
        self._note_tokens(update)
        match update:
            case {"cost": {"currency": "USD", "amount": int(cost) | float(cost)}}:
                self._note_cost(cost)
        yield from self._report_spending()

    def _note_tokens(self, update: mk.Json) -> None:
        if spent := self._meter.updated(update, in_turn=self._in_turn):
            self.projector.spend(spent)

    def _note_cost(self, whole: float) -> None:
        if self._in_turn and self._cost is not None and whole > self._cost:
            self.projector.spend(mk.Usage(0, 0, 0, cost_usd=whole - self._cost))
        self._cost = whole

    def _report_spending(self) -> mk.Steps:
        if self._in_turn and self.projector.usage:
            yield mk.Spending(self.projector.usage, self.projector.model)

    def _fill_in(self, form: mk.Json) -> mk.Steps:
        if form.get("mode", "form") != "form" or self.projector._replay or self._interrupted:
            return {"action": "decline"}
        return (yield from mk.ask_form(str(form.get("message", "")), form.get("requestedSchema")))

    def mcp_tool_name(self, server: str, tool: str) -> str:
        """Return what the projector calls an MCP server's tool."""
        return f"mcp__{server}__{tool}"

    def _own_tool(self, shown: mk.ToolCall, fields: mk.Json) -> str:
        # A command or a file may lend a call its title, so only a call of no such kind counts.
        if fields.get("kind") in (None, "other"):
            for server, tools in self.launch.preapproved.items():
                for tool in tools:
                    if shown.name in (self.mcp_tool_name(server, tool), f"Tool: {server}/{tool}"):
                        return f"mcp__{server}__{tool}"
        return "tool"

    def _permit(self, params: mk.Json) -> mk.Steps:
        if self.projector._replay:
            return _CANCELLED
        fields = params["toolCall"] | {"status": "pending"}
        yield from self.projector.call(fields, new=True)
        answer = yield from self._decide(fields["toolCallId"])
        # An "always" option would outlast this answer, and may be saved in the user's settings.
        wanted = {"allow": "allow_once", "deny": "reject_once"}.get(answer)
        for option in params.get("options") or ():
            if wanted and option.get("kind") == wanted:
                return {"outcome": {"outcome": "selected", "optionId": option["optionId"]}}
        if answer == "allow":
            yield mk.Notice("the agent offers no way to allow a call once", severity="warning")
        return _CANCELLED

    def _decide(self, key: str, **details: Any) -> mk.Steps:
        """Return the answer to an approval of this open call. `details` replace its fields."""
        call = self.projector._calls[key]
        shown = call.shown or mk.ToolCall(call.id)
        asked = mk.AskApproval(
            call.id,
            _wire.summary(shown.name or "tool", call.fields, shown.input),
            self._own_tool(shown, call.fields),
            outlives_turn=self.projector._in_background(key),
            writes=self._writes(call),
        )
        asked = dataclasses.replace(asked, **details)
        changes = asked.writes and asked.tool not in self.launch.preapproved_names
        if self._interrupted:
            answer = mk.Answer("cancel")
        elif self.projector.mode == "plan" and changes and not self._is_planning(shown):
            answer = mk.Answer("deny", _PLANNING)
        else:
            answer = yield asked
        if answer != "allow":
            self.projector.decline(key)
        return answer

    def _writes(self, call: Call) -> bool:
        """Return whether the call may change anything."""
        shown = call.shown or mk.ToolCall(call.id)
        if shown.kind == "execute":
            return not (shown.command and only_reads(shown.command))
        return shown.kind not in ("read", "search", "think") or bool(shown.changes)

    def _is_planning(self, shown: mk.ToolCall) -> bool:
        """Return whether plan mode lets a call be asked for, although it may write."""
        return shown.kind in ("switch_mode", "fetch")
