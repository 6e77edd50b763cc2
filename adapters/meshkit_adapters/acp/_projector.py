"""Session updates into parts, under ids that a stored copy of the conversation gives too.

ACP gives prompts no id, and text often none. So a turn is named by a digest of its prompt and the
ordinal of that prompt among equal ones: a prompt that the agent never stores, such as a slash
command, then renames no other turn. Text is named by its turn and the tool calls before it.
"""

import hashlib
import secrets
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

import meshkit as mk

from . import _wire

TextKind = Literal["assistant-message", "reasoning"]
_KINDS: dict[str, TextKind] = {
    "agent_message_chunk": "assistant-message",
    "agent_thought_chunk": "reasoning",
}
_Delta = mk.Delta


@dataclass
class _Call:
    id: str
    fields: mk.Json = field(default_factory=dict)
    shown: mk.ToolCall | None = None
    declined: bool = False


class AcpProjector:
    """The state of one conversation. Feed it frames live, or stored records in a history hook."""

    noise: ClassVar[frozenset[str]] = frozenset(
        {
            "available_commands_update",
            "config_option_update",
            "current_mode_update",
            "prompt_suggestions_update",
            "session_info_update",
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
        self._prompts: Counter[str] = Counter()
        self._event_ids: dict[str, str] = {}
        self._calls: dict[str, _Call] = {}
        self._call_count = 0
        self._names: Counter[str] = Counter()
        self._text = ""
        self._text_kind: TextKind | None = None
        self._text_message: object = None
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
        if name == "plan":
            plan = mk.Notice(_wire.plan_text(update["entries"]), self._name("plan"))
            return [*self._close_text(), plan]
        return () if name in self.noise else (mk.Unknown(name),)

    def begin(self, prompt: str) -> list[mk.Part]:
        """Open the turn of a prompt."""
        parts = self.close()
        self.turn = self.skip(prompt)
        self.usage, self._call_count = None, 0
        self._names.clear()
        return [*parts, mk.TurnStarted(self.turn), mk.UserMessage(f"{self.turn}:prompt", prompt)]

    def skip(self, prompt: str) -> str:
        """Use up a prompt's turn id without opening the turn, as for one that was taken back."""
        named = f"{self.conversation}\0{self._salt}\0{prompt.strip()}"
        digest = hashlib.sha256(named.encode(errors="replace")).hexdigest()[:16]
        self._prompts[digest] += 1
        return f"{digest}-{self._prompts[digest]}"

    def steered(self, text: str) -> list[mk.Part]:
        """Show input that joined the running turn."""
        return [*self._close_text(), mk.UserMessage(self._name("steer"), text)]

    def text(
        self, text: str, kind: TextKind = "assistant-message", message: object = None
    ) -> list[mk.Part]:
        """Add to the assistant's text. Another `kind` or `message` starts another event."""
        parts: list[mk.Part] = []
        if not text:
            return parts
        if kind != self._text_kind or message != self._text_message:
            parts = self._close_text()
            self._text = self._name(f"{self._call_count}:{kind}")
            self._text_kind, self._text_message = kind, message
        return [*parts, mk.Delta(self._text, text, kind)]

    def call(self, fields: mk.Json, *, new: bool = False) -> list[mk.Part]:
        """Merge ACP tool call fields into their call. `new` says that a used id is used again."""
        key, parent = fields["toolCallId"], self.parent_of(fields)
        if not (isinstance(key, str) and key):
            raise TypeError("toolCallId must be a string")
        parts: list[mk.Part] = []
        if (call := self._calls.get(key)) is None:
            if key in self._event_ids and not new:
                return self._result(_Call(self._event_ids[key], fields))
            unique = key not in self._event_ids and not self._forgetful
            self._event_ids[key] = key if unique else self._name(f"call:{key}")
            call = self._calls[key] = _Call(self._event_ids[key])
            if parent is None:
                self._call_count += 1
                parts = self._close_text()
        if fields.get("status") in ("completed", "failed") and call.shown:
            call.fields.pop("content", None)  # That was a preview, not the result.
        call.fields |= {name: value for name, value in fields.items() if value not in (None, {})}
        name = call.shown.name if call.shown else self.tool_name(call.fields)
        arguments = self.tool_input(call.fields)
        result = self._result(call)
        if call.shown is None or (arguments != call.shown.input and self._news(fields, result)):
            call.shown = mk.ToolCall(call.id, name, arguments, parent=parent)
            parts.append(call.shown)
        if result:
            del self._calls[key]
        return parts + result

    def decline(self, key: str) -> None:
        """Note that the call with this `toolCallId` was refused permission."""
        if call := self._calls.get(key):
            call.declined = True

    def spend(self, usage: mk.Usage | mk.Json) -> None:
        """Add tokens to this turn, as `Usage` or in ACP's shape."""
        spent = usage if isinstance(usage, mk.Usage) else _wire.usage(usage)
        self.usage = self.usage + spent if self.usage else spent

    def close(self) -> list[mk.Part]:
        """End the open text, and give each unfinished call a result."""
        calls, self._calls = self._calls.values(), {}
        results = (mk.ToolResult(c.id, None, "declined" if c.declined else "failed") for c in calls)
        return [*self._close_text(), *results]

    def end(self, outcome: mk.Outcome = "completed", error: str | None = None) -> list[mk.Part]:
        """Close the turn, with what it spent."""
        return [*self.close(), mk.TurnEnded(outcome, error, self.usage)]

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
        return mk.ToolResult(event_id, _wire.call_output(call), call["status"])

    def parent_of(self, update: mk.Json) -> str | None:
        """The call whose subagent made this one."""
        return None

    @staticmethod
    def _news(fields: mk.Json, result: list[mk.Part]) -> bool:
        """A last update describes the result, so only its `rawInput` says more of the call."""
        return not result or bool(fields.get("rawInput"))

    def _result(self, call: _Call) -> list[mk.Part]:
        if call.fields.get("status") not in ("completed", "failed"):
            return []
        result = self.tool_result(call.id, call.fields)
        if call.declined and result.status == "failed":
            result.status = "declined"
        return [result]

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
