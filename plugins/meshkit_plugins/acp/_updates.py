"""From members' events to an editor's updates. Nothing here does I/O."""

import json
from dataclasses import dataclass
from typing import Any

from acp import schema

import meshkit as mk
from meshkit.wire import Message

Chunk = schema.AgentMessageChunk | schema.AgentThoughtChunk
Update = Chunk | schema.ToolCallStart | schema.ToolCallProgress | schema.AgentPlanUpdate
_OPENING = 1000
"""A text is known by this much of its start, since the session may cut a long answer."""


@dataclass(frozen=True)
class Speaker:
    """A member in one turn."""

    id: str
    name: str


@dataclass
class _Text:
    speaker: Speaker
    is_thought: bool
    unsent: list[str]
    length: int = 0
    opening: str = ""
    streaming: bool = True
    begun: bool = False


class Narrator:
    """An editor shows one voice, so while one member's text streams, the others' waits."""

    def __init__(self, *, naming: bool) -> None:
        self._naming = naming
        self._open: dict[str, _Text] = {}
        self._closed: set[str] = set()
        self._calls: set[str] = set()
        self._streamed: set[str] = set()
        self._spoken = False

    def take(self, speaker: Speaker, operation: mk.Operation) -> list[Update]:
        match operation:
            case mk.Append(event_id, more):
                if text := self._open.get(f"{speaker.id}:{event_id}"):
                    text.unsent.append(more)
                    text.length += len(more)
            case mk.Remove(event_id):
                self._open.pop(f"{speaker.id}:{event_id}", None)
            case mk.Upsert(mk.Event(kind="assistant-message" | "reasoning", parent_id=None) as one):
                self._note_text(speaker, one)
            case mk.Upsert(mk.Event(kind="tool-call" | "tool-result", tool=mk.Tool()) as one):
                return [self._tool(speaker, one)]
            case mk.Upsert(mk.Event(checklist=tuple(items), parent_id=None)):
                steps = [
                    schema.PlanEntry(content=item.text, status=item.status, priority="medium")
                    for item in items
                ]
                return [schema.AgentPlanUpdate(entries=steps)]
            case mk.Upsert(mk.Event(kind="turn-end")):
                self._close_all(speaker)
        return self._flush()

    def say(self, message: Message) -> list[Update]:
        """A message of the session, unless the editor has had it, streamed or not."""
        if message.id in self._closed or message.text[:_OPENING] in self._streamed:
            return []
        speaker = Speaker(message.id, _sender(message))
        self._open[message.id] = _Text(speaker, False, [message.text], streaming=False)
        return self._flush()

    def _note_text(self, speaker: Speaker, event: mk.Event) -> None:
        if (key := f"{speaker.id}:{event.id}") not in self._closed:
            text = self._open.setdefault(key, _Text(speaker, event.kind == "reasoning", []))
            whole = event.text or ""
            text.unsent.append(whole[text.length :])
            text.length, text.streaming = max(text.length, len(whole)), event.streaming

    def _close_all(self, speaker: Speaker) -> None:
        for text in self._open.values():
            if text.speaker == speaker:
                text.streaming = False

    def _flush(self) -> list[Update]:
        updates: list[Update] = []
        floor: Speaker | None = None
        for key, text in list(self._open.items()):
            if floor not in (None, text.speaker):
                continue
            if new := "".join(text.unsent):
                shape = schema.AgentThoughtChunk if text.is_thought else schema.AgentMessageChunk
                updates.append(shape(content=_block(self._lead(text) + new), message_id=key))
            text.opening += new[: _OPENING - len(text.opening)]
            text.unsent.clear()
            if text.streaming:
                floor = text.speaker
            else:
                self._closed.add(key)
                if text.length and not text.is_thought:
                    self._streamed.add(text.opening)
                del self._open[key]
        return updates

    def _lead(self, text: _Text) -> str:
        """Not every editor starts a new block for a new message id."""
        if text.begun:
            return ""
        text.begun = True
        gap = "\n\n" if self._spoken and not text.is_thought else ""
        self._spoken |= not text.is_thought
        return gap + (_named(text.speaker.name) if self._naming else "")

    def _tool(self, speaker: Speaker, event: mk.Event) -> Update:
        assert event.tool
        fields = describe_call(speaker, event.id, event.tool, naming=self._naming)
        known = fields["tool_call_id"] in self._calls
        self._calls.add(fields["tool_call_id"])
        if event.kind == "tool-call":
            fields["status"] = _CALL_STATES.get(event.approval, "in_progress")
        else:
            fields = {"tool_call_id": fields["tool_call_id"]} if known else fields
            fields |= _describe_result(event, event.tool)
        return schema.ToolCallProgress(**fields) if known else schema.ToolCallStart(**fields)


_CALL_STATES: dict[str | None, str] = {
    "pending": "pending",
    "denied": "failed",
    "cancelled": "failed",
}


def describe_call(
    speaker: Speaker, event_id: str, tool: mk.Tool, *, naming: bool
) -> dict[str, Any]:
    title = tool.command or " ".join([tool.name, *tool.paths])
    return {
        "tool_call_id": f"{speaker.id}:{tool.call_id or event_id}",
        "title": f"{speaker.name}: {title}" if naming else title,
        "kind": "other" if tool.kind in ("subagent", "question") else tool.kind,
        "locations": [schema.ToolCallLocation(path=path) for path in tool.paths] or None,
        "content": [_diff(change) for change in tool.changes] or None,
        "raw_input": tool.input,
    }


def _diff(change: mk.FileChange) -> schema.FileEditToolCallContent:
    """An editor takes the text before and after, which the hunks give for the changed passages."""
    hunks = change.diff.partition("@@")[2].split("\n")[1:]
    old, new = (
        "".join(f"{line[1:]}\n" for line in hunks if line[:1] in (" ", sign)) for sign in "-+"
    )
    return schema.FileEditToolCallContent(
        path=change.to or change.path, old_text=None if change.kind == "add" else old, new_text=new
    )


def _describe_result(event: mk.Event, tool: mk.Tool) -> dict[str, Any]:
    failed = bool(tool.exit_code) or tool.status in ("failed", "declined")
    fields: dict[str, Any] = {
        "status": "in_progress" if event.streaming else "failed" if failed else "completed"
    }
    unread = (
        "" if tool.output is None or tool.images else json.dumps(tool.output, ensure_ascii=False)
    )
    text = event.text or ("" if isinstance(tool.output, str) else unread)
    blocks: list[Any] = [_block(text)] if text else []
    blocks += [schema.ImageContentBlock(data=i.base64, mime_type=i.media_type) for i in tool.images]
    # New content would replace the diff of an edit.
    if blocks and (failed or tool.kind not in ("edit", "delete", "move")):
        fields["content"] = [schema.ContentToolCallContent(content=block) for block in blocks]
    return fields


def replayed(message: Message) -> schema.UserMessageChunk | schema.AgentMessageChunk:
    if message.role == "user":
        return schema.UserMessageChunk(content=_block(message.text), message_id=message.id)
    text = f"{_named(_sender(message))}{message.text}\n\n"
    return schema.AgentMessageChunk(content=_block(text), message_id=message.id)


def _sender(message: Message) -> str:
    return message.producer.agent_display_name or "meshkit"


def _named(name: str) -> str:
    return f"**{name}:** "


def _block(text: str) -> schema.TextContentBlock:
    return schema.TextContentBlock(text=text)
