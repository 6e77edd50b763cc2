"""Turns a directive into a call of the tool that the program offers for it.

Programs name their tools and arguments differently, so each verb lists the names that it knows,
and gives each value under every name that it goes by. The tool's schema picks among those.
"""

import json
import re
import shlex
from collections.abc import Callable

from meshkit.testing._model.exchange import Call, Json, ModelInput, RequestRefused

_SHELLS = ("Bash", "bash", "run_shell_command", "exec_command")
_SEARCHES = ("ToolSearch", "tool_search")
_ANSWER_TOOL = re.compile(r"structured_?output$", re.IGNORECASE)
_STATUSES = {"x ": "completed", "~ ": "in_progress"}


def calls(verb: str, sent: ModelInput) -> bool:
    """Whether the directive calls a tool. An answer or a plan may have to be said instead."""
    if verb == "plan":
        return "<proposed_plan>" not in sent.system
    return verb in _VERBS and (verb != "answer" or bool(_answer_tool(sent)))


def call(verb: str, rest: str, sent: ModelInput) -> Call:
    if found := _VERBS[verb](rest, sent):
        return found
    raise RequestRefused(400, f"no offered tool fits [[{verb} {rest.partition(' ')[0]}]]")


def _run(command: str, sent: ModelInput) -> Call | None:
    shell = _offered(sent, *_SHELLS)
    if shell is None:
        return _listed_call(sent, "run_commands", commands=[command])
    described = "description" in sent.tools[shell].get("required", ())
    arguments = {"cmd" if shell == "exec_command" else "command": command}
    return Call(shell, arguments | ({"description": "scripted"} if described else {}))


def _read(path: str, sent: ModelInput) -> Call | None:
    own = _file_call(sent, ("Read", "read", "read_file", "view"), path)
    own = own or _listed_call(sent, "read_files", files=[{"path": path}])
    return own or _run(shlex.join(["cat", path]), sent)


def _write(rest: str, sent: ModelInput) -> Call | None:
    path, _, text = rest.partition(" ")
    own = _file_call(sent, ("Write", "write", "write_file"), path, content=text)
    own = own or _file_call(sent, ("create",), path, file_text=text)
    return own or _patch(sent, f"*** Add File: {path}\n{_signed('+', text)}")


def _edit(rest: str, sent: ModelInput) -> Call | None:
    path, _, tail = rest.partition(" ")
    old, _, new = tail.partition(" ")
    if tool := _offered(sent, "Edit", "edit", "replace"):
        values = {
            "old_string": old,
            "new_string": new,
            "old_str": old,
            "new_str": new,
            "oldString": old,
            "newString": new,
            "edits": [{"oldText": old, "newText": new}],
            "instruction": "Replace it.",
        }
        return _file_call(sent, (tool,), path, **_fitted(values, sent.tools[tool]))
    return _patch(sent, f"*** Update File: {path}\n@@\n{_signed('-', old)}{_signed('+', new)}")


def _move(rest: str, sent: ModelInput) -> Call | None:
    path, _, to = rest.partition(" ")
    # A patch that only moves still needs a hunk, and an empty context line matches any file.
    own = _patch(sent, f"*** Update File: {path}\n*** Move to: {to}\n@@\n \n")
    return own or _run(shlex.join(["mv", path, to]), sent)


def _delete(path: str, sent: ModelInput) -> Call | None:
    return _patch(sent, f"*** Delete File: {path}\n") or _run(shlex.join(["rm", path]), sent)


def _ask(rest: str, sent: ModelInput) -> Call | None:
    text, *labels = (piece.strip() for piece in rest.split("|"))
    options = [{"label": label, "description": f"Choose {label}."} for label in labels]
    question: Json = {"question": text, "header": "Question", "options": options}
    question |= {"id": "scripted", "multiSelect": False, "type": "choice"}
    names = ("AskUserQuestion", "ask_user_question", "request_user_input", "ask_user", "question")
    if waiting := _fitted_call(sent, names, {"questions": [question]}):
        return waiting
    if tool := _offered(sent, "request_user_input_async"):
        return Call(tool, {"questions": [{"title": text, "options": labels}]})
    return None


