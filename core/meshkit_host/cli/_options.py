"""Options that several commands take, and the files that they name."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from meshkit import ProgramOptions
from meshkit_host.cli._errors import UsageError

_MOST_BYTES = 16 * 1024 * 1024

Format = Literal["text", "json", "raw"]
ProviderArgument = Annotated[
    str, typer.Argument(metavar="PROVIDER", help="Such as demo. `meshkit providers` lists them.")
]
CwdOption = Annotated[
    Path | None, typer.Option("--cwd", metavar="DIR", help="The agent's working directory.")
]
EnvOption = Annotated[
    list[str] | None,
    typer.Option("--env", metavar="NAME[=VALUE]", help="Pass on or set a variable. Repeatable."),
]
CommandOption = Annotated[
    str | None,
    typer.Option("--command", metavar='"PROGRAM ARGS"', help="Replace the provider's program."),
]
RawOption = Annotated[bool, typer.Option("--raw", help="Print the provider's records exactly.")]


def program_options(cwd: Path | None, env: list[str] | None, command: str | None) -> ProgramOptions:
    return {"cwd": cwd or Path(), "env": variables(env), "command": command}


def variables(env: list[str] | None) -> dict[str, str | None]:
    """What `--env` was given. A name with no value has None."""
    found: dict[str, str | None] = {}
    for name, equals, value in (setting.partition("=") for setting in env or ()):
        if not name:
            raise UsageError("--env takes NAME or NAME=VALUE")
        found[name] = value if equals else None
    return found


def choose_format(*, as_json: bool, raw: bool) -> Format:
    if as_json and raw:
        raise UsageError("give --json or --raw, not both")
    return "json" if as_json else "raw" if raw else "text"


def read_text(what: str, path: Path | None) -> str:
    """The text of a file, or with no `path` of stdin."""
    try:
        text = _read(what, path).decode("utf-8-sig")
    except UnicodeDecodeError:
        text = None
    if text is None or "\0" in text:
        raise UsageError(f"{what} ({path or 'stdin'}) is not UTF-8 text; save it as UTF-8")
    return text.replace("\r\n", "\n")


def read_json_object(what: str, path: Path) -> dict[str, Any]:
    try:
        value = json.loads(_read(what, path))
    except (ValueError, RecursionError) as exc:
        raise UsageError(f"{what} ({path}) is not valid JSON: {exc}") from exc
    if not isinstance(value, dict):
        raise UsageError(f"{what} ({path}) must hold a JSON object")
    return value


def read_mcp_servers(path: Path) -> dict[str, dict[str, Any]]:
    """The servers of a file in the form of `.mcp.json`, or of VS Code's `mcp.json`."""
    config = read_json_object("the MCP config", path)
    servers = config.get("mcpServers", config.get("servers"))
    if not (isinstance(servers, dict) and all(isinstance(s, dict) for s in servers.values())):
        form = '{"mcpServers": {"NAME": {"command": "...", "args": [...]}}}'
        raise UsageError(f"the MCP config ({path}) must have the form {form}")
    enabled = {name: server for name, server in servers.items() if not server.pop("disabled", None)}
    for name, server in enabled.items():
        if (transport := server.pop("type", "stdio")) not in ("stdio", "http", "streamable-http"):
            raise UsageError(f"the MCP server {name!r} has type {transport!r}; use stdio or http")
    return enabled


def _read(what: str, path: Path | None) -> bytes:
    try:
        with path.open("rb") if path else sys.stdin.buffer as file:
            data = file.read(_MOST_BYTES + 1)
    except OSError as exc:
        raise UsageError(f"can't read {what} ({path or 'stdin'}): {exc.strerror}") from exc
    if len(data) > _MOST_BYTES:
        raise UsageError(f"{what} ({path or 'stdin'}) is larger than the limit of 16 MiB")
    return data
