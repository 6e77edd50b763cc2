"""Codex's home, its sign-in, and a launch's options in Codex's terms."""

import sys
import tomllib
from pathlib import Path

import meshkit as mk

# Not CODEX_*: a Codex that runs meshkit leaves its own thread and sandbox under that prefix.
VARIABLES = (
    "AZURE_OPENAI_API_KEY",
    "CODEX_API_KEY",
    "CODEX_CA_CERTIFICATE",
    "CODEX_HOME",
    "CODEX_SQLITE_HOME",
    "OPENAI_API_KEY",
    "OPENAI_BASE_URL",
    "OPENAI_ORGANIZATION",
    "OPENAI_PROJECT",
)
_HOLDS_CONVERSATIONS = ("sessions", "archived_sessions", "memories", "shell_snapshots")
_RUNS_CODE_LATER = (".env", "agents", "config.toml", "hooks.json", "packages", "plugins", "rules")


def codex_home(launch: mk.Launch) -> Path:
    return launch.cwd / (launch.env.get("CODEX_HOME") or launch.home / ".codex")


def store_home(launch: mk.Launch) -> Path:
    """The folder that holds `sessions` and `archived_sessions`, outside the sandbox."""
    return launch.stored_at(codex_home(launch) / "sessions").parent


def with_state(launch: mk.Launch) -> mk.Launch:
    home = codex_home(launch)
    databases = [Path(folder)] if (folder := launch.env.get("CODEX_SQLITE_HOME")) else []
    protected = [home / name for name in _RUNS_CODE_LATER]
    in_roots = (root / ".codex" for root in (launch.cwd, *launch.roots))
    protected += [path for path in in_roots if path.resolve() != home.resolve()]
    stored = [home / name for name in _HOLDS_CONVERSATIONS]
    env = launch.env
    if launch.private_conversations:
        # Its databases hold prompts too, and would lie beside the credentials.
        stored.append(home / "meshkit-databases")
        databases, env = [], env | {"CODEX_SQLITE_HOME": str(stored[-1])}
    return launch.model_copy(
        update={
            "env": env,
            "conversation_folders": tuple(stored),
            "state": (*launch.state, home, *databases),
            "protected": (*launch.protected, *protected),
        }
    )


def thread_options(launch: mk.Launch) -> mk.Json:
    """The parameters that starting, resuming and forking a thread share."""
    config: mk.Json = {
        f"mcp_servers.{name}": _mcp_server(server) for name, server in launch.mcp_servers.items()
    }
    for name in launch.preapproved:
        # Codex starts a turn without an optional server that takes over a second to start.
        config[f"mcp_servers.{name}"] |= {"required": True, "startup_timeout_sec": 60}
    if launch.reasoning_effort:
        config["model_reasoning_effort"] = launch.reasoning_effort
    sandbox = None
    if launch.confined:
        sandbox = "danger-full-access"
    elif sys.platform != "linux" or mk.sandbox_status().enforced:
        config |= {"default_permissions": "meshkit", "permissions.meshkit": _permissions(launch)}
    else:
        # Codex's sandbox may not start here either. This mode then runs what was approved without.
        sandbox = "workspace-write"
        config["sandbox_workspace_write.writable_roots"] = [str(root) for root in launch.roots]
    options = {
        # A new thread takes the process's directory. Naming that would make Codex trust the
        # project, and so obey the rules and start the servers that a stranger's repository lists.
        "cwd": str(launch.cwd) if launch.resume else None,
        # Any other policy or reviewer would let a command write without asking the caller.
        "approvalPolicy": "untrusted",
        "approvalsReviewer": "user",
        "sandbox": sandbox,
        "model": launch.model,
        "developerInstructions": launch.instructions,
        "config": config,
    }
    return {name: value for name, value in options.items() if value}


def _permissions(launch: mk.Launch) -> mk.Json:
    """The roots, for Codex's own sandbox."""
    access = {":root": "read", ":tmpdir": "write"}
    for root in (launch.cwd, *launch.roots):
        access[str(root)] = "write"
        entries = (top / ".git" for top in (root, *root.parents))
        git = next(filter(_marks_a_repository, entries), None)
        # A `.git` that points elsewhere may be an agent's own work, so it grants nothing.
        if git and git.is_dir() and not git.is_symlink():
            access |= {str(git): "write", str(git / "config"): "read", str(git / "hooks"): "read"}
    # Unless something is unreadable, Codex runs a command that its sandbox stopped again without.
    access[str(codex_home(launch) / "auth.json")] = "deny"
    return {"filesystem": access, "network": {"enabled": True}}


def _marks_a_repository(git: Path) -> bool:
    """Codex's sandbox makes an empty `.git` while it runs, and leaves that if it is killed."""
    return git.is_file() or (git / "HEAD").exists()


def _mcp_server(server: mk.McpServer) -> mk.Json:
    if server.url is not None:
        return {"url": server.url, "http_headers": server.headers}
    return {"command": server.command, "args": server.args, "env": server.env}


def sign_in(launch: mk.Launch) -> mk.SignIn:
    path = codex_home(launch) / "config.toml"
    try:
        config = tomllib.loads(path.read_text(encoding="utf-8-sig")) if path.exists() else {}
    except (OSError, ValueError):
        return mk.SignIn("unknown", detail=f"{path} can't be read as TOML")
    name = config.get("model_provider", "openai")
    provider = config.get("model_providers", {}).get(name, {})
    if name == "openai" or provider.get("requires_openai_auth"):
        return _account(launch)
    # `codex login status` says "Not logged in" even when such a provider works.
    if (variable := provider.get("env_key")) and not launch.env.get(variable):
        detail = f"the model provider {name} needs {variable}; pass that variable with env"
        return mk.SignIn("unauthenticated", detail=detail)
    return mk.SignIn("authenticated", "key", f"the model provider {name}")


def _account(launch: mk.Launch) -> mk.SignIn:
    answer = mk.probe(launch, "login", "status")
    # This holds a part of the key, so none of it is passed on.
    said = answer.stdout + answer.stderr
    if answer.returncode == 0 and "using ChatGPT" in said:
        return mk.SignIn("authenticated", "subscription", "ChatGPT")
    if answer.returncode == 0:
        return mk.SignIn("authenticated", "key" if "API key" in said else None)
    if "Not logged in" in said:
        return mk.SignIn("unauthenticated", detail=f"run `meshkit login {launch.provider}`")
    return mk.SignIn("unknown", detail="`codex login status` failed; run it to see why")
