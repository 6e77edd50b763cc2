"""Answers the app server's requests, each in its own shape. Only an explicit yes accepts."""

import json
from collections.abc import Callable
from typing import Any

import meshkit as mk
from meshkit_adapters.codex._items import script
from meshkit_adapters.codex._live import Thread

_SYSTEM_PROGRAMS = ("/bin/", "/usr/", "/opt/homebrew/", "/nix/store/", "/run/current-system/")
_DECISIONS = {"allow": "accept", "deny": "decline", "cancel": "cancel"}
# Nobody is there to fill in a form, and meshkit offers no tools of this kind.
REFUSALS: dict[str, mk.Json] = {
    "item/tool/requestUserInput": {"answers": {}},
    "item/tool/call": {"success": False, "contentItems": []},
    "applyPatchApproval": {"decision": "abort"},
    "execCommandApproval": {"decision": "abort"},
}


def _command(thread: Thread, params: mk.Json) -> mk.Steps:
    lines = [params.get("command")]
    if network := params.get("networkApprovalContext"):
        lines.append(f"Network access to {network.get('host')}")
    if extra := params.get("additionalPermissions"):
        lines.append(f"With the permissions {json.dumps(extra)}")
    lines.append(params.get("reason"))
    allowed = thread.allowed.get(params["itemId"])
    if allowed and allowed.cwd != params.get("cwd"):
        lines.append(f"In the folder {params.get('cwd')}")
    arguments = {"command": params.get("command")}
    known = not any(lines[1:]) and _is_as_allowed(allowed, params)
    answer = yield from _ask(thread, params["itemId"], lines, "shell", arguments, known=known)
    return {"decision": _DECISIONS[answer]}


def _is_as_allowed(allowed: mk.ToolCall | None, params: mk.Json) -> bool:
    """Return whether this is the command that the gate showed, in a shell of the system's.

    The gate sees neither the shell that the model chose, nor what a hook of the user's rewrote.
    """
    command = str(params.get("command"))
    ordinary = command.startswith(_SYSTEM_PROGRAMS) and ".." not in command.partition(" ")[0]
    return ordinary and allowed is not None and allowed.input == {"command": script(command)}


def _file_change(thread: Thread, params: mk.Json) -> mk.Steps:
    call = thread.calls.get(params["itemId"])
    lines: list[str | None] = []
    for change in call.input["changes"] if call else ():
        target = f" -> {change['to']}" if "to" in change else ""
        lines += [f"{change['kind']} {change['path']}{target}", change["diff"].rstrip("\n")]
    if root := params.get("grantRoot"):
        lines.append(f"Write access to {root}")
    lines.append(params.get("reason"))
    known = params["itemId"] in thread.allowed and not root
    answer = yield from _ask(thread, params["itemId"], lines, "apply_patch", {}, known=known)
    return {"decision": _DECISIONS[answer]}


def _permissions(thread: Thread, params: mk.Json) -> mk.Steps:
    wanted = params["permissions"]
    lines = [f"Grant for this turn: {json.dumps(wanted)}", params.get("reason")]
    answer = yield from _ask(thread, params["itemId"], lines, "request_permissions", wanted)
    return {"permissions": wanted if answer == "allow" else {}, "scope": "turn"}


def _elicitation(thread: Thread, params: mk.Json) -> mk.Steps:
    meta, server = params.get("_meta") or {}, params.get("serverName")
    name, arguments = f"mcp__{server}__{meta.get('tool_name')}", meta.get("tool_params") or {}
    # The request names no item, so find the open call that it describes.
    calls = [
        call
        for call in thread.calls.values()
        if str(call.name).startswith(f"mcp__{server}__") and call.id not in thread.asked
    ]
    calls.sort(key=lambda call: (call.name != name, call.input != arguments))
    if meta.get("codex_approval_kind") != "mcp_tool_call" or not calls:
        text = f"The MCP server {server} asked for input, and was declined: {params.get('message')}"
        yield mk.Notice(text, severity="warning", parent=thread.parent)
        return {"action": "decline"}
    summary = f"{calls[0].name} {json.dumps(calls[0].input, ensure_ascii=False)}"
    allowed = thread.allowed.get(calls[0].id)
    known = allowed is not None and (allowed.input or {}) == calls[0].input
    answer = yield from _ask(thread, calls[0].id, [summary], name, arguments, known=known)
    return {"action": _DECISIONS[answer], "content": {} if answer == "allow" else None}


def _ask(
    thread: Thread,
    call: str,
    lines: list[Any],
    tool: str,
    arguments: mk.Json,
    *,
    known: bool = False,
) -> mk.Steps:
    """Return the caller's answer. One that is `known` was given at the gate already."""
    if known:
        thread.asked[call] = True
        return "allow"
    summary = "\n".join(str(line) for line in lines if line) or tool
    thread.asked[call] = False
    answer = yield mk.AskApproval(
        call, summary, tool, arguments, outlives_turn=thread.parent is not None
    )
    thread.asked[call] = answer == "allow"
    return answer


APPROVALS: dict[str, Callable[[Thread, mk.Json], mk.Steps]] = {
    "item/commandExecution/requestApproval": _command,
    "item/fileChange/requestApproval": _file_change,
    "item/permissions/requestApproval": _permissions,
    "mcpServer/elicitation/request": _elicitation,
}
