"""Projects one turn's records.

Codex stores most things twice: as the item that it showed live, and as the response item that the
model saw. Items are preferred. Response items stand in for them in older files, and for calls that
Codex makes no item of.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress

import meshkit as mk
from meshkit_adapters.codex import _items, _records
from meshkit_adapters.codex._bare_calls import CALLS, OUTPUTS, BareCalls, is_script
from meshkit_adapters.codex._usage import Meter, subagent_spending

MALFORMED = (AttributeError, LookupError, RecursionError, StopIteration, TypeError, ValueError)
_ENDS = ("event_msg/task_complete", "event_msg/turn_aborted")
_AFTER_A_SCRIPT = (*_ENDS, *(f"response_item/{output}" for output in OUTPUTS))
_NOISE = (
    "dynamic_tools_updated",
    "event_msg/",
    "inter_agent_communication",
    "realtime_item",
    "response_item/additional_tools",
    "response_item/agent_message",
    "response_item/compaction",
    "response_item/configuration_update",
    "response_item/context_compaction",
    "response_item/ghost_snapshot",
    "response_item/other",
    "retained_context",
    "security_risk_score",
    "session_meta",
    "state",
    "token_usage_record",
    "turn_context",
    "world_state",
)
_ALSO_ITEMS = ("message", "reasoning", "web_search_call", "image_generation_call", "compacted")


class StoredTurn:
    """The records from one turn's start to the next one's. A file's first few belong to none."""

    def __init__(self, entries: list[mk.HistoryEntry], parent: str | None) -> None:
        self.entries = entries
        self.spawns: list[tuple[int, str, str]] = []
        """Each subagent: the index of the record that names it, its call, and its thread."""
        self._parent = parent
        self._records = [_records.unwrap(entry.frame) for entry in entries]
        self._items: dict[int, mk.Json] = {}
        self._calls: dict[str, mk.ToolCall] = {}
        self._last_cancelled = 0
        for index, (kind, fields) in enumerate(self._records):
            if kind == "event_msg/item_completed":
                with suppress(*MALFORMED):
                    self._note_item(index, _items.normalise(fields["item"]))
        kinds = {item["type"] for item in self._items.values()}
        self._itemised = bool(kinds - {"plan", "sleep"})
        self._bare = BareCalls(parent, itemised=self._itemised)
        self._bare.shown.update(self._calls)
        self.opened = _records.opens_unmarked_turn(entries[0].frame)
        self._marked = _records.starts_task(entries[0].frame)
        named = (fields.get("turn_id") for _, fields in self._records)
        self.id = str(next(filter(None, named), entries[0].identity))

    def project(self, meter: Meter, *, followed: bool, counted: bool) -> None:
        """Give each entry its parts. Spending that isn't `counted` was another conversation's."""
        if self.opened and self._parent is None:
            self.entries[0].parts.append(mk.TurnStarted(self.id))
        for index, entry in enumerate(self.entries):
            try:
                if counts := _records.token_counts(entry.frame):
                    meter.observe(counts["total_token_usage"], counts.get("last_token_usage"))
                elif entry.frame:
                    entry.parts += list(self._parts(index, entry.identity))
            except (*MALFORMED, RuntimeError):
                what = f"a malformed {self._records[index][0]} record"
                entry.parts.append(mk.Unknown(what, parent=self._parent))
        usage = meter.take()
        if found := self._end(followed):
            index, end = found
            end.usage = usage if counted else None
            self.entries[index].parts += self._closing(end)
        elif usage and counted:
            text = f"The unfinished turn has used {usage.total:,} tokens."
            notice = mk.Notice(text, f"{self.id}:usage", usage=usage, parent=self._parent)
            self.entries[-1].parts.append(notice)

    def _note_item(self, index: int, item: mk.Json) -> None:
        if call := _items.tool_call(item, self._parent):
            self._calls[call.id] = call
        self.spawns += [(index, item["id"], str(child)) for child in _items.spawned_threads(item)]
        self._items[index] = item

    def _end(self, followed: bool) -> tuple[int, mk.TurnEnded] | None:
        last = len(self.entries) - 1
        for index, (kind, fields) in enumerate(self._records):
            if kind == "event_msg/turn_aborted":
                # Live, the turn is held open until the commands that it left have ended.
                late = (n for n in self._items if self._records[n][1].get("turn_id") == self.id)
                return max(index, *late, self._last_cancelled), mk.TurnEnded("aborted", id=self.id)
            if kind in _ENDS and isinstance(error := fields.get("error"), dict):
                return index, mk.TurnEnded("error", _items.failure(error), id=self.id)
            if kind in _ENDS:
                return index, mk.TurnEnded(id=self.id)
        if self._marked:
            return (last, mk.TurnEnded("aborted")) if followed else None
        said = [part for entry in self.entries for part in entry.parts]
        if self.opened and (followed or (said and isinstance(said[-1], mk.Message))):
            return last, mk.TurnEnded()
        return None

    def _closing(self, end: mk.TurnEnded) -> Iterator[mk.Part]:
        if self._parent is None:
            yield end
            return
        if end.error:
            yield mk.Notice(end.error, f"{self.id}:error", "error", parent=self._parent)
        yield from subagent_spending(self.id, end.usage, self._parent)

    def _parts(self, index: int, place: str) -> Iterable[mk.Part]:
        kind, fields = self._records[index]
        parent = self._parent
        match kind.removeprefix("response_item/"):
            case "event_msg/item_completed":
                parts = _items.completed(self._items[index], parent)
                late = fields.get("turn_id", self.id) != self.id
                if late and not self._items[index]["id"].startswith("exec-"):
                    # A command that outlived its turn. The call is there, unless a script made it.
                    return [part for part in parts if not isinstance(part, mk.ToolCall)]
                return parts
            case call if call in CALLS:
                return self._call(index, place)
            case output if output in OUTPUTS:
                return self._bare.output(fields)
            case "message" if fields["role"] == "developer":
                if cancelled := self._bare.declined(_items.text_of(fields["content"])):
                    self._last_cancelled = index
                return cancelled or []
            case twin if twin in _ALSO_ITEMS and self._itemised:
                return []
            case "message":
                return self._message(fields, self._client_id(index) or fields.get("id") or place)
            case "reasoning":
                item = fields | {"id": fields.get("id") or place}
                return _items.completed(item, parent)
            case "web_search_call" | "image_generation_call":
                tool = fields["type"].removesuffix("_call")
                arguments = fields.get("action") or fields.get("revised_prompt")
                return [mk.ToolCall(place, tool, arguments, parent=parent), mk.ToolResult(place)]
            case "compacted":
                return [mk.Compaction(place, fields.get("message") or None, parent)]
            case "event_msg/thread_rolled_back":
                text = f"The last {fields['num_turns']} turn(s) were rolled back."
                return [mk.Notice(text, place, parent=parent)]
        return [] if kind.startswith(_NOISE) else [mk.Unknown(kind, place, parent)]

    def _call(self, index: int, place: str) -> list[mk.Part]:
        call = self._bare.call(self._records[index][1], place)
        if self._itemised and is_script(call):
            # A script that the file ends in is all that tells what was running.
            later = (self._records[n][0] for n in range(index + 1, len(self._records)))
            return [] if any(kind.startswith(_AFTER_A_SCRIPT) for kind in later) else [call]
        # An item is stored when it completes, but this is where its call was made.
        return [self._calls.get(call.id, call)]

    def _client_id(self, index: int) -> str | None:
        """Return the id that we gave a prompt. With no items, only the record after it has that."""
        match self._records[index : index + 2]:
            case [(_, {"role": "user"}), ("event_msg/user_message", {"client_id": str(name)})]:
                return name
        return None

    def _message(self, fields: mk.Json, name: str) -> Iterator[mk.Part]:
        parent = self._parent
        if fields["role"] == "assistant":
            yield from _items.completed(fields | {"type": "agent_message", "id": name}, parent)
        elif fields["role"] == "user":
            typed, injected = _records.user_text(fields)
            if injected:
                yield mk.Notice(injected, f"{name}:context", parent=parent)
            if typed:
                yield mk.UserMessage(name, typed, parent)
