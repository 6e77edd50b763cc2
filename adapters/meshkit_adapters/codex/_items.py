"""Codex's items as parts. An item has one shape live and another in a file; both give the same."""

import base64
import shlex
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any, Literal
from urllib.parse import unquote

import meshkit as mk
from meshkit_adapters.codex import _calls
from meshkit_adapters.codex._names import snake, snake_keys

_SHELLS = frozenset({"bash", "sh", "zsh"})
# shlex takes quadratic time on one long word.
_LONGEST_SPLIT = 64 * 1024
_MCP_DENIED = {"message": "user rejected MCP tool call"}
_PLAIN_TOOLS = {
    "image_generation": ("revised_prompt",),
    "image_view": ("path",),
    "sleep": ("duration_ms",),
    "web_search": ("query",),
}
# A file has these items under the one type `Extension`.
_EXTENSIONS = {
    "clock.sleep": "sleep",
    "image_gen.generation": "image_generation",
    "web.search": "web_search",
}
_AGENT_TOOLS = {
    "started": "spawn_agent",
    "interacted": "send_message",
    "interrupted": "interrupt_agent",
}


def normalise(item: mk.Json) -> mk.Json:
    """Return the item as the other functions here take it: fields and type in snake case."""
    kind = snake(item["type"])
    if kind == "extension":
        kind = _EXTENSIONS.get(item["kind"]) or item["kind"]
    return snake_keys(item) | {"type": kind}


def text_of(content: Any, separator: str = "\n") -> str:
    """Return the text in a list of strings or of content blocks."""
    if isinstance(content, str):
        return content
    texts = (block if isinstance(block, str) else block.get("text") for block in content or ())
    return separator.join(text for text in texts if text)


def pictures(content: Any) -> list[mk.Image]:
    """Return the pictures in a list of content blocks, MCP's or OpenAI's."""
    images = []
    for block in content if isinstance(content, list) else ():
        match block:
            case {"type": "image", "mimeType": str(media_type), "data": str(data)}:
                pass
            case {"image_url": str(url)} | {"imageUrl": str(url)} if url.startswith("data:"):
                media_type, _, data = url.removeprefix("data:").partition(";base64,")
            case _:
                continue
        with suppress(ValueError):
            images.append(mk.Image(media_type, base64.b64decode(data)))
    return images


def completed(item: mk.Json, parent: str | None) -> list[mk.Part]:
    """Return the parts of an item that has completed."""
    if call := tool_call(item, parent):
        return [call, _tool_result(item, parent)]
    name = item["id"]
    match item["type"]:
        case "user_message":
            return [mk.UserMessage(item.get("client_id") or name, text_of(item["content"]), parent)]
        case "agent_message" | "plan":
            text = item.get("text") or text_of(item.get("content"), "")
            # A message that a tool sends has the id of that call.
            name += ":text" if item.get("delivery") == "async" else ""
            return [mk.Message(name, text, parent)] if text else []
        case "reasoning":
            summary = item.get("summary") or item.get("summary_text")
            text = text_of(summary or item.get("content") or item.get("raw_content"), "\n\n")
            return [mk.Reasoning(name, text, parent)] if text else []
        case "context_compaction":
            return [mk.Compaction(name, parent=parent)]
        case "hook_prompt":
            return [mk.Notice(text_of(item["fragments"]), name, parent=parent)]
        case "sub_agent_activity" | "entered_review_mode" | "exited_review_mode":
            return []
    return [mk.Unknown(item["type"], name, parent)]


def tool_call(item: mk.Json, parent: str | None) -> mk.ToolCall | None:
    """Return the item's tool call, or None if the item isn't a tool's."""
    arguments: Any
    cwd = None
    match kind := item["type"]:
        case "command_execution":
            name, arguments = "shell", {"command": script(item["command"])}
            cwd = _path(item.get("cwd"))
        case "file_change":
            name, arguments = "apply_patch", {"changes": _changes(item["changes"])}
        case "mcp_tool_call":
            name, arguments = f"mcp__{item['server']}__{item['tool']}", item.get("arguments") or {}
        case "dynamic_tool_call":
            name, arguments = item["tool"], item.get("arguments") or {}
        case "function_call_output":
            name, arguments = item["name"], {}
        case "collab_agent_tool_call":
            name = snake(item["tool"])
            arguments = {"prompt": item["prompt"]} if item.get("prompt") else {}
        case "sub_agent_activity" if item["kind"] in _AGENT_TOOLS:
            name, arguments = _AGENT_TOOLS[item["kind"]], {"agent": item["agent_path"]}
        case _ if kind in _PLAIN_TOOLS:
            name, arguments = kind, {key: item.get(key) for key in _PLAIN_TOOLS[kind]}
            arguments |= {"path": _path(item["path"])} if "path" in arguments else {}
        case _:
            return None
    return _calls.tool_call(item["id"], name, arguments, cwd, parent)


