"""Translations between ACP's shapes and meshkit's that need no state."""

import json
from collections.abc import Mapping
from typing import Any

import meshkit as mk


def block_text(block: mk.Json) -> str:
    """A content block as text. One that isn't text is named in brackets."""
    match block:
        case {"text": str(text)} | {"resource": {"text": str(text)}}:
            return text
        case {"uri": str(uri)} | {"resource": {"uri": str(uri)}} if not uri.startswith("data:"):
            return f"[{uri}]"
    return f"[{block['type']}]"


def checklist(steps: list[mk.Json]) -> list[mk.ChecklistItem]:
    """Return the steps of a plan or a to-do list, without those that were given up."""
    return [
        mk.ChecklistItem(
            str(step.get("content") or step.get("description") or ""),
            step["status"] if step.get("status") in ("in_progress", "completed") else "pending",
        )
        for step in steps
        if step.get("status") != "cancelled"
    ]


def notice(update: mk.Json) -> mk.Notice:
    text = ": ".join(filter(None, (update["title"], update.get("description"))))
    severity = update.get("severity")
    return mk.Notice(text, severity=severity if severity in ("warning", "error") else None)


def slash_command(prompt: str) -> str | None:
    """Return the first word of a prompt that starts with a slash, without that."""
    words = prompt.split(maxsplit=1)
    return words[0][1:] if words and words[0].startswith("/") else None


def commands(listed: list[Any]) -> dict[str, mk.Command]:
    """Return an agent's commands by name, without the subcommands that some list as well."""
    named = ((str(each.get("name")), each) for each in listed if isinstance(each, dict))
    return {
        name: mk.Command(name, str(each.get("description") or ""))
        for name, each in named
        if " " not in name
    }


def content_of(call: mk.Json, kind: str) -> list[mk.Json]:
    return [item for item in call.get("content") or () if item.get("type") == kind]


def call_output(call: mk.Json) -> Any:
    if texts := [block_text(item["content"]) for item in content_of(call, "content")]:
        return "\n".join(texts)
    return call.get("rawOutput") or content_of(call, "diff") or None


def summary(name: str, call: mk.Json, arguments: Any) -> str:
    """What a person approves. A title is the agent's own wording, so it is the last resort."""
    match arguments:
        case {"command": str(command), **rest} if call.get("kind") == "execute" or not rest:
            return command
        case {"commands": [str(), *_] as commands} if call.get("kind") == "execute":
            return "\n".join(map(str, commands))
    if call.get("rawInput") or content_of(call, "diff"):
        return f"{name} {json.dumps(arguments, ensure_ascii=False)}"
    title = call.get("title") or name
    return name if title == name else f"{name} {title}"


def usage(counts: mk.Json) -> mk.Usage:
    names = ("input", "output", "cachedRead", "cachedWrite", "thought", "total")
    sent, received, read, written, thought, total = (
        count if isinstance(count := counts.get(f"{name}Tokens"), int) else 0 for name in names
    )
    # Agents disagree on whether input and output include the other counts. The total tells.
    if read + written <= total - sent - received != thought:
        sent += read + written
    if total - sent - received >= thought:
        received += thought
    return mk.Usage(max(total, sent + received), sent, received, read, written, thought)


def cause(error: mk.ProviderRejected) -> str:
    """Agents put the real reason in `data`, under a message such as "Internal error"."""
    match error.data:
        case str(detail) | {"details": str(detail)} | {"message": str(detail)}:
            return str(error) if detail in str(error) else f"{error}: {detail}"
    return str(error)


def variables_of(sign_in: mk.Json) -> list[str]:
    """Return the variables that a way to sign in needs."""
    listed = (each for each in sign_in.get("vars") or () if isinstance(each, dict))
    return [str(each.get("name")) for each in listed if not each.get("optional")]


def has_variables(sign_in: mk.Json, env: Mapping[str, str]) -> bool:
    return bool(names := variables_of(sign_in)) and all(map(env.get, names))


def mcp_server(name: str, server: mk.McpServer) -> mk.Json:
    if server.url:
        return {"type": "http", "name": name, "url": server.url, "headers": _pairs(server.headers)}
    return {"name": name, "command": server.command, "args": server.args, "env": _pairs(server.env)}


def _pairs(values: Mapping[str, str]) -> list[mk.Json]:
    return [{"name": name, "value": value} for name, value in values.items()]
