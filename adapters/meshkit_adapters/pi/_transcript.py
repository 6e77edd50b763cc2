"""Pi's messages and entries as parts. Live frames and history both pass here, so they agree.

Live messages carry no entry id. What both sources share is a message's role and its time.
"""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

import meshkit as mk
from meshkit_adapters._unfinished import unfinished_turn
from meshkit_adapters.pi._failures import failure
from meshkit_adapters.pi._tools import LEAVE_PLAN_MODE, Call, text_of, tool_result

# The entries that meshkit's extension adds.
STEER, COMPACT, TURN_END = "meshkit.steer", "meshkit.compact", "meshkit.turn-end"
_OUTCOMES: dict[str, mk.Outcome] = {"aborted": "aborted", "error": "error", "length": "length"}
_SILENT_ENTRIES = {
    *("session", "session_info", "model_change", "thinking_level_change", "label", "custom"),
}


class Transcript:
    """The state of the turn that is being read."""

    def __init__(self, cwd: Path, home: Path) -> None:
        self.turn: str | None = None
        self._cwd, self._home = cwd, home
        self._reset()

    def _reset(self) -> None:
        self._names: Counter[str] = Counter()
        self._open_calls: dict[str, Call] = {}
        self._usage: mk.Usage | None = None
        self._model: str | None = None
        self._reply: mk.Json = {}
        self._reply_name = ""
        self._reply_events: list[str] = []
        self.compacting = False
        """Whether the turn is a /compact, which the model doesn't answer."""

    @property
    def answered(self) -> bool:
        """Whether the latest reply needs nothing after it."""
        return self._reply.get("stopReason") in ("stop", *_OUTCOMES)

    @property
    def spending(self) -> mk.Spending | None:
        """What the turn has spent so far."""
        return mk.Spending(self._usage, self._model) if self._usage else None

    def open(self, message: mk.Json) -> str:
        self._reset()
        self.turn = f"turn:{message.get('timestamp')}"
        return self.turn

    def compact(self, command: mk.Json) -> Iterator[mk.Part]:
        """Project the /compact that opened this turn."""
        self.compacting, self._model = True, command.get("model")
        yield from self.message(command)

    def end(self, mark: mk.Json) -> Iterator[mk.Part]:
        """Close the turn as the extension's last entry in it says."""
        if self.compacting:
            error = mark.get("message")
            self._reply = {"stopReason": "error" if error else "stop", "errorMessage": error}
        yield from self.close(aborted=mark.get("aborted") is True)

    def leave_open(self) -> Iterator[mk.Part]:
        """Give what the turn has spent, where its end isn't stored."""
        if self._usage and self._usage.total:
            yield replace(unfinished_turn(self.turn, self._usage), model=self._model)

    def close(self, *, aborted: bool) -> Iterator[mk.Part]:
        for call in self._open_calls.values():
            yield from call.settled({})
            yield mk.ToolResult(call.id, "The turn ended before this call finished", "failed")
        outcome = _OUTCOMES.get(str(self._reply.get("stopReason")), "completed")
        if aborted or not (self.answered or self._reply.get("stopReason") == "toolUse"):
            outcome = "aborted"
        end = failure(self._reply) if outcome == "error" else mk.TurnEnded(outcome)
        end.usage, end.model = self._usage, self._model
        self.turn = None
        self._reset()
        yield end

    def call(self, name: str, tool: object, arguments: object) -> mk.ToolCall:
        """Project a tool call, and keep it for its result."""
        call = Call(name, str(tool or "tool"), arguments, self._cwd, self._home)
        self._open_calls[name] = call
        return replace(call.described(), input=arguments)

    def result(self, name: str, result: mk.Json, *, failed: object) -> Iterator[mk.Part]:
        """Project a call's result, and what follows from it."""
        part, call = tool_result(name, result, failed=failed), self._open_calls.pop(name, None)
        yield from call.settled(result) if call else ()
        yield part
        if call and call.tool == LEAVE_PLAN_MODE and not failed:
            yield mk.ModeChanged("default", f"{name}:mode")

    def name(self, message: mk.Json) -> str:
        """The id that this message will get. Two messages may share a millisecond."""
        stem = _stem(message)
        return f"{stem}.{self._names[stem]}" if self._names[stem] else stem

    def message(self, message: mk.Json) -> Iterator[mk.Part]:
        name = self.name(message)
        self._names[_stem(message)] += 1
        match message.get("role"):
            case "system":
                pass
            case "user":
                self._reply = {}
                yield mk.UserMessage(name, text_of(message.get("content")))
            case "assistant":
                self._reply, self._reply_name = message, name
                self._model = message.get("responseModel") or message.get("model")
                yield from self._reply_parts(name, message)
            case "toolResult":
                failed = message.get("isError")
                yield from self.result(message["toolCallId"], message, failed=failed)
            case "custom" | "hookMessage":
                yield self._context(message)
            case "bashExecution":
                yield mk.Notice(f"$ {message.get('command')}\n{message.get('output')}", name)
            case "branchSummary":
                yield mk.Notice(message["summary"], name)
            case "compactionSummary":
                yield mk.Compaction(name, message.get("summary"))
            case role:
                yield mk.Unknown(f"a message with the role {role}", name)
        yield from self._spend(message, name)

    def entry(self, entry: mk.Json) -> Iterator[mk.Part]:
        kind, name = entry.get("type"), f"entry:{entry['id']}" if "id" in entry else None
        match kind:
            case "message":
                yield from self.message(entry["message"])
            case "compaction":
                yield from self.compaction(entry)
            case "context_edit":
                yield from self.retry()
            case "custom_message":
                yield self._context(entry)
            case "branch_summary":
                yield mk.Notice(entry["summary"], name)
                yield from self._spend(entry, name)
            case "usage":
                yield from self._spend(entry, name)
            case _ if kind not in _SILENT_ENTRIES:
                yield mk.Unknown(f"an entry of the type {kind}", name)

    def compaction(self, result: mk.Json) -> Iterator[mk.Part]:
        name = f"compaction:{result.get('firstKeptEntryId')}:{result.get('tokensBefore')}"
        yield mk.Compaction(name, result.get("summary"))
        yield from self._spend(result, name)

    def retry(self) -> Iterator[mk.Part]:
        """Take back a failed reply, which Pi drops from the context in order to ask again."""
        if self._reply.get("stopReason") == "error":
            failed, self._reply = failure(self._reply), {}
            for event in self._reply_events:
                self._open_calls.pop(event, None)
                yield mk.Retract(event)
            text, name = f"Retrying after: {failed.error}", f"{self._reply_name}:retry"
            yield mk.Notice(text, name, code=failed.code, retry_at=failed.retry_at)

    def _reply_parts(self, name: str, message: mk.Json) -> Iterator[mk.Part]:
        self._reply_events = []
        for part in self._blocks(name, message.get("content") or ()):
            if isinstance(part, mk.Message | mk.Reasoning):
                # A failed reply isn't final until it is clear that no retry replaces it.
                part.streaming = message.get("stopReason") == "error"
            if isinstance(part, mk.Message | mk.Reasoning | mk.ToolCall):
                self._reply_events.append(part.id)
            yield part

    def _blocks(self, name: str, blocks: list[mk.Json] | tuple[()]) -> Iterator[mk.Part]:
        for index, block in enumerate(blocks):
            match block:
                case {"type": "text", "text": text}:
                    if text:
                        yield mk.Message(f"{name}:{index}", text)
                case {"type": "thinking", "thinking": text}:
                    if text:
                        yield mk.Reasoning(f"{name}:{index}", text)
                case {"type": "toolCall", "id": call}:
                    if call:  # A reply can be cut before its call has an id.
                        yield self.call(call, block.get("name"), block.get("arguments"))
                case _:
                    yield mk.Unknown(f"a block of the type {block.get('type')}", f"{name}:{index}")

    def _context(self, source: mk.Json) -> mk.Notice:
        # The file doesn't keep the time of these, so they are numbered within their turn.
        self._names["context"] += 1
        name = self.turn and f"{self.turn}:context:{self._names['context']}"
        return mk.Notice(text_of(source.get("content")), name)

    def _spend(self, source: mk.Json, name: str | None) -> Iterator[mk.Part]:
        if not source.get("usage"):
            return
        usage = _usage(source["usage"])
        if self.turn is None:
            yield mk.Notice("Pi called the model between turns", f"{name}:usage", usage=usage)
        else:
            self._usage = self._usage + usage if self._usage else usage


def _stem(message: mk.Json) -> str:
    return f"{message.get('role')}:{message.get('timestamp')}"


def _usage(spent: mk.Json) -> mk.Usage:
    fresh, output, read, written, reasoning = (
        int(spent.get(key) or 0)
        for key in ("input", "output", "cacheRead", "cacheWrite", "reasoning")
    )
    sent = fresh + read + written
    cost = (spent.get("cost") or {}).get("total")
    return mk.Usage(
        sent + output, sent, output, read, written, reasoning, float(cost) if cost else None
    )
