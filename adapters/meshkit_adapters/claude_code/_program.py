"""The program's command line, variables and sign-in."""

import json
from pathlib import Path

import meshkit as mk
from meshkit_adapters._efforts import reasoning_effort

LOGIN_REMEDY = "run `meshkit login claude-code`, or set ANTHROPIC_API_KEY"
_TODO_TOOLS = "CLAUDE_CODE_ENABLE_TODO_TOOLS"
# Not CLAUDE_CODE_*: a Claude Code that runs meshkit puts its own session's variables there.
VARIABLES = (
    "ANTHROPIC_*",
    "API_TIMEOUT_MS",
    "BASH_*_TIMEOUT_MS",
    "CLAUDE_CODE_CLIENT_*",
    "CLAUDE_CODE_DISABLE_*",
    "CLAUDE_CODE_ENABLE_TASKS",
    _TODO_TOOLS,
    "CLAUDE_CODE_MAX_*",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "CLAUDE_CODE_SKIP_*_AUTH",
    "CLAUDE_CODE_SUBAGENT_MODEL",
    "CLAUDE_CODE_USE_*",
    "CLAUDE_CONFIG_DIR",
    "DISABLE_AUTOUPDATER",
    "DISABLE_ERROR_REPORTING",
    "DISABLE_PROMPT_CACHING",
    "DISABLE_TELEMETRY",
    "ENABLE_TOOL_SEARCH",
    "MAX_MCP_OUTPUT_TOKENS",
    "MAX_THINKING_TOKENS",
    "MCP_TIMEOUT",
    "MCP_TOOL_TIMEOUT",
)
_EFFORTS = ("low", "medium", "high", "xhigh", "max")
# The caller's own tools are there for the first prompt, and take as long as a timer can.
_CALLERS_OWN = {"alwaysLoad": True, "timeout": 2**31 - 1}
_PROTOCOL = (
    *("-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"),
    *("--include-partial-messages", "--replay-user-messages", "--forward-subagent-text"),
    *("--permission-prompt-tool", "stdio", "--permission-mode", "manual"),
)


def passes(launch: mk.Launch, *flags: str) -> bool:
    """Whether the caller passes one of these flags through."""
    return any(argument.partition("=")[0] in flags for argument in launch.args)


def check_effort(launch: mk.Launch) -> str | None:
    """Return the launch's reasoning effort, or refuse one that the program would ignore."""
    return reasoning_effort(launch, _EFFORTS)


def spawn(launch: mk.Launch, new_conversation: str | None, settings: mk.Json) -> mk.Spawn:
    """Put the launch into the program's flags and files."""
    scratch = launch.scratch or Path()
    argv = [*launch.command, *_PROTOCOL, "--settings", json.dumps(settings)]
    files = {}
    if launch.resume:
        argv += ["--resume", launch.resume, *(["--fork-session"] if launch.fork else [])]
    if new_conversation:
        argv += ["--session-id", new_conversation]
    if launch.model:
        argv += ["--model", launch.model]
    if effort := check_effort(launch):
        argv += ["--effort", effort]
    if launch.instructions:
        files["instructions.md"] = launch.instructions
        argv += ["--append-system-prompt-file", str(scratch / "instructions.md")]
    if launch.instructions and launch.resume:
        # Otherwise the prompt that the conversation began with is used again.
        argv += ["--system-prompt-snapshot", "off"]
    if launch.mcp_servers:
        servers = {name: _mcp_entry(server) for name, server in launch.mcp_servers.items()}
        # The program expands `${NAME}` and has no escape, but it doesn't expand a default again.
        for name in servers.keys() & launch.preapproved.keys():
            servers[name] |= _CALLERS_OWN
        files["mcp.json"] = json.dumps({"mcpServers": servers}).replace("${", "${_UNSET_:-$}{")
        argv.append(f"--mcp-config={scratch / 'mcp.json'}")
    if launch.output_schema is not None:
        # The program knows draft 7 alone, and doesn't start if `$schema` names another.
        schema = {key: value for key, value in launch.output_schema.items() if key != "$schema"}
        argv += ["--json-schema", json.dumps(schema)]
    argv += [f"--add-dir={root}" for root in launch.roots]
    # Without this, the newest models are given no tool for a checklist.
    env = {"CLAUDE_CODE_TMPDIR": str(scratch), _TODO_TOOLS: launch.env.get(_TODO_TOOLS, "1")}
    return mk.Spawn([*argv, *launch.args], env, files)


def _mcp_entry(server: mk.McpServer) -> mk.Json:
    if server.url:
        return {"type": "http", "url": server.url, "headers": server.headers}
    return {"command": server.command, "args": server.args, "env": server.env}


@mk.hookimpl
def meshkit_sign_in(launch: mk.Launch) -> mk.SignIn:
    match mk.parse_record(mk.probe(launch, "auth", "status").stdout.encode()):
        case {"loggedIn": False}:
            return mk.SignIn("unauthenticated", detail=LOGIN_REMEDY)
        case {"loggedIn": True, "apiKeySource": str(source)}:
            return mk.SignIn("authenticated", "key", f"key from {source}")
        case {"loggedIn": True, "authMethod": "claude.ai" | "oauth_token"}:
            return mk.SignIn("authenticated", "subscription")
        case {"loggedIn": True, "authMethod": "api_key" | "api_key_helper" | "third_party"}:
            return mk.SignIn("authenticated", "key")
        case {"loggedIn": True}:
            return mk.SignIn("authenticated")
    return mk.SignIn("unknown", detail="`claude auth status` gave no status; update Claude Code")


@mk.hookimpl
def meshkit_offline(home: Path, model_url: str) -> mk.Offline:
    home.mkdir(parents=True, exist_ok=True)
    if not (state := home / ".claude.json").exists():
        state.write_text(json.dumps({"hasCompletedOnboarding": True}))
    return mk.Offline(
        env={
            "HOME": str(home),
            "ANTHROPIC_BASE_URL": model_url,
            "ANTHROPIC_API_KEY": "dummy-key",
            "ENABLE_TOOL_SEARCH": "false",  # Offer MCP tools at once, for [[call]] to find.
            "CLAUDE_CODE_ENABLE_TASKS": "0",  # TodoWrite, which takes a whole list at once.
            "CLAUDE_CODE_MAX_RETRIES": "0",  # So that [[fail 500]] ends the turn at once.
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_ERROR_REPORTING": "1",
            "DISABLE_TELEMETRY": "1",
        }
    )
