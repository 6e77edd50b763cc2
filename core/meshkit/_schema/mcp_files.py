"""Reading the MCP servers from another program's configuration file."""

import logging
import os
import re
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from meshkit._base.errors import InvalidOption
from meshkit._base.user_files import read_json_object, read_toml
from meshkit._schema.fields import problems_in
from meshkit._schema.mcp import McpServer

# Claude Code, Cursor, Gemini CLI and Qwen Code; VS Code; Codex; OpenCode and VS Code's settings.
_SECTIONS = ("mcpServers", "servers", "mcp_servers", "mcp.servers", "mcp")
_JSON_FORM = '{"mcpServers": {"NAME": {"command": "...", "args": [...]}}}'
_TOML_FORM = '[mcp_servers.NAME] with command = "..." and args = [...] below it'
_OPENCODE_VARIABLE = re.compile(r"(?<!\$)\{(env|file):([^{}]+)\}")
# Gemini CLI's form. Only a value's last word counts, since a password may hold a dollar sign.
_BARE_VARIABLE = re.compile(r"(?<!\S)\$([A-Z_][A-Z0-9_]*)\Z")
log = logging.getLogger("meshkit")


def read_mcp_servers(path: str | os.PathLike[str]) -> dict[str, McpServer]:
    """Return the servers of a file that an agent program or an editor reads, by name.

    The file is JSON, with or without comments, or TOML if its name says so. An entry that
    describes no server is left out, and named in a warning.
    """
    file, servers = Path(path), {}
    is_toml = file.suffix.lower() == ".toml"
    read, form = (read_toml, _TOML_FORM) if is_toml else (read_json_object, _JSON_FORM)
    if (entries := _entries(read("the MCP config", file))) is None:
        raise InvalidOption(f"the MCP config ({file}) must have the form {form}")
    for name, entry in entries.items():
        try:
            servers[name] = McpServer.model_validate(_with_common_variables(entry))
        except ValidationError as exc:
            log.warning("the MCP server %r is left out: %s", name, problems_in(exc))
    return servers


def _entries(config: dict[str, Any]) -> dict[str, Any] | None:
    if isinstance(inner := config.get("mcp"), dict) and "servers" in inner:
        config = config | {"mcp.servers": inner["servers"]}
    if section := next((key for key in _SECTIONS if key in config), None):
        return config[section] if isinstance(config[section], dict) else None
    # A Claude Code plugin's file has the servers at its top.
    bare = (isinstance(e, dict) and e.keys() & {"command", "url"} for e in config.values())
    return config if config and all(bare) else None


def _with_common_variables(entry: object) -> object:
    """Return the entry with each program's references to variables written as `${NAME}`."""

    def text(value: object, *, bare: bool = False) -> object:
        if not isinstance(value, str):
            return value
        value = _OPENCODE_VARIABLE.sub(r"${\1:\2}", value)
        return _BARE_VARIABLE.sub(r"${\1}", value) if bare else value

    def field(value: object) -> object:
        if isinstance(value, dict):
            return {key: text(item, bare=True) for key, item in value.items()}
        return [text(item) for item in value] if isinstance(value, list) else text(value)

    return {key: field(value) for key, value in entry.items()} if isinstance(entry, dict) else entry
