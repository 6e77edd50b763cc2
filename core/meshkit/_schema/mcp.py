"""An MCP server, as meshkit and other programs describe one."""

import json
import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, model_validator

from meshkit._schema.fields import Argument, Checked, Variable

# What other programs call each field. The first that is present counts.
_SPELLINGS = {
    "env": ("env", "environment"),
    "url": ("httpUrl", "url", "serverUrl"),
    "headers": ("headers", "http_headers"),
    "type": ("type", "transport"),
}
_TYPES = {
    **dict.fromkeys(["stdio", "local", "remote"]),  # The command or the URL says the rest.
    **dict.fromkeys(["http", "streamablehttp"], "http"),
    "sse": "sse",
}


def _if_set(default: object) -> Any:
    return Field(default=default, exclude_if=lambda value: value == default)


class McpServer(Checked):
    """An MCP server, which gives an agent more tools: a `command` to start, or a `url` to call.

    It also takes an entry as Claude Code, VS Code, Cursor, Gemini CLI, Qwen Code, OpenCode or
    Codex writes it. At launch, `${NAME}` in a value becomes that variable of the `env` option.

    An adapter finds its servers ready in `Launch.mcp_servers`. It passes on `command`, `args` and
    `env`, or `url` and `headers`, in such a way that its program expands nothing in them.
    """

    command: Argument | None = None
    """A program that speaks MCP on its stdin and stdout."""
    args: tuple[Argument, ...] = ()
    env: dict[Variable, Argument] = Field(default={}, repr=False)
    cwd: Argument | None = _if_set(None)
    """Where the command runs. By default, and for a relative path, the agent's directory."""
    url: Argument | None = None
    headers: dict[str, Argument] = Field(default={}, repr=False)
    type: Literal["http", "sse"] | None = _if_set(None)
    """How `url` is spoken to. By default `sse` if its path ends in `/sse`, and else `http`."""
    disabled: bool = _if_set(False)
    """Leaves it out of the launch."""
    ignored: tuple[Annotated[str, Field(max_length=200)], ...] = _if_set(())
    """The keys of its entry that have no effect. Each launch names them in a warning."""

    @property
    def uses_sse(self) -> bool:
        """Whether it has the older transport, in which replies come on one event stream."""
        if self.url is None or self.type:
            return self.type == "sse"
        return urlsplit(self.url).path.rstrip("/").endswith("/sse")

    @model_validator(mode="before")
    @classmethod
    def _reads_other_programs_entries(cls, given: object) -> object:
        if not isinstance(given, Mapping):
            return given
        entry = {key: value for key, value in given.items() if value is not None}
        if "httpUrl" in entry:
            entry["type"] = "http"
        for field, spellings in _SPELLINGS.items():
            if found := next((key for key in spellings if key in entry), None):
                entry[field] = entry.pop(found)
        try:
            _translate(entry)
        except (TypeError, AttributeError):
            raise ValueError("args must be a list, and env and headers objects") from None
        useless = ["env", "cwd", "args"] if "command" not in entry else ["headers"]
        unknown = [key for key in entry if key not in cls.model_fields]
        if ignored := [*unknown, *filter(entry.get, useless)]:
            entry["ignored"] = [str(key)[:200] for key in ignored]
        return {key: value for key, value in entry.items() if key not in ignored}

    @model_validator(mode="after")
    def _has_one_transport(self) -> Self:
        if (self.command is None) == (self.url is None) or (self.type and self.url is None):
            raise ValueError("give either command or url")
        return self


def _translate(entry: dict[str, Any]) -> None:
    """Rewrite, in place, what other programs say in another way."""
    if isinstance(words := entry.get("command"), list) and words:
        entry["command"], entry["args"] = words[0], [*words[1:], *entry.get("args", ())]
    if isinstance(entry.get("args"), list):
        entry["args"] = [_as_text(argument) for argument in entry["args"]]
    if entry.pop("enabled", True) is False:
        entry["disabled"] = True
    if isinstance(kind := entry.get("type"), str):
        if (plain := re.sub("[-_]", "", kind).lower()) not in _TYPES:
            raise ValueError(f"the type {kind!r} isn't supported; use stdio, http or sse")
        entry["type"] = _TYPES[plain]
    # Codex names the variables to take values from.
    env = {name: "${" + name + "}" for name in entry.pop("env_vars", ())}
    headers = {key: "${" + name + "}" for key, name in entry.pop("env_http_headers", {}).items()}
    if name := entry.pop("bearer_token_env_var", None):
        headers["Authorization"] = "Bearer ${" + name + "}"
    for field, named in ("env", env), ("headers", headers):
        values = entry.get(field, {}).items()
        entry[field] = named | {key: _as_text(value) for key, value in values if value is not None}


def _as_text(value: object) -> object:
    return json.dumps(value) if isinstance(value, int | float) else value
