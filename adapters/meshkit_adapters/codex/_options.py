"""A launch's options in Codex's terms."""

import contextlib
import sys
from pathlib import Path

import meshkit as mk
from meshkit_adapters.codex._home import codex_home, user_config
from meshkit_adapters.codex._sign_in import KEY_VARIABLE, STORE_SETTING

_QUESTIONS = "default_mode_request_user_input"
_OWN_SERVER = {
    # Codex starts a turn without an optional server that takes over a second to start.
    "required": True,
    "startup_timeout_sec": 60,
    "tool_timeout_sec": 7 * 24 * 3600,
    # Otherwise the model is shown no tool of it until it searches.
    "omit_tools_from": ["deferred"],
}


def flags(launch: mk.Launch) -> list[str]:
    """Return the app server's flags. The launch's own `args` follow these, and so win."""
    config, settings = user_config(launch) or {}, []
    # The tools for checklists and questions are off by default. A user's own choice stands.
    if "update_plan" not in config.get("tools", {}):
        settings.append("tools.update_plan.enabled=true")
    if _QUESTIONS not in config.get("features", {}):
        settings += [f"features.{_QUESTIONS}=true", "suppress_unstable_features_warning=true"]
    if launch.env.get(KEY_VARIABLE):
        settings.append(f'{STORE_SETTING}="ephemeral"')  # Or signing in would store the key.
    return [word for setting in settings for word in ("-c", setting)]


def thread_options(launch: mk.Launch) -> mk.Json:
    """Return the parameters that starting, resuming and forking a thread share."""
    config: mk.Json = {
        f"mcp_servers.{name}": _mcp_server(server) for name, server in launch.mcp_servers.items()
    }
    for name in launch.preapproved:
        config[f"mcp_servers.{name}"] |= _OWN_SERVER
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
    """Return the roots, for Codex's own sandbox."""
    access = {":root": "read", ":tmpdir": "write", str(mk.Gate(launch.scratch).folder): "read"}
    for root in (launch.cwd, *launch.roots):
        access[str(root)] = "write"
        entries = (top / ".git" for top in (root, *root.parents))
        git = next(filter(_marks_a_repository, entries), None)
        # A `.git` that points elsewhere may be an agent's own work, so it grants nothing.
        if git and git.is_dir() and not git.is_symlink():
            _complete(git)
            access |= {str(git): "write", str(git / "config"): "read", str(git / "hooks"): "read"}
    # Unless something is unreadable, Codex runs a command that its sandbox stopped again without.
    access[str((codex_home(launch) / "auth.json").resolve())] = "deny"
    return {"filesystem": access, "network": {"enabled": True}}


def _complete(git: Path) -> None:
    """Make the hooks folder and the config, as `git init` does, if they are missing.

    Codex runs several sandboxes at once. Each puts a file in place of a missing read-only path,
    and removes it at its end, so another that has just seen that file fails to mount it.
    """
    with contextlib.suppress(OSError):
        (git / "hooks").mkdir()
    with contextlib.suppress(OSError):
        (git / "config").touch(exist_ok=False)


def _marks_a_repository(git: Path) -> bool:
    """Return whether this `.git` is real. A killed sandbox of Codex's leaves an empty one."""
    return git.is_file() or (git / "HEAD").exists()


def _mcp_server(server: mk.McpServer) -> mk.Json:
    if server.url is not None:
        return {"url": server.url, "http_headers": server.headers}
    return {"command": server.command, "args": server.args, "env": server.env}
