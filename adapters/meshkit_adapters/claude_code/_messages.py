"""What live frames and stored records share: messages, their blocks, and how a turn ends."""

import base64
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import meshkit as mk

from ._failures import failure, retry_notice

INTERRUPTED = "[Request interrupted by user"
STOP_OUTCOMES: dict[str, mk.Outcome] = {
    "end_turn": "completed",
    "stop_sequence": "completed",
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "content-filter",
}
_HOOK_DENIAL = re.compile(r"\APreToolUse:\S+ hook error: ")
_EXIT_CODE = re.compile(r"Exit code ([0-9]{1,3})\b")
_QUIET_SYSTEM = frozenset(
    {
        *("init", "status", "thinking_tokens", "session_state_changed", "commands_changed"),
        *("task_started", "task_progress", "task_updated", "task_notification", "task_summary"),
        *("background_tasks_changed", "files_persisted", "permission_denied", "post_turn_summary"),
        *("hook_started", "hook_progress", "hook_response", "stop_hook_summary", "turn_duration"),
        *("microcompact_boundary", "session_title_changed", "vcs_state_changed"),
        *("per_turn_effort_changed", "elicitation_complete", "memory_recall", "memory_saved"),
        *("plugin_install", "worker_shutting_down", "control_request_progress", "api_metrics"),
        *("bridge_state", "turn_starting", "turn_preempted", "code_change_published"),
        *("cloud_session_delta", "quick_reply", "shell_cwd", "feedback_draft_queued"),
        *("file_snapshot", "agents_killed"),
    }
)


def field(value: object, name: str) -> mk.Json:
    """The object under `name`, or an empty one."""
    found = value.get(name) if isinstance(value, dict) else None
    return found if isinstance(found, dict) else {}


def as_blocks(content: object) -> list[mk.Json]:
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return [b for b in content if isinstance(b, dict)] if isinstance(content, list) else []


def blocks(frame: mk.Json) -> list[mk.Json]:
    return as_blocks(field(frame, "message").get("content"))


def texts(content: list[mk.Json]) -> list[str]:
    return [block["text"] for block in content if isinstance(block.get("text"), str)]


def text_of(frame: mk.Json) -> str:
    return "\n".join(texts(blocks(frame)))


def within(tag: str, text: str) -> str | None:
    _, opened, rest = text.partition(f"<{tag}>")
    return rest.rpartition(f"</{tag}>")[0] if opened else None


def is_injected(frame: mk.Json) -> bool:
    return field(frame, "origin").get("kind") not in (None, "human")


def is_api_error(frame: mk.Json) -> bool:
    return bool(frame.get("is_api_error_message") or frame.get("isApiErrorMessage"))


def reply_id(frame: mk.Json) -> str | None:
    """The id of a reply's message. It also names a turn that nobody sent, which has no prompt."""
    name = field(frame, "message").get("id") or frame.get("uuid")
    return name if isinstance(name, str) else None


def model_of(frame: mk.Json) -> str | None:
    """The model that wrote a reply, unless the program made the reply up."""
    model = field(frame, "message").get("model")
    return model if isinstance(model, str) and model != "<synthetic>" else None


def api_error(frame: mk.Json) -> mk.TurnEnded:
    return failure(frame, text_of(frame))


def count_tokens(
    fresh: object, output: object, read: object, written: object, thinking: object
) -> mk.Usage:
    """Make a `Usage`, whose input includes the cache, from Anthropic's counts, which don't."""
    counts = [n if isinstance(n, int) else 0 for n in (fresh, output, read, written, thinking)]
    taken = counts[0] + counts[2] + counts[3]
    return mk.Usage(taken + counts[1], taken, counts[1], counts[2], counts[3], counts[4])


def api_usage(usage: mk.Json) -> mk.Usage:
    return count_tokens(
        usage.get("input_tokens"),
        usage.get("output_tokens"),
        usage.get("cache_read_input_tokens"),
        usage.get("cache_creation_input_tokens"),
        field(usage, "output_tokens_details").get("thinking_tokens"),
    )


def command_output(name: Any, text: str) -> Iterator[mk.Part]:
    """Show what a slash command printed as a notice."""
    if shown := _printed(text):
        yield mk.Notice(shown, name)


def _printed(text: str) -> str:
    tags = ("local-command-stdout", "local-command-stderr", "bash-stdout", "bash-stderr")
    printed = [output for tag in tags if (output := within(tag, text)) is not None]
    return ("\n".join(printed) if printed else text).strip()


def command_failure(frame: mk.Json) -> str | None:
    """What a slash command printed, if the program didn't carry it out."""
    outcome = field(frame, "local_command_outcome") or field(frame, "commandOutcome")
    if outcome.get("kind") not in ("failed", "unknown", "unavailable_headless"):
        return None
    printed = frame.get("local_command_source") or frame.get("content") or ""
    return _printed(str(printed)) or "the command failed"


