"""Finds the stored records of subagents, and the tool call that each belongs to."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import meshkit as mk

from ._messages import blocks, field, text_of
from ._store import REF

_MAX_DEPTH = 32


def is_inline(record: mk.Json) -> bool:
    """Version 1 wrote subagents into the conversation's own file, with no agent id."""
    return bool(record.get("isSidechain")) and "agentId" not in record


class Subagents:
    """Gives subagents' records the `parent_tool_use_id` that they have live."""

    def __init__(self, conversation: Path) -> None:
        self._project = conversation.parent
        self._conversations = {conversation.stem}
        self._taken = {conversation}

    def insert(self, entries: list[mk.HistoryEntry]) -> list[mk.HistoryEntry]:
        """Each subagent goes right after its call, so that a page stands on its own."""
        # A fork copies records, and leaves their subagents with the conversation that ran them.
        copied_from = {str(entry.frame.get("requestSessionId")) for entry in entries}
        self._conversations.update(filter(REF.fullmatch, copied_from))
        _adopt_inline(entries)
        return list(self._expand(entries, 0))

    def _expand(self, entries: list[mk.HistoryEntry], depth: int) -> Iterator[mk.HistoryEntry]:
        # Versions that write no .meta.json name the agent in the call's result.
        named = {
            str(block.get("tool_use_id")): f"agent-{agent}"
            for entry in entries
            if (agent := field(entry.frame, "toolUseResult").get("agentId"))
            for block in blocks(entry.frame)
        }
        for entry in entries:
            yield entry
            for call in (str(block.get("id")) for block in _calls(entry.frame)):
                file = self._files.get(self._agents.get(call) or named.get(call, ""))
                if file and file not in self._taken and depth < _MAX_DEPTH:
                    self._taken.add(file)
                    yield from self._expand(_read(file, call), depth + 1)

    @cached_property
    def _files(self) -> dict[str, Path]:
        folders = [self._project / name / "subagents" for name in sorted(self._conversations)]
        if self._project.name == "subagents":  # A subagent's own subagents lie beside it.
            folders = [self._project]
        return {
            file.stem: file
            for folder in folders
            for file in folder.glob("agent-*.jsonl")
            if file.is_file()
        }

    @cached_property
    def _agents(self) -> dict[str, str]:
        """Agents by the call that started them."""
        agents = {}
        for agent, file in self._files.items():
            with suppress(OSError):
                about = mk.parse_record(file.with_suffix(".meta.json").read_bytes()) or {}
                agents[str(about.get("toolUseId"))] = agent
        return agents


def _calls(record: mk.Json) -> list[mk.Json]:
    return [block for block in blocks(record) if block.get("type") == "tool_use"]


def _read(file: Path, call: str) -> list[mk.HistoryEntry]:
    problem = None
    try:
        page = mk.read_jsonl(file, "", sys.maxsize, opens_turn=lambda _: False)
    except mk.HistoryError as exc:
        page, problem = mk.HistoryPage([]), str(exc)
    for entry in page.entries:
        entry.identity = f"{file.stem}:{entry.identity}"
        if entry.frame:
            entry.frame["parent_tool_use_id"] = call
    if page.earlier:
        problem = f"Only the end of this subagent's work is shown; all of it is in {file}"
    if problem:
        notice = mk.Notice(problem, f"{call}:unread", "warning", parent=call)
        page.entries.insert(0, mk.HistoryEntry(b"", file.stem, parts=[notice]))
    return page.entries


def _adopt_inline(entries: list[mk.HistoryEntry]) -> None:
    """An inline subagent begins with its call's prompt, and its records form a chain."""
    by_prompt: dict[str, object] = {}
    by_record: dict[str, object] = {}
    latest: object = "subagent"
    for record in (entry.frame for entry in entries):
        if is_inline(record):
            call = by_record.get(str(record.get("parentUuid"))) or by_prompt.get(text_of(record))
            record["parent_tool_use_id"] = by_record[str(record.get("uuid"))] = call or latest
            continue
        for block in _calls(record):
            latest = by_prompt[str(field(block, "input").get("prompt"))] = block.get("id")