def spawned_threads(item: mk.Json) -> list[str]:
    """Return the threads of the subagents that the item started."""
    if item["type"] == "sub_agent_activity" and item["kind"] == "started":
        return [item["agent_thread_id"]]
    if item["type"] == "collab_agent_tool_call" and snake(item["tool"]) == "spawn_agent":
        return list(item.get("receiver_thread_ids") or ())
    return []


def _tool_result(item: mk.Json, parent: str | None) -> mk.ToolResult:
    status: Literal["completed", "failed", "declined"] = "failed"
    if item.get("status") == "declined" or item.get("error") == _MCP_DENIED:
        status = "declined"
    elif item.get("status", "completed") == "completed":
        status = "completed"
    ran = status != "declined"
    return mk.ToolResult(
        item["id"],
        (_output(item) or None) if ran else None,
        status,
        item.get("exit_code") if ran else None,
        _milliseconds(item) if ran else None,
        parent,
        images=pictures(_picture_blocks(item)),
    )


def _picture_blocks(item: mk.Json) -> Any:
    match item["type"], item.get("result"):
        case "mcp_tool_call", {"content": blocks}:
            return blocks
        case "image_generation", str(data) if data:
            return [{"type": "image", "mimeType": "image/png", "data": data}]
    return item.get("content_items") or item.get("output")


def _output(item: mk.Json) -> Any:
    match item["type"]:
        case "command_execution":
            return item.get("aggregated_output")
        case "mcp_tool_call":
            result = item.get("result") or {}
            return (
                (item.get("error") or {}).get("message")
                or text_of(result.get("content"))
                or result.get("structuredContent")
                or result.get("content")
            )
        case "dynamic_tool_call":
            return text_of(item.get("content_items"))
        case "function_call_output":
            return text_of(item.get("output"))
        case "collab_agent_tool_call":
            states = item.get("agents_states") or {}
            return {thread: _agent_state(state) for thread, state in states.items()}
    return item.get("saved_path")


def _agent_state(state: Any) -> mk.Json:
    if isinstance(state, str):
        status, message = state, None
    elif "status" in state:
        status, message = state["status"], state.get("message")
    else:
        status, message = next(iter(state.items()))
    return {"status": snake(status)} | ({"message": message} if message else {})


def _milliseconds(item: mk.Json) -> int | None:
    if duration := item.get("duration"):
        return int(duration["secs"] * 1000 + duration["nanos"] // 1_000_000)
    return item.get("duration_ms")


def script(command: str | list[str]) -> str:
    """Return the command without the shell that Codex wraps it in."""
    if isinstance(command, str) and len(command) <= _LONGEST_SPLIT:
        with suppress(ValueError):
            command = shlex.split(command)
    match command:
        case str():
            return command
        case [shell, "-lc" | "-c", script] if PurePosixPath(shell).name in _SHELLS:
            return script
    return shlex.join(command)


def _path(path: str | None) -> str | None:
    return unquote(path.removeprefix("file://")) if path and path.startswith("file://") else path


def _changes(changes: list[mk.Json] | mk.Json) -> list[mk.Json]:
    if isinstance(changes, dict):
        changes = [
            {
                "path": path,
                "kind": change,
                "diff": change.get("content", change.get("unified_diff")),
            }
            for path, change in changes.items()
        ]
    return sorted(map(_change, changes), key=lambda change: change["path"])


def _change(change: mk.Json) -> mk.Json:
    fields = {"path": change["path"], "kind": change["kind"]["type"], "diff": change["diff"]}
    if target := change["kind"].get("move_path"):
        fields |= {"diff": change["diff"].removesuffix(f"\n\nMoved to: {target}"), "to": target}
    return fields