def _todo(rest: str, sent: ModelInput) -> Call | None:
    items = []
    for number, entry in enumerate((piece.strip() for piece in rest.split("|")), 1):
        text = entry[2:] if entry[:2] in _STATUSES else entry
        item = dict.fromkeys(("content", "activeForm", "description", "step"), text)
        status = _STATUSES.get(entry[:2], "pending")
        items.append(item | {"status": status, "id": str(number), "priority": "medium"})
    names = ("TodoWrite", "todowrite", "todo_write", "write_todos", "update_plan")
    return _fitted_call(sent, names, {"todos": items, "plan": items})


def _plan(text: str, sent: ModelInput) -> Call | None:
    return _fitted_call(sent, ("ExitPlanMode", "exit_plan_mode", "plan_exit"), {"plan": text})


def _answer(text: str, sent: ModelInput) -> Call | None:
    return Call(_answer_tool(sent), _object("answer", text))


def _answer_tool(sent: ModelInput) -> str:
    return next(filter(_ANSWER_TOOL.search, sent.tools), "")


def _named(rest: str, sent: ModelInput) -> Call | None:
    ending, _, text = rest.partition(" ")
    arguments = _object(f"call {ending}", text)
    if name := min((name for name in sent.tools if name.endswith(ending)), key=len, default=None):
        return Call(name, arguments)
    # A deferred tool is listed only by its name, somewhere in the text, until a search loads it.
    listed = re.search(rf"(?<![\w-])[\w-]*{re.escape(ending)}(?![\w-])", sent.earlier)
    if not (listed and (search := _offered(sent, *_SEARCHES))):
        return Call(ending, arguments)
    if not sent.searched:
        return Call(search, {"query": f"select:{listed[0]}"}, search=True)
    if "tool_call" in sent.tools:
        return Call("tool_call", {"name": listed[0], "arguments": arguments})
    return Call(listed[0], arguments)


def _offered(sent: ModelInput, *names: str) -> str | None:
    return next((name for name in names if name in sent.tools), None)


def _listed_call(sent: ModelInput, tool: str, **arguments: object) -> Call | None:
    return Call(tool, arguments) if tool in sent.tools else None


def _file_call(sent: ModelInput, names: tuple[str, ...], path: str, **more: object) -> Call | None:
    if (tool := _offered(sent, *names)) is None:
        return None
    properties = sent.tools[tool].get("properties", {})
    key = next((key for key in ("path", "filePath") if key in properties), "file_path")
    return Call(tool, {key: path, **more})


def _patch(sent: ModelInput, body: str) -> Call | None:
    patch = f"*** Begin Patch\n{body}*** End Patch\n"
    if "apply_patch" in sent.tools:
        takes_text = "patchText" in sent.tools["apply_patch"].get("properties", {})
        return Call("apply_patch", {"patchText" if takes_text else "input": patch})
    if "exec_command" in sent.tools:  # Codex knows this command, and treats it as a file change.
        return _run(f"apply_patch <<'PATCH'\n{patch}PATCH", sent)
    return None


def _signed(sign: str, text: str) -> str:
    return "".join(f"{sign}{line}\n" for line in text.split("\n"))


def _fitted_call(sent: ModelInput, names: tuple[str, ...], values: Json) -> Call | None:
    tool = _offered(sent, *names)
    return Call(tool, _fitted(values, sent.tools[tool])) if tool else None


def _fitted(values: Json, schema: Json) -> Json:
    """Keep the values that the schema has a place for, also in lists of objects."""
    properties = schema.get("properties", {})
    return {
        key: [_fitted(item, properties[key].get("items", {})) for item in value]
        if isinstance(value, list)
        else value
        for key, value in values.items()
        if key in properties
    }


def _object(directive: str, text: str) -> Json:
    try:
        arguments = json.loads(text or "{}")
    except ValueError as exc:
        raise RequestRefused(400, f"[[{directive}]] takes a JSON object: {exc}") from exc
    if not isinstance(arguments, dict):
        raise RequestRefused(400, f"[[{directive}]] takes a JSON object, not {text!r}")
    return arguments


_VERBS: dict[str, Callable[[str, ModelInput], Call | None]] = {
    "run": _run,
    "read": _read,
    "write": _write,
    "edit": _edit,
    "move": _move,
    "delete": _delete,
    "ask": _ask,
    "todo": _todo,
    "plan": _plan,
    "answer": _answer,
    "call": _named,
}
