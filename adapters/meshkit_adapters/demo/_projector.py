"""Frames into parts. The agent stores the frames that it sends, so this reads history too.

Every id comes from the agent, which gives an event the same id live and in history.
"""

import base64
from collections.abc import Callable
from datetime import datetime
from pathlib import Path

import meshkit as mk


def project(frame: mk.Json) -> tuple[mk.Part, ...]:
    method = frame.get("method")
    if method == "delta":  # Nearly every frame is one, so it takes the shortest path.
        params = frame["params"]
        return (mk.Delta(params["id"], params["text"], params["kind"], params["parent"]),)
    if method is None or method in _NOT_EVENTS:
        return ()
    params = frame.get("params") or {}
    if convert := _PARTS.get(method):
        return (convert(params),)
    # A newer agent may say more than this adapter knows. That must show, and break nothing.
    return (mk.Unknown(method, params.get("id"), params.get("parent")),)


def turn_boundary(method: str, params: mk.Json) -> tuple[mk.Part, ...]:
    """Apart from `project`, because live only the driver may open or close a turn."""
    if method == "turn/started":
        return (mk.TurnStarted(params["id"]),)
    if method == "turn/ended":
        ending = mk.TurnEnded(
            params["outcome"],
            params.get("error"),
            usage(params),
            params.get("output"),
            params["id"],
            code=_code(params),
            retry_at=_retry_at(params),
            model=params.get("model"),
        )
        return (ending,)
    return ()


def usage(params: mk.Json) -> mk.Usage | None:
    """What the frame says was spent, if anything."""
    if not (tokens := params.get("tokens")):
        return None
    sent, received = tokens["input"], tokens["output"]
    return mk.Usage(sent + received, sent, received, cost_usd=tokens.get("cost"))


def _code(params: mk.Json) -> mk.FailureCode | None:
    return mk.failure_code(params["status"]) if "status" in params else None


def _retry_at(params: mk.Json) -> datetime | None:
    return datetime.fromisoformat(params["retry_at"]) if "retry_at" in params else None


def _notice(params: mk.Json) -> mk.Notice:
    return mk.Notice(
        params["text"],
        params["id"],
        params.get("severity"),
        usage(params),
        params["parent"],
        code=_code(params),
        retry_at=_retry_at(params),
        model=params.get("model"),
    )


def _call(params: mk.Json) -> mk.ToolCall:
    """Keep the agent's own name and input, and add what the call means."""
    name, given = params["name"], params["input"]
    call = mk.ToolCall(params["id"], name, given, parent=params["parent"], kind=_KINDS.get(name))
    folder = Path(params.get("cwd", ""))
    if name == "shell":
        call.command = given["command"]
    elif name == "read":
        call.paths = [str(folder / given["path"])]
    elif call.kind in ("edit", "delete", "move"):
        call.changes = [_change(name, given, folder, params.get("before"))]
    return call


def _change(tool: str, given: mk.Json, folder: Path, before: str | None) -> mk.FileChange:
    path = str(folder / given["path"])
    match tool:
        case "delete":
            return mk.FileChange.between(path, before or "", None)
        case "move":
            return mk.FileChange(path, "move", str(folder / given["to"]))
        case "edit":
            return mk.FileEdit(path, replacements=[(given["old"], given["new"])]).applied_to(before)
    return mk.FileEdit(path, given["content"]).applied_to(before)


def _result(params: mk.Json) -> mk.ToolResult:
    images = [mk.Image(kind, base64.b64decode(data)) for kind, data in params.get("images", ())]
    outcome = params["output"], params["status"], params["exit_code"]
    return mk.ToolResult(params["call"], *outcome, parent=params["parent"], images=images)


_KINDS: dict[str, mk.ToolKind] = {
    "shell": "execute",
    "read": "read",
    "write": "edit",
    "edit": "edit",
    "delete": "delete",
    "move": "move",
    "ask": "question",
    "plan": "switch_mode",
    "subagent": "subagent",
}
_NOT_EVENTS = frozenset(
    {"opened", "approve", "ask", "form", "background", "turn/started", "turn/ended"}
)
_PARTS: dict[str, Callable[[mk.Json], mk.Part]] = {
    "user-message": lambda p: mk.UserMessage(p["id"], p["text"], p["parent"]),
    "assistant-message": lambda p: mk.Message(p["id"], p["text"], p["parent"]),
    "reasoning": lambda p: mk.Reasoning(p["id"], p["text"], p["parent"]),
    "tool/called": _call,
    "tool/output": lambda p: mk.ToolOutput(p["call"], p["text"]),
    "tool/returned": _result,
    "notice": _notice,
    "todo": lambda p: mk.Checklist(
        [mk.ChecklistItem(*i) for i in p["items"]], p["id"], p["parent"]
    ),
    "mode": lambda p: mk.ModeChanged(p["mode"], p["id"]),
    "compacted": lambda p: mk.Compaction(p["id"], p["text"], p["parent"]),
}
