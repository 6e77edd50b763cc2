"""Session updates into parts, under ids that a stored copy of the conversation gives too.

ACP gives prompts no id, and text often none. So a turn is named by a digest of its prompt and the
ordinal of that prompt among equal ones: a prompt that the agent never stores, such as a slash
command, then renames no other turn. Text is named by its turn and the tool calls before it.
"""

import hashlib
import secrets
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import Any, ClassVar, Literal

import meshkit as mk

from . import _calls, _wire
from ._calls import Call
from ._settings import is_plan

TextKind = Literal["assistant-message", "reasoning"]
_KINDS: dict[str, TextKind] = {
    "agent_message_chunk": "assistant-message",
    "agent_thought_chunk": "reasoning",
}
_Delta = mk.Delta


class AcpProjector:
    """The state of one conversation. Feed it frames live, or stored records in a history hook."""

    noise: ClassVar[frozenset[str]] = frozenset(
        {
            "available_commands_update",
            "config_option_update",
            "cursor_update",
            "prompt_suggestions_update",
            "session_info_update",
            "session_message",
            "session_message_chunk",
            "subagent_update",
            "token_usage",
            "usage_update",
            "user_message_chunk",
        }
    )
    """Updates that project to nothing."""

    def __init__(self, conversation: str = "") -> None:
        self.conversation = conversation
        self.turn = "opening"
        """The id of the latest turn."""
        self.usage: mk.Usage | None = None
        """What `spend` has counted in this turn."""
        self.model: str | None = None
        """The vendor's id of the model that answers."""
        self.mode: mk.Mode = "default"
        self._prompts: Counter[str] = Counter()
        self._event_ids: dict[str, str] = {}
        self._calls: dict[str, Call] = {}
        self._call_count = 0
        self._rounds = 0
        """How often in this turn a call began while no other was open."""
        self._names: Counter[str] = Counter()
        self._text = ""
        self._text_kind: TextKind | None = None
        self._text_message: object = None
        self._attempt: list[tuple[str, TextKind]] = []
        """The name stems of the texts of the model's latest reply, which a retry takes back."""
        self._summaries: dict[str, list[str]] = {}
        # The driver sets these.
        self._salt = ""
        self._forgetful = False
        self._replay: Literal["ignored", "hidden", "shown"] | None = None
        self._asked: tuple[object, str] | None = None

    def project(self, frame: mk.Json) -> Sequence[mk.Part]:
        """The projector, for `meshkit_projector` to return."""
        if frame.get("method") != "session/update":
            return self._other(frame)
        if self._replay is None:
            return self.update(frame["params"]["update"])
        if self._replay == "ignored":
            return ()
        parts = self._replayed(frame["params"]["update"])
        return parts if self._replay == "shown" else ()

    def update(self, update: mk.Json) -> Sequence[mk.Part]:
        """The parts of one session update."""
        name = update["sessionUpdate"]
        if kind := _KINDS.get(name):
            text, message = update["content"].get("text"), update.get("messageId")
            if type(text) is not str:
                text = _wire.block_text(update["content"])
            if kind is self._text_kind and message == self._text_message:
                return (_Delta(self._text, text, kind),)
            return self.text(text, kind, message)
        if name in ("tool_call", "tool_call_update"):
            return self.call(update, new=name == "tool_call")
        if name == "plan_removed":
            return self._plan({"entries": []})
        if name in ("plan", "plan_update"):
            return self._plan(update.get("plan", update))
        if name == "current_mode_update":
            return self.changed_mode(update.get("currentModeId"))
        if name == "notice":
            return [_wire.notice(update)]
        if name in ("compaction_update", "compaction_summary_chunk"):
            return self._compacting(update)
        return () if name in self.noise else (mk.Unknown(name),)

    def begin(self, prompt: str) -> list[mk.Part]:
        """Open the turn of a prompt."""
        parts = self._open_turn(prompt)
        return [*parts, mk.TurnStarted(self.turn), mk.UserMessage(f"{self.turn}:prompt", prompt)]

    def begin_unprompted(self, cause: str) -> list[mk.Part]:
        """Open a turn that the agent began itself. `cause` names it as a prompt would."""
        parts = self._open_turn(f"\0{cause}")
        return [*parts, mk.TurnStarted(self.turn, unprompted=True)]

    def skip(self, prompt: str) -> str:
        """Use up a prompt's turn id without opening the turn, as for one that was taken back."""
        named = f"{self.conversation}\0{self._salt}\0{prompt.strip()}"
        digest = hashlib.sha256(named.encode(errors="replace")).hexdigest()[:16]
        self._prompts[digest] += 1
        return f"{digest}-{self._prompts[digest]}"

    def steered(self, text: str) -> list[mk.Part]:
        """Show input that joined the running turn."""
        self._attempt.clear()
        return [*self._close_text(), mk.UserMessage(self._name("steer"), text)]

    def notice(self, text: str) -> list[mk.Part]:
        """Show what the agent itself, and not its model, put into the conversation."""
        return [*self._close_text(), mk.Notice(text, self._name("notice"))]

    def compacted(self, summary: str | None = None) -> list[mk.Part]:
        """Show that the agent shortened its context."""
        return [*self._close_text(), mk.Compaction(self._name("compaction"), summary)]

    def take_back(self, only: TextKind | None = None) -> list[mk.Part]:
        """Retract the text of a reply that broke off, so that the next attempt gets its ids."""
        if only in (None, self._text_kind):
            self._text_kind = None  # Closing it would hand it to those who read whole events.
        parts = self._close_text()
        for stem, kind in self._attempt:
            if only in (None, kind):
                parts.append(mk.Retract(f"{self.turn}:{stem}:{self._names[stem]}"))
                self._names[stem] -= 1
        self._attempt = [text for text in self._attempt if only not in (None, text[1])]
        return parts

    def changed_mode(self, name: object) -> list[mk.Part]:
        """Show that the agent is in the mode with this id, if it has entered or left plan mode."""
        before, self.mode = self.mode, "plan" if is_plan(name) else "default"
        return [] if self.mode == before else [mk.ModeChanged(self.mode)]

    def retrying(self) -> list[mk.Part]:
        """Take back the reply that broke off, if there is one, and say so."""
        notice = mk.Notice("retrying a reply that broke off", severity="warning")
        return [*taken, notice] if (taken := self.take_back()) else []

    def replied(self) -> None:
        """Note that the model's reply is whole, so that no later retry takes it back."""
        self._attempt.clear()

    def text(
        self, text: str, kind: TextKind = "assistant-message", message: object = None
    ) -> list[mk.Part]:
        """Add to the assistant's text. Another `kind` or `message` starts another event."""
        parts: list[mk.Part] = []
        if not text:
            return parts
        if kind != self._text_kind or message != self._text_message:
            parts = self._close_text()
            self._text = self._name(stem := f"{self._call_count}:{kind}")
            self._attempt.append((stem, kind))
            self._text_kind, self._text_message = kind, message
        return [*parts, mk.Delta(self._text, text, kind)]

    def call(self, fields: mk.Json, *, new: bool = False) -> list[mk.Part]:
        """Merge ACP tool call fields into their call. `new` says that a used id is used again."""
        return self._merge(fields, self.parent_of(fields), new=new)

    def _merge(
        self, fields: mk.Json, parent: str | None, *, new: bool, aside: bool = False
    ) -> list[mk.Part]:
        key = fields["toolCallId"]
        if not (isinstance(key, str) and key):
            raise TypeError("toolCallId must be a string")
        parts: list[mk.Part] = []
        if (call := self._calls.get(key)) is None:
            if key in self._event_ids and not new:
                return self._result(Call(self._event_ids[key], fields))
            unique = key not in self._event_ids and not self._forgetful
            self._event_ids[key] = key if unique else self._name(f"call:{key}")
            call = self._calls[key] = Call(self._event_ids[key], parent=parent)
            call.aside = aside or parent is not None
            if not call.aside:
                self._call_count += 1
                self._rounds += len(self._calls) == 1
                parts = self._close_text()
        call.update(fields)
        ended = _calls.has_ended(call.fields)
        name = (
            call.shown.name if call.shown and "name" not in fields else self.tool_name(call.fields)
        )
        # A last update describes the result, so only its `rawInput` says more of the call.
        settled = call.shown if ended and not fields.get("rawInput") else None
        arguments = settled.input if settled else self.tool_input(call.fields)
        self.describe(
            shown := mk.ToolCall(call.id, name, arguments, parent=call.parent), call.fields
        )
        if shown != call.shown:
            call.shown = shown
            parts.append(shown)
        if ended:
            del self._calls[key]
            if not call.aside:
                self.replied()
            return parts + self._result(call)
        if not new and call.fields.get("status") == "in_progress" and (text := _calls.text(fields)):
            parts.append(mk.ToolOutput(call.id, text, so_far=True))
        return parts

    def decline(self, key: str) -> None:
        """Note that the call with this `toolCallId` was refused permission."""
        if call := self._calls.get(key):
            call.declined = True

    def spend(self, usage: mk.Usage | mk.Json) -> None:
        """Add tokens to this turn, as `Usage` or in ACP's shape."""
        spent = usage if isinstance(usage, mk.Usage) else _wire.usage(usage)
        self.usage = self.usage + spent if self.usage else spent

    def close(self) -> list[mk.Part]:
        """End the open text, and give a result to each unfinished call but background ones."""
        ended = self._end_calls([key for key in self._calls if not self._in_background(key)])
        return [*self._close_text(), *ended]

    def end(
        self,
        outcome: mk.Outcome = "completed",
        error: str | None = None,
        code: mk.FailureCode | None = None,
        retry_at: datetime | None = None,
    ) -> list[mk.Part]:
        """Close the turn, with what it spent."""
        end = mk.TurnEnded(outcome, error, self.usage, code=code, retry_at=retry_at)
        end.model = self.model
        return [*self.close(), end]

    def tool_name(self, call: mk.Json) -> str:
        """The tool's name, from the first fields of its call."""
        kind = call.get("kind") if call.get("kind") != "other" else None
        return str(call.get("name") or kind or call.get("title") or "tool")

    def tool_input(self, call: mk.Json) -> Any:
        """The call's arguments, from its fields so far."""
        stand_in = {"title": call.get("title"), "diffs": _wire.content_of(call, "diff")}
        return call.get("rawInput") or {k: value for k, value in stand_in.items() if value} or None

    def tool_result(self, event_id: str, call: mk.Json) -> mk.ToolResult:
        """The result of a call whose status is `completed` or `failed`."""
        blocks = (item["content"] for item in _wire.content_of(call, "content"))
        result = mk.ToolResult(event_id, _wire.call_output(call), call["status"])
        result.text, result.images = _calls.text(call), _calls.images(blocks) or None
        if result.text is None or call.get("kind") == "read":  # Some only sum up what they read.
            result.text = _calls.raw_text(call.get("rawOutput")) or result.text
        return result

    def describe(self, shown: mk.ToolCall, call: mk.Json) -> None:
        """Fill in the kind, command, paths and changes of `shown`, from the call's fields."""
        _calls.describe(shown, call)

    def after(self, shown: mk.ToolCall) -> list[mk.Part]:
        """What else to show once this call has completed."""
        return []

    def parent_of(self, update: mk.Json) -> str | None:
        """The call whose subagent made this one."""
        return None

    def _open_turn(self, name: str) -> list[mk.Part]:
        parts = self.close()
        self.turn = self.skip(name)
        self.usage, self._call_count, self._rounds = None, 0, 0
        self._names.clear()
        self._attempt.clear()
        return parts

    def _in_background(self, key: str) -> bool:
        """Return whether no call of the main conversation waits for this open call."""
        call = self._calls[key]
        for _ in self._calls:  # Bounded, since an agent could name parents in a circle.
            if not call.aside or call.parent not in self._calls:
                break
            call = self._calls[call.parent]
        return call.aside

    def _end_calls(self, keys: list[str]) -> list[mk.Part]:
        calls = [self._calls.pop(key) for key in keys]
        return [mk.ToolResult(c.id, None, "declined" if c.declined else "failed") for c in calls]

    def _compacting(self, update: mk.Json) -> list[mk.Part]:
        pieces = self._summaries.setdefault(update["compactionId"], [])
        if "content" in update:
            pieces.append(_wire.block_text(update["content"]))
        elif update.get("summary"):
            pieces[:] = map(_wire.block_text, update["summary"])
        if update.get("status") not in ("completed", "failed", "cancelled"):
            return []
        del self._summaries[update["compactionId"]]
        if update["status"] == "completed":
            return self.compacted("".join(pieces) or None)
        cause = update.get("error") or update["status"]
        return [mk.Notice(f"the context was not compacted: {cause}", severity="warning")]

    def _plan(self, plan: mk.Json) -> list[mk.Part]:
        parts, name = self._close_text(), self._name("plan")
        if (steps := plan.get("entries")) is None:
            return [*parts, mk.Notice(f"Plan:\n{plan['content']}", name)]
        return [*parts, mk.Checklist(_wire.checklist(steps), name)]

    def _result(self, call: Call) -> list[mk.Part]:
        if not _calls.has_ended(call.fields):
            return []
        result = self.tool_result(call.id, call.fields)
        if call.declined and result.status == "failed":
            result.status = "declined"
        completed = call.shown if result.status == "completed" else None
        return [result, *(self.after(completed) if completed else ())]

    def _close_text(self) -> list[mk.Part]:
        kind, self._text_kind = self._text_kind, None
        if kind is None:
            return []
        return [mk.Reasoning(self._text) if kind == "reasoning" else mk.Message(self._text)]

    def _name(self, stem: str) -> str:
        self._names[stem] += 1
        return f"{self.turn}:{stem}:{self._names[stem]}"

    def _other(self, frame: mk.Json) -> list[mk.Part]:
        if "method" in frame:
            return []
        if "id" not in frame:
            return [mk.Unknown("a frame that is not JSON-RPC")]
        if self._replay != "shown":
            return []
        parts = self._open_replayed_turn()  # This is the answer that ends the replay.
        return [*parts, *self.end()] if self._prompts else []

    def _replayed(self, update: mk.Json) -> list[mk.Part]:
        if update["sessionUpdate"] != "user_message_chunk":
            return [*self._open_replayed_turn(), *self.update(update)]
        text, message = update["content"].get("text"), update.get("messageId")
        if not isinstance(text, str):
            return []
        if self._asked and message is not None and message == self._asked[0]:
            self._asked = (message, self._asked[1] + text)
            return []
        # With no id, this is another prompt: the one before may have failed without a reply.
        parts = self._open_replayed_turn()
        self._asked = (message, text)
        return parts

    def _open_replayed_turn(self) -> list[mk.Part]:
        if self._asked is None:
            return []
        (_, prompt), self._asked = self._asked, None
        return [*(self.end() if self._prompts else ()), *self.begin(prompt)]

    def _go_live(self) -> None:
        self._open_replayed_turn()
        self.close()
        self._replay = None
        if not self._prompts:
            # The earlier turns are unknown, so any id could be taken.
            self._salt, self._forgetful = secrets.token_hex(8), True
