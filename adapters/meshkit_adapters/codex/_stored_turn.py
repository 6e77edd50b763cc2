"""Projects one turn's records.

Codex stores most things twice: as the item that it showed live, and as the response item that the
model saw. Items are preferred. Response items stand in for them in older files, and for calls that
Codex makes no item of.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

import meshkit as mk
from meshkit_adapters.codex import _items, _records
from meshkit_adapters.codex._usage import Meter, subagent_spending

MALFORMED = (AttributeError, LookupError, RecursionError, StopIteration, TypeError, ValueError)
_ENDS = ("event_msg/task_complete", "event_msg/turn_aborted")
_NOISE = (
    "event_msg/",
    "inter_agent_communication",
    "response_item/agent_message",
    "response_item/compaction",
    "response_item/ghost_snapshot",
    "session_meta",
    "state",
    "token_usage_record",
    "turn_context",
    "world_state",
)
_STILL_RUNNING = re.compile(r"^Process running with session ID", re.MULTILINE)
_EXIT_CODE = re.compile(
    r'^(?:Process exited with code|Exit code:) (-?\d{1,9})$|"exit_code":(-?\d{1,9})', re.MULTILINE
)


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
        for index, (kind, fields) in enumerate(self._records):
            if kind == "event_msg/item_completed":
                with suppress(*MALFORMED):
                    self._note_item(index, _items.normalise(fields["item"]))
        kinds = {item["type"] for item in self._items.values()}
        self._itemised = bool(kinds - {"plan"})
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
                return max(index, *late, 0), mk.TurnEnded("aborted", id=self.id)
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
                if fields.get("turn_id", self.id) != self.id:
                    # A command that outlived its turn. The call is shown there.
                    return [part for part in parts if not isinstance(part, mk.ToolCall)]
                return parts
            case "function_call" | "custom_tool_call" | "local_shell_call" | "tool_search_call":
                # An item is stored when it completes, but this is where its call was made.
                name = fields.get("call_id") or place
                return [self._calls.get(name) or _bare_call(name, fields, parent)]
            case "function_call_output" | "custom_tool_call_output" | "tool_search_output":
                return [] if fields["call_id"] in self._calls else self._bare_result(fields)
            case "message" | "reasoning" | "web_search_call" | "compacted" if self._itemised:
                return []
            case "message":
                return self._message(fields, self._client_id(index) or fields.get("id") or place)
            case "reasoning":
                item = fields | {"id": fields.get("id") or place}
                return _items.completed(item, parent)
            case "web_search_call":
                call = mk.ToolCall(place, "web_search", fields.get("action"), parent=parent)
                return [call, mk.ToolResult(place)]
            case "compacted":
                return [mk.Compaction(place, fields.get("message") or None, parent)]
            case "event_msg/thread_rolled_back":
                text = f"The last {fields['num_turns']} turn(s) were rolled back."
                return [mk.Notice(text, place, parent=parent)]
        return [] if kind.startswith(_NOISE) else [mk.Unknown(kind, place, parent)]

    def _client_id(self, index: int) -> str | None:
        """The id that we gave a prompt. With no items, only the record after it has that."""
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

    def _bare_result(self, fields: mk.Json) -> Iterator[mk.Part]:
        output = fields.get("output")
        text = _items.text_of(output.get("content") if isinstance(output, dict) else output)
        header = text.partition("\nOutput:")[0]
        if self._itemised and _STILL_RUNNING.search(header):
            return
        found = _EXIT_CODE.search(header)
        code = int(found[1] or found[2]) if found else None
        failed = code or header.endswith("aborted by user")
        yield mk.ToolResult(
            fields["call_id"], text, "failed" if failed else "completed", code, parent=self._parent
        )


def _bare_call(name: str, fields: mk.Json, parent: str | None) -> mk.ToolCall:
    arguments = fields.get("arguments") or fields.get("input") or fields.get("action")
    if isinstance(arguments, str):
        arguments = mk.parse_record(arguments.encode(errors="replace")) or arguments
    tool = fields.get("name") or fields["type"].removesuffix("_call")
    if tool == "exec_command" and isinstance(arguments, dict) and "cmd" in arguments:
        return mk.ToolCall(name, "shell", {"command": arguments["cmd"]}, parent=parent)
    if str(namespace := fields.get("namespace")).startswith("mcp__"):
        tool = f"{namespace}__{tool}"
    return mk.ToolCall(name, tool, arguments, parent=parent)