def system_parts(frame: mk.Json) -> Iterator[mk.Part]:
    """Project a `system` frame or record. Bookkeeping makes no event."""
    subtype, name, content = str(frame.get("subtype")), frame.get("uuid"), frame.get("content")
    if subtype == "plugin_install" and frame.get("status") == "failed":
        text = f"The plugin {frame.get('name')} wasn't installed: {frame.get('error')}"
        yield mk.Notice(text, name, "warning")
    if subtype in _QUIET_SYSTEM:
        return
    if subtype in ("local_command", "local_command_output"):
        yield from command_output(name, str(content or ""))
    elif subtype in ("api_retry", "api_error"):
        yield retry_notice(frame)
    elif subtype in ("session_writes_lost", "mirror_error"):
        cause = frame.get("error_code") or frame.get("error")
        yield mk.Notice(f"Claude Code couldn't save the conversation: {cause}", name, "error")
    elif subtype == "notification":
        yield mk.Notice(str(frame.get("text")), name)
    elif isinstance(content, str):
        warns = subtype.endswith("_fallback") or frame.get("level") in ("warning", "error")
        yield mk.Notice(content, name, "warning" if warns else None)
    else:
        yield mk.Unknown(f"system/{subtype}", name)


def tool_results(frame: mk.Json, parent: str | None) -> Iterator[mk.ToolResult]:
    for block in blocks(frame):
        if block.get("type") != "tool_result":
            continue
        call, content = block["tool_use_id"], as_blocks(block.get("content"))
        plain = texts(content)
        output = "\n".join(plain) if len(plain) == len(content) else content
        result = mk.ToolResult(call, output, parent=parent, text="\n".join(plain))
        result.images = list(_images(content))
        if block.get("is_error") and _was_declined(frame, call):
            result.status, result.text = "declined", _HOOK_DENIAL.sub("", result.text or "")
            result.output = result.text if isinstance(output, str) else output
        elif block.get("is_error"):
            code = _EXIT_CODE.match(plain[0]) if plain else None
            result.status, result.exit_code = "failed", int(code[1]) if code else None
        yield result


def _images(content: list[mk.Json]) -> Iterator[mk.Image]:
    for block in content:
        match block:
            case {"type": "image", "source": {"media_type": str(kind), "data": str(data)}}:
                with suppress(ValueError):  # It stays in the output, as the program gave it.
                    yield mk.Image(kind, base64.b64decode(data))


def _was_declined(frame: mk.Json, call: str) -> bool:
    notes = as_blocks(frame.get("tool_result_meta"))
    note = next((note for note in notes if note.get("id") == call), {})
    if (note.get("call_ended") or frame.get("toolCallEnded")) == "stopped_during_run":
        return False  # It is worded as a refusal, though it ran.
    return bool(
        note.get("non_execution_kind")
        or frame.get("toolDenialKind")
        or frame.get("toolUseResult") == "User rejected tool use"
    )


class Replies:
    """Projects the assistant's messages, which come a block at a time.

    Deltas carry no record's uuid, so a block is named by its message and its index there. A
    subagent's text never streams, and is named by its record.
    """

    def __init__(self) -> None:
        self._message: object = None
        self._index = 0

    def expect(self, message: object, index: object) -> None:
        """The next block of this message has this index."""
        if isinstance(index, int):
            self._message, self._index = message, index

    def parts(self, frame: mk.Json, parent: str | None) -> Iterator[mk.Part]:
        if is_api_error(frame):
            if parent:  # The main conversation's error is its turn's end.
                end = api_error(frame)
                notice = mk.Notice(str(end.error), frame.get("uuid"), "error", parent=parent)
                notice.code, notice.retry_at = end.code, end.retry_at
                yield notice
            return
        message = reply_id(frame)
        if not parent and message != self._message:
            self.expect(message, 0)
        for position, block in enumerate(blocks(frame)):
            if parent:
                name = f"{frame.get('uuid')}:{position}"
            else:
                name = f"{message}:{self._index}"
                self._index += 1
            yield from _block_parts(block, name, parent)


def _block_parts(block: mk.Json, name: str, parent: str | None) -> Iterator[mk.Part]:
    match block.get("type"):
        case "text" if block.get("text"):
            yield mk.Message(name, block["text"], parent)
        case "thinking" if block.get("thinking"):
            yield mk.Reasoning(name, block["thinking"], parent)
        case "text" | "thinking" | "redacted_thinking":
            pass
        case "tool_use" | "server_tool_use" | "mcp_tool_use":
            yield mk.ToolCall(block["id"], block.get("name"), block.get("input"), parent=parent)
        case str(kind) if kind.endswith("_tool_result") and "tool_use_id" in block:
            yield mk.ToolResult(block["tool_use_id"], block.get("content"), parent=parent)
        case kind:
            yield mk.Unknown(f"assistant/{kind}", name, parent)
