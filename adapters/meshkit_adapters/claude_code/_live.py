"""Projects the frames of a running Claude Code. The driver adds turns and prompts."""

from collections.abc import Iterable, Iterator

import meshkit as mk

from . import _messages as messages

_QUIET = frozenset(
    {
        *("control_request", "control_response", "control_cancel_request", "keep_alive"),
        *("result", "command_lifecycle", "conversation_reset", "auth_status", "rate_limit_event"),
        *("tool_progress", "tool_use_summary", "prompt_suggestion"),
    }
)


class LiveProjector:
    def __init__(self) -> None:
        self._replies = messages.Replies()
        self._message: object = None
        self._block = ""
        """The id of the block that is streaming."""
        self._boundary: str | None = None
        """A compaction whose summary may come next."""

    def project(self, frame: mk.Json) -> Iterable[mk.Part] | None:
        if frame.get("type") != "stream_event":
            return self._whole(frame)
        if frame.get("parent_tool_use_id"):
            return None
        event = frame["event"]
        if event["type"] != "content_block_delta":
            return self._mark(event)
        delta = event["delta"]
        if (text := delta.get("text")) is not None:
            return (mk.Delta(self._block, text),)
        if (text := delta.get("thinking")) is not None:
            return (mk.Delta(self._block, text, "reasoning"),)
        return None

    def _mark(self, event: mk.Json) -> Iterator[mk.Part]:
        match event["type"]:
            case "message_start":
                yield from self._moved_on()
                self._message = event["message"]["id"]
            case "content_block_start":
                self._block = f"{self._message}:{event['index']}"
                self._replies.expect(self._message, event["index"])
            case "content_block_stop" if self._block:
                yield mk.Message(self._block)
                self._block = ""

    def _moved_on(self) -> Iterator[mk.Part]:
        """Another message begins. A block still open was cut off, and is never stored."""
        if self._block:
            yield mk.Retract(self._block)
        if self._boundary:
            yield mk.Compaction(self._boundary)
        self._block, self._boundary = "", None

    def _whole(self, frame: mk.Json) -> Iterator[mk.Part]:
        kind, parent = str(frame.get("type")), frame.get("parent_tool_use_id")
        if kind == "assistant":
            yield from self._assistant(frame, parent)
        elif kind == "user":
            yield from self._user(frame, parent)
        elif kind == "system" and frame.get("subtype") == "compact_boundary":
            self._boundary = self._boundary if parent else frame.get("uuid")
        elif kind == "system":
            yield from messages.system_parts(frame)
        elif kind == "result":
            self._block = ""  # What a turn's last block streamed stays, even if it was cut off.
            yield from self._moved_on()
        elif kind not in _QUIET:
            yield mk.Unknown(kind, frame.get("uuid"), parent)

    def _assistant(self, frame: mk.Json, parent: str | None) -> Iterator[mk.Part]:
        if "local_command_source" in frame:
            yield from messages.command_output(frame.get("uuid"), frame["local_command_source"])
            return
        if not parent and messages.reply_id(frame) != self._message:
            yield from self._moved_on()
        elif not parent:
            self._block = ""
        yield from self._replies.parts(frame, parent)

    def _user(self, frame: mk.Json, parent: str | None) -> Iterator[mk.Part]:
        yield from messages.tool_results(frame, parent)
        if parent:
            return
        if self._boundary and frame.get("isSynthetic"):
            yield mk.Compaction(self._boundary, messages.text_of(frame))
            self._boundary = None
        elif "local_command_run" in frame:
            yield from messages.command_output(frame.get("uuid"), messages.text_of(frame))
        elif frame.get("isReplay") and messages.is_injected(frame):
            yield mk.Notice(messages.text_of(frame), frame.get("uuid"))
