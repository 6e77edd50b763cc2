"""Projects one turn's records.

Codex stores most things twice: as the item that it showed live, and as the response item that the
model saw. Items are preferred. Response items stand in for them in older files, and for calls that
Codex makes no item of.
"""

import itertools
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import meshkit as mk
from meshkit_adapters.codex import _checklists, _items, _plans, _records
from meshkit_adapters.codex._bare_calls import CALLS, OUTPUTS, BareCalls, is_script
from meshkit_adapters.codex._calls import tool_call
from meshkit_adapters.codex._failures import Failure, failure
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
        self._afterword = 0
        """The last record that meshkit added after Codex had ended the turn."""
        self._checklists = itertools.count()
        for index, (kind, fields) in enumerate(self._records):
            if kind == "event_msg/item_completed":
                with suppress(*MALFORMED):
                    self._note_item(index, _items.normalise(fields["item"]))
        kinds = {item["type"] for item in self._items.values()}
        self._itemised = bool(kinds - {"plan", "sleep"})
        self._bare = BareCalls(parent, itemised=self._itemised, cwd=self._setting("cwd"))
        self._bare.shown.update(self._calls)
        self.opened = _records.opens_unmarked_turn(entries[0].frame)
        self._marked = _records.starts_task(entries[0].frame)
        named = (fields.get("turn_id") for _, fields in self._records)
        self._model = self._setting("model")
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
            end.usage, end.model = usage if counted else None, self._model
            self.entries[index].parts += self._closing(end)
        elif usage and counted:
            text = f"The unfinished turn has used {usage.total:,} tokens."
            notice = mk.Notice(
                text, f"{self.id}:usage", None, usage, self._parent, model=self._model
            )
            self.entries[-1].parts.append(notice)

    def _setting(self, name: str) -> str | None:
        return value if isinstance(value := self._latest(name, "turn_context"), str) else None

    def _latest(self, field: str, of_kind: str) -> Any:
        values = (fields.get(field) for kind, fields in reversed(self._records) if kind == of_kind)
        return next(filter(None, values), None)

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
                return max(index, *late, self._afterword), mk.TurnEnded("aborted", id=self.id)
            if kind in _ENDS and isinstance(error := fields.get("error"), dict):
                return index, self._failed(error, fields.get("completed_at"))
            if kind in _ENDS:
                return max(index, self._afterword), mk.TurnEnded(id=self.id)
        if self._marked:
            return (last, mk.TurnEnded("aborted")) if followed else None
        said = [part for entry in self.entries for part in entry.parts]
        if self.opened and (followed or (said and isinstance(said[-1], mk.Message))):
            return last, mk.TurnEnded()
        return None

    def _failed(self, error: mk.Json, at: float | None) -> mk.TurnEnded:
        try:
            limits = self._latest("rate_limits", "event_msg/token_count")
            text, code, retry_at = failure(error, at, limits)
        except (*MALFORMED, OverflowError, OSError):
            text, code, retry_at = failure({"message": str(error.get("message"))}, None)
        return mk.TurnEnded("error", text, id=self.id, code=code, retry_at=retry_at)

    def _closing(self, end: mk.TurnEnded) -> Iterator[mk.Part]:
        if self._parent is None:
            yield end
            return
        if end.error:
            failed = Failure(end.error, end.code or "other", end.retry_at)
            yield failed.notice(f"{self.id}:error", self._parent, final=True)
        yield from subagent_spending(self.id, end.usage, self._parent, end.model)

    def _parts(self, index: int, place: str) -> Iterable[mk.Part]:
        kind, fields = self._records[index]
        parent = self._parent
        match kind.removeprefix("response_item/"):
            case "event_msg/item_completed":
                parts = _items.completed(self._items[index], parent)
                if self._items[index]["type"] == "image_view":
                    self._bare.viewed.append(self._items[index]["id"])
                late = fields.get("turn_id", self.id) != self.id
                if late and not self._items[index]["id"].startswith("exec-"):
                    # A command that outlived its turn. The call is there, unless a script made it.
                    return [part for part in parts if not isinstance(part, mk.ToolCall)]
                return parts
            case call if call in CALLS:
                made = self._bare.call(fields, place)
                return [*self._call(index, made), *self._checklists_of(made)]
            case output if output in OUTPUTS:
                return self._bare.output(fields)
            case "message" if fields["role"] == "developer":
                if told := self._told(_items.text_of(fields["content"])):
                    self._afterword = index
                return told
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
                return [tool_call(place, tool, arguments, None, parent), mk.ToolResult(place)]
            case "compacted":
                return [mk.Compaction(place, fields.get("message") or None, parent)]
            case "event_msg/thread_rolled_back":
                text = f"The last {fields['num_turns']} turn(s) were rolled back."
                return [mk.Notice(text, place, parent=parent)]
        return [] if kind.startswith(_NOISE) else [mk.Unknown(kind, place, parent)]

    def _told(self, text: str) -> list[mk.Part]:
        """Return the call that a developer message of meshkit's stands for, if it is one."""
        plans = [item for item in self._items.values() if item["type"] == "plan"]
        if plans and text in (_plans.APPROVED, _plans.NOT_APPROVED):
            call = _plans.leaving(plans[-1])
            return [call, *_plans.decided(call, approved=text == _plans.APPROVED)]
        return self._bare.declined(text) or []

    def _checklists_of(self, call: mk.ToolCall) -> Iterator[mk.Part]:
        for plan in _checklists.plans_in(call):
            yield _checklists.checklist(plan, self.id, next(self._checklists), self._parent)

    def _call(self, index: int, call: mk.ToolCall) -> list[mk.Part]:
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
