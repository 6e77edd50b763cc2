"""What Claude Code must ask about, and where it may write."""

import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path

import meshkit as mk

from ._program import passes
from ._store import config_folder

_SETTINGS = ("settings.json", "settings.local.json")
_RUNS_CODE = (*_SETTINGS, "agents", "commands", "hooks", "skills")
_HOLDS_CONVERSATIONS = (
    *("projects", "sessions", "file-history", "plans", "tasks", "todos"),
    *("debug", "session-env", "shell-snapshots"),
)
_PATH_ARGUMENTS = {"Write": "file_path", "Edit": "file_path", "NotebookEdit": "notebook_path"}
_READ_ONLY_TOOLS = {"Read", "Glob", "Grep", "WebFetch", "WebSearch"}
# These touch only Claude Code's own state. Each call of a subagent is gated by itself.
_BOOKKEEPING_TOOLS = {
    *("Agent", "Task", "TaskCreate", "TaskGet", "TaskList", "TaskOutput", "TaskUpdate"),
    *("AskUserQuestion", "StructuredOutput", "TodoWrite", "ToolSearch"),
}


def with_state(launch: mk.Launch) -> mk.Launch:
    config = config_folder(launch)
    protected = [config / name for name in (*_RUNS_CODE, "plugins", "local")]
    # It lists MCP servers, and moves into the config folder with CLAUDE_CONFIG_DIR.
    protected.append(
        (config if launch.env.get("CLAUDE_CONFIG_DIR") else launch.home) / ".claude.json"
    )
    for root in (launch.cwd, *launch.roots):
        protected += [root / ".mcp.json", *(root / ".claude" / name for name in _RUNS_CODE)]
    return launch.model_copy(
        update={
            "state": (*launch.state, config),
            "protected": (*launch.protected, *protected),
            "conversation_folders": tuple(config / name for name in _HOLDS_CONVERSATIONS),
        }
    )


def settings(launch: mk.Launch) -> mk.Json:
    """What `--settings` lays over the user's own."""
    chosen: mk.Json = {}
    if not passes(launch, "--permission-mode", "--dangerously-skip-permissions"):
        # An ask rule beats an allow rule, so meshkit's approvals stay the only way to write.
        unasked = ["EnterWorktree", f"Edit(/{config_folder(launch)}/**)"]
        chosen["permissions"] = {"ask": list(dict.fromkeys([*unasked, *_allow_rules(launch)]))}
    chosen["sandbox"] = {"autoAllowBashIfSandboxed": False}
    if launch.scratch and not launch.confined and _own_sandbox_starts():
        chosen["sandbox"] |= {"enabled": True, "allowUnsandboxedCommands": False}
    return chosen


def may_write(tool: str, arguments: mk.Json) -> bool:
    # An isolated subagent gets a new worktree.
    return tool not in _READ_ONLY_TOOLS | _BOOKKEEPING_TOOLS or bool(arguments.get("isolation"))


def writes_outside_roots(launch: mk.Launch, tool: str, arguments: mk.Json) -> bool:
    """Claude Code's own sandbox holds only commands, so its file tools need this check."""
    target = arguments.get(_PATH_ARGUMENTS.get(tool, ""))
    if launch.confined or not isinstance(target, str) or "\0" in target:
        return False
    if target.startswith("~/"):
        target = f"{launch.home}{target[1:]}"
    real = Path(os.path.realpath(launch.cwd / target))
    writable = (launch.cwd, *launch.roots, *launch.state, launch.scratch or launch.cwd)
    return not any(real.is_relative_to(folder.resolve()) for folder in writable)


def _own_sandbox_starts() -> bool:
    # On Linux it is bubblewrap too, and where that can't start it would fail every command.
    return sys.platform == "darwin" or mk.sandbox_status().enforced


def _allow_rules(launch: mk.Launch) -> Iterator[str]:
    projects = (folder / ".claude" for folder in (launch.cwd, *launch.cwd.parents))
    for folder in (config_folder(launch), *projects):
        for file in (folder / name for name in _SETTINGS):
            try:
                rules = (
                    json.loads(file.read_bytes())["permissions"]["allow"] if file.is_file() else []
                )
                found = [rule for rule in rules if isinstance(rule, str)]
            except (OSError, ValueError, LookupError, TypeError, RecursionError):
                continue
            yield from (rule for rule in found if rule.partition("(")[0] not in _READ_ONLY_TOOLS)
