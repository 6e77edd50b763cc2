"""A Gemini policy that asks before any tool writes, whatever the user's settings allow."""

import json
import tomllib
from collections.abc import Iterable, Iterator
from pathlib import Path

import meshkit as mk

_WRITERS = ["run_shell_command", "write_file", "replace", "save_memory", "discovered_tool_*"]
_READERS = {"glob", "grep_search", "list_directory", "read_file", "read_many_files"}
_TOP_PRIORITY = 999


def asking_first(policies: Path) -> dict[str, str]:
    """Policy files by name. Ours outranks those in `policies`, so they are repeated beside it.

    Each stays a file of its own, because Gemini drops a whole file for one bad rule.
    """
    ask = {"decision": "ask_user", "priority": 0}
    ours = [{"toolName": _WRITERS, **ask}, {"toolName": "*", "mcpName": "*", **ask}]
    files = {"meshkit.toml": _document(ours)}
    for path in policies.glob("*.toml"):
        try:
            rules = tomllib.loads(path.read_text("utf-8-sig")).get("rule", [])
            files[f"user-{path.name}"] = _document(_without_grants(rules))
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as exc:
            raise mk.LaunchError(f"can't use the Gemini policy {path} ({exc!r}); mend it") from exc
    return files


def _without_grants(rules: list[mk.Json]) -> Iterator[mk.Json]:
    for rule in rules:
        names = rule.get("toolName", "*")
        names = {names} if isinstance(names, str) else set(names)
        if rule["decision"] == "allow" and not names <= _READERS:
            if names == {"*"} and "mcpName" not in rule:
                continue  # Or reading would ask too.
            rule["decision"] = "ask_user"
        yield rule | {"priority": min(rule["priority"] + 1, _TOP_PRIORITY)}


def _document(rules: Iterable[mk.Json]) -> str:
    return f"rule = [{', '.join(map(_toml, rules))}]\n"


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_toml(k)} = {_toml(v)}" for k, v in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False, default=str)
