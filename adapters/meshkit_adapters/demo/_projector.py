"""Frames into parts. The agent stores the frames that it sends, so this reads history too.

Every id comes from the agent, which gives an event the same id live and in history.
"""

from collections.abc import Callable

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
        outcome, error, output = params["outcome"], params.get("error"), params.get("output")
        return (mk.TurnEnded(outcome, error, _usage(params), output, params["id"]),)
    return ()


def _usage(params: mk.Json) -> mk.Usage | None:
    if not (tokens := params.get("tokens")):
        return None
    return mk.Usage(tokens["input"] + tokens["output"], tokens["input"], tokens["output"])


_NOT_EVENTS = frozenset({"opened", "approve", "background", "turn/started", "turn/ended"})
_PARTS: dict[str, Callable[[mk.Json], mk.Part]] = {
    "user-message": lambda p: mk.UserMessage(p["id"], p["text"], p["parent"]),
    "assistant-message": lambda p: mk.Message(p["id"], p["text"], p["parent"]),
    "reasoning": lambda p: mk.Reasoning(p["id"], p["text"], p["parent"]),
    "tool/called": lambda p: mk.ToolCall(p["id"], p["name"], p["input"], parent=p["parent"]),
    "tool/returned": lambda p: mk.ToolResult(
        p["call"], p["output"], p["status"], p["exit_code"], parent=p["parent"]
    ),
    "notice": lambda p: mk.Notice(p["text"], p["id"], p.get("severity"), _usage(p), p["parent"]),
    "compacted": lambda p: mk.Compaction(p["id"], p["text"], p["parent"]),
}
