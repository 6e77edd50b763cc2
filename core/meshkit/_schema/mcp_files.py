"""MCP servers as other programs' files describe them."""

from pathlib import Path
from typing import Any

from meshkit._base.errors import InvalidOption
from meshkit._base.user_files import read_json_object


def read_mcp_servers(path: Path) -> dict[str, dict[str, Any]]:
    """The servers of a file in the form of `.mcp.json`, or of VS Code's `mcp.json`."""
    config = read_json_object("the MCP config", path)
    servers = config.get("mcpServers", config.get("servers"))
    if not (isinstance(servers, dict) and all(isinstance(s, dict) for s in servers.values())):
        form = '{"mcpServers": {"NAME": {"command": "...", "args": [...]}}}'
        raise InvalidOption(f"the MCP config ({path}) must have the form {form}")
    enabled = {name: server for name, server in servers.items() if not server.pop("disabled", None)}
    for name, server in enabled.items():
        if (transport := server.pop("type", "stdio")) not in ("stdio", "http", "streamable-http"):
            raise InvalidOption(
                f"the MCP server {name!r} has type {transport!r}; use stdio or http"
            )
    return enabled
