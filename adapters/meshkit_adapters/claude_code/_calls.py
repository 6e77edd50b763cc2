"""Follows tool calls to their results, which settle diffs, checklists and the mode."""

import dataclasses
import mmap
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

import meshkit as mk

from . import _messages as messages
from ._messages import as_blocks, field
from ._tools import Call

_MODES: dict[str, mk.Mode] = {"EnterPlanMode": "plan", "ExitPlanMode": "default"}
_TASK_CREATED = re.compile(r"Task #(\w+) created")
ABOUT_TASKS = re.compile(rb"Task(?:Create|Update)\"|Task #\w+ created|Updated task #")
_SEARCHED_FOR_TASKS = 16 * 1024 * 1024
_MOST_OPEN = _MOST_TASKS = 1024


class Calls:
    """Adds the neutral fields to the tool calls of one conversation."""

    def __init__(self, launch: mk.Launch) -> None:
        self._launch = launch
        self._cwd = str(launch.cwd)
        self._open: dict[str, Call] = {}
        self._tasks: dict[str, mk.ChecklistItem] = {}

    def apply(self, frame: mk.Json, parts: Iterable[mk.Part]) -> Iterator[mk.Part]:
        """Give the frame's parts, with what its calls and results mean."""
        if isinstance(frame.get("cwd"), str):
            self._cwd = frame["cwd"]
        for part in parts:
            if isinstance(part, mk.ToolCall):
                yield self._open_call(part)
            elif isinstance(part, mk.ToolResult) and (call := self._open.pop(part.call, None)):
                yield from self._close_call(call, part, frame)
            else:
                yield part

    def is_open(self, call: str) -> bool:
        """Whether the call has been shown, and has no result yet."""
        return call in self._open

    def locate(self, request: mk.Json) -> Iterator[mk.Part]:
        """Learn the program's directory from a hook. Live, nothing else says it during a turn."""
        hook = field(request, "input") if request.get("subtype") == "hook_callback" else {}
        self._cwd = str(hook.get("cwd") or self._cwd)
        if (call := self._open.get(str(hook.get("tool_use_id")))) and call.cwd != self._cwd:
            self._open[call.id] = call = dataclasses.replace(call, cwd=self._cwd)
            yield call.described()

    def recall_tasks(self, file: Path, end: int | None = None) -> None:
        """Read the task list as it stood at this offset, since a call names only what changes."""
        for record in _task_records(file, end):
            with suppress(KeyError, TypeError):
                parts = [
                    *messages.Replies().parts(record, None),
                    *messages.tool_results(record, None),
                ]
                list(self.apply({}, parts))

    def _open_call(self, part: mk.ToolCall) -> mk.ToolCall:
        arguments = part.input if isinstance(part.input, dict) else {}
        call = Call(part.id, str(part.name or "tool"), arguments, self._cwd, self._launch)
        self._open[call.id] = call
        if len(self._open) > _MOST_OPEN:
            del self._open[next(iter(self._open))]
        return replace(call.described(), input=part.input, parent=part.parent)

    def _close_call(self, call: Call, result: mk.ToolResult, frame: mk.Json) -> Iterator[mk.Part]:
        details = field(frame, "tool_use_result") or field(frame, "toolUseResult")
        if change := call.change_made(details, result.text or ""):
            yield mk.ToolCall(call.id, changes=[change])
        yield result
        if result.status != "completed":
            return
        if call.tool in _MODES and not result.parent:
            yield mk.ModeChanged(_MODES[call.tool], f"{call.id}:mode")
        elif (items := self._checklist(call, result.text or "")) is not None:
            yield mk.Checklist(items, f"{call.id}:checklist", result.parent)

    def _checklist(self, call: Call, said: str) -> list[mk.ChecklistItem] | None:
        given, tasks = call.arguments, self._tasks
        if call.tool == "TodoWrite":
            return [_item(t.get("content"), t.get("status")) for t in as_blocks(given.get("todos"))]
        if call.tool == "TaskCreate" and (created := _TASK_CREATED.match(said)):
            tasks[created[1]] = _item(given.get("subject"), None)
        elif call.tool == "TaskUpdate" and said.startswith("Updated task #"):
            name = str(given.get("taskId"))
            known = tasks.get(name) or _item(f"Task {name}", None)
            tasks[name] = _item(
                given.get("subject") or known.text, given.get("status") or known.status
            )
            if given.get("status") == "deleted":
                del tasks[name]
        else:
            return None
        if len(tasks) > _MOST_TASKS:
            del tasks[next(iter(tasks))]
        return list(tasks.values())


def _item(text: object, status: object) -> mk.ChecklistItem:
    if status == "completed":
        return mk.ChecklistItem(str(text), "completed")
    return mk.ChecklistItem(str(text), "in_progress" if status == "in_progress" else "pending")


def _task_records(file: Path, end: int | None) -> list[mk.Json]:
    records = []
    with (
        suppress(OSError, ValueError),  # An empty file can't be mapped.
        file.open("rb") as opened,
        mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ) as data,
    ):
        end = len(data) if end is None else end
        position = max(0, end - _SEARCHED_FOR_TASKS)
        while found := ABOUT_TASKS.search(data, position, end):
            start = data.rfind(b"\n", 0, found.start()) + 1
            position = data.find(b"\n", found.end()) + 1 or end
            records.append(mk.parse_record(data[start:position]) or {})
    return [record for record in records if record.get("type") in ("assistant", "user")]
