"""Parts into events, and events into the operations that the journal keeps."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import msgspec
from msgspec.structs import replace

from meshkit._journal.protocol import Change
from meshkit._runner.prices import priced
from meshkit._runner.secret_answers import SecretAnswers
from meshkit._runner.tool_fields import result_of, revised_call, running, shallow
from meshkit._schema import parts
from meshkit._schema.answers import is_answer_tool, unwrapped
from meshkit._schema.events import (
    NO_USAGE,
    ApprovalState,
    Diagnostic,
    Event,
    EventKind,
    Provenance,
    Source,
)
from meshkit._schema.frames import Append, Remove, Upsert
from meshkit._schema.framing import MAX_RECORD_BYTES, valid_text
from meshkit._schema.handover import NOTICE_ID, split_account
from meshkit._schema.parts import Delta, Part
from meshkit._schema.questions import AgentQuestion
from meshkit._schema.tools import Tool

MAX_OPEN_STREAMS = 256
_EXCERPT = 2000
_MARKS = {"completed": "x", "in_progress": "~"}
_check = msgspec.json.Decoder(Event).decode


@dataclass(slots=True)
class _Stream:
    event: Event
    pieces: list[str]
    position: int
    flushed: int = 0
    size: int = 0


class Projection:
    """Turns an adapter's parts into events.

    It holds only the text that is still streaming. `recall` finds any event flushed before.

    Set `position` and `at` for each record, `add` its parts, and `flush` once a batch.
    """

    def __init__(
        self,
        *,
        source: Callable[[int], Source],
        recall: Callable[[str], Event | None] = lambda _: None,
        conversation: str | None = None,
        cwd: str | None = None,
        on_tool: Callable[[Event], None] = lambda _: None,
    ) -> None:
        self.position = 0
        self.at: str | None = None
        self.conversation = conversation
        self.usage = NO_USAGE
        self.cwd = cwd
        self.secrets = SecretAnswers()
        self._source = source
        self._recall = recall
        self._on_tool = on_tool
        self._streams: dict[str, _Stream] = {}
        self._pending: dict[str, Change] = {}
        self._turn: str | None = None
        self._answer: Any = None
        self._unnamed = (0, 0)

    def add(self, part: Part) -> None:
        """Raises if the part can't make a valid event, and then changes nothing."""
        if type(part) is not Delta:
            self._add_whole(part)
        elif not self.extend(part) and part.text:
            earlier = self._find(part.id)
            text = (earlier.text or "" if earlier else "") + part.text
            self._put(part.id, part.kind, part.parent, streaming=True, text=text)

    def extend(self, delta: Delta) -> bool:
        """Add to text that is streaming already, if that is what the delta does. Never raises."""
        if type(delta.id) is type(delta.text) is str and (stream := self._streams.get(delta.id)):
            stream.pieces.append(delta.text)
            stream.position = self.position
            return True
        return False

    def mark_approval(
        self, call: str, state: ApprovalState | None, name: str = "tool", arguments: Any = None
    ) -> Event:
        """`name` and `arguments` stand in if the provider asks before it has shown the call."""
        earlier = self._find(call)
        if earlier and earlier.tool and state is None:
            return earlier
        tool = earlier.tool if earlier and earlier.tool else Tool(name, call, shallow(arguments))
        parent = earlier.parent_id if earlier else None
        event = self._put(call, "tool-call", parent, tool=tool, approval=state)
        if earlier is None:
            self._on_tool(event)
        return event

    def add_question(self, question: AgentQuestion) -> Event:
        """Show what the agent asks, as a notice with the question's id."""
        return self._put(question.id, "system", None, text=question.text, question=question)

    def unused_turn_id(self, wanted: str) -> str:
        """A turn under an earlier one's id would rewrite that one's start and end."""
        name = wanted
        while self._find(f"{name}:start") is not None:
            name = f"{name}~{self.position}"
        return name

    def report(self, problem: str, record: bytes = b"", *, severe: bool = False) -> None:
        """Show a record that couldn't be read as an `unknown` event."""
        excerpt = record[:_EXCERPT].decode(errors="replace").strip() or None
        diagnostic = Diagnostic("error" if severe else "warning", valid_text(problem[:_EXCERPT]))
        self._put(self._name(), "unknown", None, text=excerpt, diagnostic=diagnostic)

    def close_streams(self, *, subagents: bool, tools: bool = True) -> None:
        """Close what is still streaming. A tool's result is then marked as failed."""
        for stream in list(self._streams.values()):
            event = stream.event
            if (subagents or event.parent_id is None) and (tools or event.tool is None):
                self._close(stream)

    def flush(self) -> list[Change]:
        appends = []
        for event_id, stream in self._streams.items():
            if len(stream.pieces) == stream.flushed:
                continue
            text, held = self.secrets.split(valid_text("".join(stream.pieces[stream.flushed :])))
            if held and not text:
                continue
            del stream.pieces[stream.flushed :]
            if stream.size > MAX_RECORD_BYTES:
                continue
            stream.pieces.append(text)
            stream.flushed += 1
            stream.size += len(text)
            if event_id in self._pending:
                whole = replace(stream.event, text="".join(stream.pieces))
                self._pending[event_id] = Change(stream.position, Upsert(whole))
            elif text:
                appends.append(Change(stream.position, Append(event_id, text)))
            if held:
                stream.pieces.append(held)
        changes = [*appends, *self._pending.values()]
        self._pending = {}
        return changes

    def _add_whole(self, part: Part) -> None:
        match part:
            case parts.Message() | parts.Reasoning():
                self._add_text(part)
            case parts.UserMessage():
                self._add_prompt(part)
            case parts.ToolCall():
                self._add_call(part)
            case parts.ToolResult():
                self._add_result(part)
            case parts.ToolOutput():
                self._add_output(part)
            case parts.Notice():
                self._add_notice(part)
            case parts.Checklist(items, name, parent):
                text = "\n".join(f"[{_MARKS.get(i.status, ' ')}] {i.text}" for i in items)
                self._put(name or self._name(), "system", parent, text=text, checklist=items)
            case parts.ModeChanged(mode, name):
                self._put(name or self._name(), "system", None, text=f"Mode: {mode}", mode=mode)
            case parts.Compaction(event_id, summary, parent):
                self._put(event_id, "context-compaction", parent, text=summary)
            case parts.Unknown(what, name, parent):
                self._put(name or self._name(), "unknown", parent, text=str(what)[:_EXCERPT])
            case parts.Retract(event_id):
                self._retract(event_id)
            case parts.TurnStarted(turn):
                turn = turn or self._name()
                self._put(f"{turn}:start", "turn-start", None)
                self._turn, self._answer = turn, None
            case parts.TurnEnded():
                self._end_turn(part)
            case _:
                raise TypeError(f"{type(part).__name__} is not a part")

    def _add_text(self, part: parts.Message | parts.Reasoning) -> None:
        if part.text is not None:
            kind: EventKind = "assistant-message" if type(part) is parts.Message else "reasoning"
            self._put(part.id, kind, part.parent, streaming=part.streaming, text=part.text)
        elif stream := self._streams.get(part.id):
            self._close(stream)

    def _add_prompt(self, part: parts.UserMessage) -> None:
        text, notice = split_account(part.text)
        if notice and not self._find(NOTICE_ID):
            self._put(NOTICE_ID, "system", part.parent, text=notice)
        self._put(part.id, "user-message", part.parent, text=text)

    def _add_notice(self, part: parts.Notice) -> None:
        severity = part.severity or ("warning" if part.code else None)
        note = severity and Diagnostic(
            severity, part.text[:_EXCERPT], code=part.code, retry_at=part.retry_at
        )
        self._put(
            part.id or self._name(),
            "system",
            part.parent,
            text=part.text,
            usage=part.usage and priced(part.usage, part.model),
            model=part.model,
            diagnostic=note,
        )

    def _add_call(self, part: parts.ToolCall) -> None:
        earlier, known = self._find_call(part.id)
        tool = revised_call(known, part, self.cwd)
        parent = part.parent or (earlier.parent_id if earlier else None)
        approval = earlier and earlier.approval
        self._on_tool(self._put(part.id, "tool-call", parent, tool=tool, approval=approval))

    def _add_output(self, part: parts.ToolOutput) -> None:
        event_id, text = f"{part.call}:result", part.text
        if stream := self._streams.get(event_id):
            shown = "".join(stream.pieces) if part.so_far else ""
            if text.startswith(shown):
                self.extend(Delta(event_id, text[len(shown) :]))
                return
        elif not text or self._find(event_id):
            return  # Output that comes after the result mustn't reopen it.
        call, known = self._find_call(part.call)
        parent = call.parent_id if call else None
        self._put(event_id, "tool-result", parent, streaming=True, text=text, tool=running(known))

    def _add_result(self, part: parts.ToolResult) -> None:
        event_id = f"{part.call}:result"
        call, known = self._find_call(part.call)
        tool, text = result_of(known, part)
        if text is None and (stream := self._streams.get(event_id)):
            text = valid_text("".join(stream.pieces))
        parent = part.parent or (call.parent_id if call else None)
        self._on_tool(self._put(event_id, "tool-result", parent, tool=tool, text=text or ""))
        if part.status == "completed" and is_answer_tool(known.name):
            self._answer = known.input

    def _find_call(self, call: str) -> tuple[Event | None, Tool]:
        event = self._find(call)
        return event, event.tool if event and event.tool else Tool("tool", call)

    def _end_turn(self, part: parts.TurnEnded) -> None:
        # A command in the background goes on writing after a turn that completes.
        self.close_streams(subagents=False, tools=part.outcome != "completed")
        failed = part.outcome == "error"
        cause = part.error or ("the provider gave no cause" if failed else None)
        code = part.code or ("other" if failed else None)
        # History has an answer that came through meshkit's tool only as that tool's arguments.
        by_tool = self._answer if part.outcome == "completed" else None
        self._put(
            f"{self._turn or part.id or self._name()}:end",
            "turn-end",
            None,
            reason=part.outcome,
            usage=part.usage and priced(part.usage, part.model),
            model=part.model,
            output=shallow(unwrapped(by_tool if part.output is None else part.output)),
            provider_session_ref=self.conversation,
            diagnostic=Diagnostic("error", cause, code=code, retry_at=part.retry_at)
            if cause
            else None,
        )
        self._turn = self._answer = None

    def _retract(self, event_id: str) -> None:
        if self._find(event_id) is not None:
            self._streams.pop(event_id, None)
            self._pending.pop(event_id, None)
            self._pending[event_id] = Change(self.position, Remove(event_id))

    def _close(self, stream: _Stream) -> None:
        event = stream.event
        cut = Diagnostic("warning", "the text passed the limit; the raw view has the rest")
        self._put(
            event.id,
            event.kind,
            event.parent_id,
            text=valid_text("".join(stream.pieces)),
            tool=event.tool and replace(event.tool, status="failed"),
            diagnostic=cut if stream.size > MAX_RECORD_BYTES else None,
        )

    def _put(
        self,
        event_id: str,
        kind: EventKind,
        parent: str | None,
        *,
        streaming: bool = False,
        **payload: Any,
    ) -> Event:
        earlier = self._find(event_id)
        here = self._source(self.position)
        first = earlier.provenance.contract_events[0] if earlier else here
        provenance = Provenance((first,) if first == here else (first, here))
        at = earlier.at if earlier else self.at
        event = Event(event_id, kind, streaming, provenance, at, parent_id=parent, **payload)
        # Constructors check nothing, and one ill-typed event would stop every reader.
        event = _check(msgspec.json.encode(event))
        held = ""
        if self.secrets:
            event = self.secrets.masked_event(event)
            if streaming:
                shown, held = self.secrets.split(event.text or "")
                event = replace(event, text=shown)
        if event.usage:
            self.usage += event.usage - (earlier.usage or NO_USAGE if earlier else NO_USAGE)
        if earlier is None:
            self._pending.pop(event_id, None)
        self._pending[event_id] = Change(self.position, Upsert(event))
        self._streams.pop(event_id, None)
        if streaming:
            pieces = [event.text or "", held] if held else [event.text or ""]
            self._streams[event_id] = _Stream(event, pieces, self.position, flushed=1)
            if len(self._streams) > MAX_OPEN_STREAMS:
                self._close(next(iter(self._streams.values())))
        return event

    def _find(self, event_id: str) -> Event | None:
        if type(event_id) is not str or not event_id:
            raise TypeError("an event's id must be a string that isn't empty")
        if stream := self._streams.get(event_id):
            return stream.event
        if change := self._pending.get(event_id):
            return change.operation.event if isinstance(change.operation, Upsert) else None
        return self._recall(event_id)

    def _name(self) -> str:
        """An id for an event that has none, from its record's place."""
        position, count = self._unnamed
        count = count + 1 if position == self.position else 0
        self._unnamed = (self.position, count)
        here = self._source(self.position)
        return f"{here.provider_identity or here.cursor}#{count}"
