"""What the records of a rollout file mean, in each layout that Codex has written."""

import re

import meshkit as mk
from meshkit_adapters.codex._items import text_of

_INJECTED = re.compile(
    r"\s*(# AGENTS\.md instructions|</?(environment_context|user_instructions|turn_aborted|image"
    r"|subagent_notification|recommended_plugins|skill|user_shell_command|user_action)\b)"
)
_WRAPPERS = ("event_msg", "response_item")
_RENAMED = {"turn_started": "task_started", "turn_complete": "task_complete"}


def unwrap(frame: mk.Json) -> tuple[str, mk.Json]:
    """Return a record's kind, such as `event_msg/task_started`, and its fields."""
    outer, payload = frame.get("type"), frame.get("payload")
    if isinstance(payload, dict):
        inner = str(payload.get("type"))
        kind = f"{outer}/{_RENAMED.get(inner, inner)}" if outer in _WRAPPERS else str(outer)
        return kind, payload
    # The oldest files have a bare header, and response items with no envelope.
    if outer is None:
        return "session_meta" if "id" in frame else str(frame.get("record_type")), frame
    return f"response_item/{outer}", frame


def user_text(message: mk.Json) -> tuple[str, str]:
    """Return what the user typed in a message of their role, and what Codex added to it."""
    content = message.get("content")
    blocks = (
        [block for block in content if isinstance(block, dict)] if type(content) is list else []
    )
    texts = [text for block in blocks if isinstance(text := block.get("text"), str)]
    typed = [text for text in texts if not _INJECTED.match(text)]
    return text_of(typed), text_of([text for text in texts if _INJECTED.match(text)])


def prompt_of(frame: mk.Json) -> str:
    kind, fields = unwrap(frame)
    is_user = kind == "response_item/message" and fields.get("role") == "user"
    return user_text(fields)[0] if is_user else ""


def starts_task(frame: mk.Json) -> bool:
    return unwrap(frame)[0] == "event_msg/task_started"


def opens_unmarked_turn(frame: mk.Json) -> bool:
    """Return whether a turn begins here. In files without turn marks, each prompt begins one."""
    return starts_task(frame) or bool(prompt_of(frame) and not unwrap(frame)[1].get("id"))


def token_counts(frame: mk.Json) -> mk.Json | None:
    match unwrap(frame):
        case "event_msg/token_count", {"info": {"total_token_usage": dict()} as counts}:
            return dict(counts)
    return None
