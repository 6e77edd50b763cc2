"""Takes back the events of messages that Claude Code has replaced."""

from collections.abc import Iterable, Iterator

import meshkit as mk

# As live frames spell them, and as stored records do.
_REPLACED = ("supersedes", "retracted_message_uuids", "supersedesUuids", "retractedMessageUuids")
_REMEMBERED = 4096


class Retractions:
    """Remembers which events the latest frames made, since a later frame names them by uuid."""

    def __init__(self) -> None:
        self._events: dict[str, list[str]] = {}

    def apply(self, frame: mk.Json, parts: Iterable[mk.Part]) -> Iterator[mk.Part]:
        """Retract what this frame replaces, and then give its own parts."""
        for key in _REPLACED:
            if isinstance(replaced := frame.get(key), list):
                for uuid in replaced:
                    yield from map(mk.Retract, self._events.pop(str(uuid), ()))
        made = []
        for part in parts:
            if isinstance(part, mk.ToolResult):
                made.append(f"{part.call}:result")
            elif isinstance(part, mk.Message | mk.Reasoning | mk.ToolCall):
                made.append(part.id)
            yield part
        if made:
            self._events[str(frame.get("uuid"))] = made
            if len(self._events) > _REMEMBERED:
                del self._events[next(iter(self._events))]
