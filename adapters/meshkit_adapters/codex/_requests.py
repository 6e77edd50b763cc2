"""Answers the app server's requests, each in its own shape. Only an explicit yes accepts."""

import json
import os
import pwd
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import meshkit as mk
from meshkit_adapters._shell import only_reads
from meshkit_adapters.codex._calls import tool_call
from meshkit_adapters.codex._items import script
from meshkit_adapters.codex._live import Thread

_SYSTEM_PROGRAMS = ("/bin/", "/usr/", "/opt/homebrew/", "/nix/store/", "/run/current-system/")
NO_ANSWER = "Nobody answered. Go on as you judge best."
_DECISIONS = {"allow": "accept", "deny": "decline", "cancel": "cancel"}
# meshkit offers no tools of this kind, and these approvals belong to an older protocol.
REFUSALS: dict[str, mk.Json] = {
    "item/tool/call": {"success": False, "contentItems": []},
    "applyPatchApproval": {"decision": "abort"},
    "execCommandApproval": {"decision": "abort"},
}


def tell(call: Callable[..., mk.Request], thread: str | None, text: str) -> mk.Request:
    """Make the request that adds a developer message to a thread. It starts no turn."""
    content = [{"type": "input_text", "text": text}]
    message = {"type": "message", "role": "developer", "content": content}
    return call("thread/inject_items", threadId=thread, items=[message])


def _command(thread: Thread, params: mk.Json) -> mk.Steps:
    lines = [params.get("command")]
    if network := params.get("networkApprovalContext"):
        lines.append(f"Network access to {network.get('host')}")
    if extra := params.get("additionalPermissions"):
        lines.append(f"With the permissions {json.dumps(extra)}")
    lines.append(params.get("reason"))
    command = script(params["command"]) if params.get("command") else None
    writes = (
        command is None
        or any(lines[1:])
        or not (_in_a_system_shell(params) and only_reads(command))
    )
    allowed = thread.allowed.get(params["itemId"])
    if allowed and allowed.cwd != params.get("cwd"):
        lines.append(f"In the folder {params.get('cwd')}")
    arguments = {"command": command}
    # The gate sees neither the shell that the model chose, nor what a hook of the user's rewrote.
    as_allowed = allowed is not None and allowed.input == arguments and _in_a_system_shell(params)
    known = as_allowed and not any(lines[1:])
    if command is not None and not known:
        # A program that the model chose as its shell is what runs, so a policy must see it.
        runs = arguments if _in_a_usual_shell(params) else {"command": params["command"]}
        yield tool_call(params["itemId"], "shell", runs, params.get("cwd"), thread.parent)
    answer = yield from _ask(
        thread, params["itemId"], lines, "shell", arguments, known=known, writes=writes
    )
    return {"decision": _DECISIONS[answer]}


def _in_a_system_shell(params: mk.Json) -> bool:
    shell = str(params.get("command")).partition(" ")[0]
    return shell.startswith(_SYSTEM_PROGRAMS) and ".." not in shell


def _in_a_usual_shell(params: mk.Json) -> bool:
    """Return whether the shell is the system's, or the user's own, which Codex takes by default."""
    with suppress(KeyError):  # A container's user may have no account.
        if str(params["command"]).startswith(f"{pwd.getpwuid(os.getuid()).pw_shell} "):
            return True
    return _in_a_system_shell(params)


def _file_change(thread: Thread, params: mk.Json) -> mk.Steps:
    call = thread.calls.get(params["itemId"])
    lines: list[str | None] = []
    for change in call.input["changes"] if call else ():
        target = f" -> {change['to']}" if "to" in change else ""
        lines += [f"{change['kind']} {change['path']}{target}", change["diff"].rstrip("\n")]
    if root := params.get("grantRoot"):
        lines.append(f"Write access to {root}")
    lines.append(params.get("reason"))
    allowed = thread.allowed.get(params["itemId"])
    known = allowed is not None and allowed.name == "apply_patch" and not root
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
        return (yield from _form(params))
    summary = f"{calls[0].name} {json.dumps(calls[0].input, ensure_ascii=False)}"
    allowed = thread.allowed.get(calls[0].id)
    known = allowed is not None and (allowed.input or {}) == calls[0].input
    answer = yield from _ask(thread, calls[0].id, [summary], name, arguments, known=known)
    return {"action": _DECISIONS[answer], "content": {} if answer == "allow" else None}


def _form(params: mk.Json) -> mk.Steps:
    if "message" not in params:
        return {"action": "decline"}  # It wants a proof that only OpenAI's own apps can give.
    text = "\n".join(filter(None, (params["message"], params.get("url"))))
    return (yield from mk.ask_form(text, params.get("requestedSchema")))


def _questions(thread: Thread, params: mk.Json) -> mk.Steps:
    asked = params["questions"]
    answers = yield mk.AskQuestions([_question(each) for each in asked])
    given = zip(asked, answers, strict=True)
    return {"answers": {each["id"]: {"answers": list(said or [NO_ANSWER])} for each, said in given}}


def _question(fields: mk.Json) -> mk.AgentQuestion:
    offered = fields.get("options") or ()
    return mk.AgentQuestion(
        fields["question"],
        fields.get("header") or "",
        tuple(mk.QuestionOption(each["label"], each.get("description") or "") for each in offered),
        free_text=bool(fields.get("isOther")) or not offered,
        secret=bool(fields.get("isSecret")),
    )


def _ask(
    thread: Thread,
    call: str,
    lines: list[Any],
    tool: str,
    arguments: mk.Json,
    *,
    known: bool = False,
    writes: bool = True,
) -> mk.Steps:
    """Return the caller's answer. One that is `known` was given at the gate already."""
    if known:
        thread.asked[call] = True
        return "allow"
    summary = "\n".join(str(line) for line in lines if line) or tool
    thread.asked[call] = False
    answer = yield mk.AskApproval(
        call, summary, tool, arguments, outlives_turn=thread.parent is not None, writes=writes
    )
    thread.asked[call] = answer == "allow"
    return answer


ANSWERS: dict[str, Callable[[Thread, mk.Json], mk.Steps]] = {
    "item/commandExecution/requestApproval": _command,
    "item/fileChange/requestApproval": _file_change,
    "item/permissions/requestApproval": _permissions,
    "item/tool/requestUserInput": _questions,
    "mcpServer/elicitation/request": _elicitation,
}
