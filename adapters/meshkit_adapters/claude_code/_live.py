"""Projects the frames of a running Claude Code. The driver adds turns and prompts."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Literal

import msgspec

import meshkit as mk

from . import _messages as messages
from ._calls import Calls
from ._driver import ClaudeDriver
from ._failures import quota_notice
from ._messages import field
from ._retractions import Retractions
from ._store import find

_QUIET = frozenset(
    {
        *("control_response", "control_cancel_request", "keep_alive"),
        *("result", "command_lifecycle", "conversation_reset", "auth_status"),
        *("tool_progress", "tool_use_summary", "prompt_suggestion", "active_goal"),
        *("autocompact_state", "transcript_mirror"),
    }
)
_MCP_TROUBLES = {"failed": "failed to start", "needs-auth": "needs a sign-in"}


class _Text(msgspec.Struct, gc=False):
    text: str


class _TextEvent(msgspec.Struct, gc=False):
    type: Literal["content_block_delta"]
    delta: _Text


class _TextFrame(msgspec.Struct, gc=False):
    type: Literal["stream_event"]
    event: _TextEvent
    parent_tool_use_id: None = None


_decode_text = msgspec.json.Decoder(_TextFrame).decode


@mk.hookimpl
def meshkit_projector(launch: mk.Launch, driver: ClaudeDriver) -> mk.Projector:
    calls = driver.calls
    if launch.resume:
        with suppress(mk.ConversationNotFound, mk.HistoryError):  # The start reports these.
            calls.recall_tasks(find(launch, launch.resume))
    return LiveProjector(calls)


class LiveProjector:
    def __init__(self, calls: Calls) -> None:
        self._calls = calls
        self._replies = messages.Replies()
        self._retractions = Retractions()
        self._message: object = None
        self._block = ""
        """The id of the block that is streaming."""
        self._unconfirmed: list[str] = []
        """Blocks that have streamed, and that no whole message has repeated yet."""
        self._reported: set[str] = set()
        self._boundary: str | None = None
        """A compaction whose summary may come next."""

    def skim(self, record: bytes) -> mk.Delta:
        """Read a piece of the answer's text, which most records are. Raises on any other."""
        return mk.Delta(self._block, _decode_text(record).event.delta.text)

    def __call__(self, frame: mk.Json) -> Iterable[mk.Part] | None:
        if (kind := frame.get("type")) != "stream_event":
            if kind == "control_request":
                return self._calls.locate(field(frame, "request"))
            return self._calls.apply(frame, self._retractions.apply(frame, self._whole(frame)))
        if frame.get("parent_tool_use_id"):
            return None
        event = frame["event"]
        if event["type"] != "content_block_delta":
            return self._mark(frame, event)
        delta = event["delta"]
        if (text := delta.get("text")) is not None:
            return (mk.Delta(self._block, text),)
        if (text := delta.get("thinking")) is not None:
            return (mk.Delta(self._block, text, "reasoning"),)
        return None

    def _mark(self, frame: mk.Json, event: mk.Json) -> Iterator[mk.Part]:
        match event["type"]:
            case "message_start":
                yield from self._moved_on()
                self._message = event["message"]["id"]
            case "content_block_start":
                self._block = f"{self._message}:{event['index']}"
                self._replies.expect(self._message, event["index"])
                self._unconfirmed.append(self._block)
            case "message_stop":
                # A broken stream stops its block like any other, and only this tells them apart.
                yield from map(
                    mk.Retract if frame.get("abandoned_blocks") else mk.Message, self._unconfirmed
                )
                self._unconfirmed.clear()

    def _moved_on(self) -> Iterator[mk.Part]:
        """End the message before this one. A block still open was cut off, and is never stored."""
        yield from map(mk.Retract, self._unconfirmed)
        self._unconfirmed.clear()
        if self._boundary:
            yield mk.Compaction(self._boundary)
        self._boundary = None

    def _whole(self, frame: mk.Json) -> Iterator[mk.Part]:
        kind, parent = str(frame.get("type")), frame.get("parent_tool_use_id")
        if kind == "assistant":
            yield from self._assistant(frame, parent)
        elif kind == "user":
            yield from self._user(frame, parent)
        elif kind == "system" and frame.get("subtype") == "compact_boundary":
            self._boundary = self._boundary if parent else frame.get("uuid")
        elif kind == "system" and frame.get("subtype") == "init":
            troubles = _start_troubles(frame)
            yield from self._report_once(mk.Notice(text, severity="warning") for text in troubles)
        elif kind == "rate_limit_event":
            yield from self._report_once([quota_notice(field(frame, "rate_limit_info"))])
        elif kind == "system":
            yield from messages.system_parts(frame)
        elif kind == "result":
            self._unconfirmed.clear()  # What a turn's last block streamed stays, even if cut off.
            yield from self._moved_on()
        elif kind not in _QUIET:
            yield mk.Unknown(kind, frame.get("uuid"), parent)

    def _report_once(self, notices: Iterable[mk.Notice | None]) -> Iterator[mk.Part]:
        for notice in filter(None, notices):
            if notice.text not in self._reported:
                self._reported.add(notice.text)
                yield notice

    def _assistant(self, frame: mk.Json, parent: str | None) -> Iterator[mk.Part]:
        if "local_command_source" in frame:
            yield from messages.command_output(frame.get("uuid"), frame["local_command_source"])
            return
        if not parent and messages.reply_id(frame) != self._message:
            yield from self._moved_on()
        elif not parent and self._block in self._unconfirmed:
            self._unconfirmed.remove(self._block)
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


def _start_troubles(init: mk.Json) -> Iterator[str]:
    """Name the MCP servers and plugins that didn't start. Each turn's `init` repeats them."""
    for server in messages.as_blocks(init.get("mcp_servers")):
        if trouble := _MCP_TROUBLES.get(str(server.get("status"))):
            yield f"The MCP server {server.get('name')} {trouble}, so its tools are missing"
    for error in messages.as_blocks(init.get("plugin_errors")):
        yield f"The plugin {error.get('plugin')} didn't load: {error.get('message')}"
