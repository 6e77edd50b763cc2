"""Making a launch's MCP servers ready, so that each starts alike on every provider."""

import json
import os
import re
import shutil
import sys
from collections.abc import Collection, Mapping
from urllib.parse import urlsplit

from meshkit._base.errors import InvalidOption
from meshkit._schema.launch import Launch
from meshkit._schema.mcp import McpServer
from meshkit._system import sse_relay

_REFERENCE = re.compile(
    r"\$(?P<escaped>\$(?=\{))"
    r"|\$\{(?:(?P<kind>env|input|file|config|command):(?!-)(?P<key>[^${}:]+)|(?P<name>\w+|/))"
    r"(?::-(?P<default>[^${}]*))?\}"
)
_NEVER_SECRET = ("HOME", "PATH", "USER")
_IN_DIRECTORY = ("-c", 'cd "$0" && exec "$@"')


class _CannotStart(Exception):
    """One server can't start, and the others still can."""


def with_ready_servers(launch: Launch, passed: Collection[str]) -> Launch:
    """Return the launch with its servers as plain commands and URLs, named as providers need.

    Only the variables that the caller `passed` are put in: a file must not be able to send
    the provider's own key to a server. What is left out or has no effect is named in `warnings`.
    """
    names = {*passed, *_NEVER_SECRET} & launch.env.keys()
    variables = _editors_variables(launch) | {name: launch.env[name] for name in names}
    ready: dict[str, McpServer] = {}
    warnings = list(launch.warnings)
    for name, server in launch.mcp_servers.items():
        if server.disabled:
            continue
        if server.ignored:
            warnings.append(f"in the MCP server {name!r}, no effect: {', '.join(server.ignored)}")
        usable = _plain_name(name)
        while usable != name and (usable in ready or usable in launch.mcp_servers):
            usable += "_"
        try:
            ready[usable] = _plain(_expanded(name, server, variables), launch)
        except _CannotStart as exc:
            warnings.append(f"the MCP server {name!r} is left out: {exc}")
    return launch.model_copy(update={"mcp_servers": ready, "warnings": tuple(warnings)})


def _plain_name(name: str) -> str:
    """Return a server's name with `_` for each character that some provider refuses."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", name) or "_"


def _editors_variables(launch: Launch) -> dict[str, str]:
    return {
        **dict.fromkeys(
            ["workspaceFolder", "workspaceRoot", "CLAUDE_PROJECT_DIR"], str(launch.cwd)
        ),
        **dict.fromkeys(["pathSeparator", "/"], os.sep),
        "workspaceFolderBasename": launch.cwd.name,
        "userHome": str(launch.home),
    }


def _expanded(name: str, server: McpServer, variables: Mapping[str, str]) -> McpServer:
    missing: list[str] = []

    def value_of(found: re.Match[str]) -> str:
        if found["escaped"]:
            return "$"
        key, kind, default = found["key"] or found["name"], found["kind"], found["default"]
        if kind == "input" and key not in variables:
            raise _CannotStart(f"it asks for the input {key!r}; pass that with env (--env)")
        if kind not in (None, "env", "input"):
            raise _CannotStart(f"only its own program can fill in {found[0]}")
        if default is None and key not in variables:
            missing.append(key)
        return variables.get(key) or default or ""

    def expand(text: str) -> str:
        return _REFERENCE.sub(value_of, text)

    texts = {"command": server.command, "cwd": server.cwd, "url": server.url}
    changes = {
        **{key: expand(text) for key, text in texts.items() if text},
        "args": tuple(map(expand, server.args)),
        "env": {key: expand(text) for key, text in server.env.items()},
        "headers": {key: expand(text) for key, text in server.headers.items()},
    }
    if missing:
        raise InvalidOption(
            f"the MCP server {name!r} needs {', '.join(dict.fromkeys(missing))}, which the agent "
            f"wasn't given; set it and pass it with env (--env {missing[0]})"
        )
    return server.model_copy(update=changes)


def _is_http(url: str) -> bool:
    try:
        return (parts := urlsplit(url)).scheme in ("http", "https") and bool(parts.hostname)
    except ValueError:
        return False


def _plain(server: McpServer, launch: Launch) -> McpServer:
    if server.url is not None:
        if not _is_http(server.url):
            raise _CannotStart("its url is no http or https address")
        if not server.uses_sse:
            return McpServer(url=server.url, headers=server.headers)
        target = {sse_relay.TARGET: json.dumps([server.url, server.headers]).encode().hex()}
        return McpServer(command=sys.executable, args=("-P", sse_relay.__file__), env=target)
    command = os.path.expanduser(server.command or "")  # noqa: PTH111 - a Path would drop "./"
    folder = launch.cwd / os.path.expanduser(server.cwd or "")  # noqa: PTH111
    if not os.path.isdir(folder):  # noqa: PTH112 - this one never raises
        raise _CannotStart(f"its cwd, {folder}, is no directory")
    search = server.env.get("PATH", launch.env.get("PATH", os.defpath))
    program = shutil.which(folder / command if "/" in command else command, path=search)
    if program is None:
        raise _CannotStart(f"its command {command!r} is not on PATH, or can't be executed")
    if server.cwd is None:
        return McpServer(command=command, args=server.args, env=server.env)
    arguments = (*_IN_DIRECTORY, str(folder), str(program), *server.args)
    return McpServer(command="/bin/sh", args=arguments, env=server.env)
