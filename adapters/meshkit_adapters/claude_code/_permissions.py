"""What Claude Code must ask about."""

import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path

import meshkit as mk

from .._shell import only_reads
from ._program import passes
from ._store import config_folder
from ._tools import Call

SETTINGS = ("settings.json", "settings.local.json")
_OWN_MODE_FLAGS = ("--permission-mode", "--dangerously-skip-permissions")
_OWN_RULES_FLAGS = ("--allowedTools", "--allowed-tools")
_READ_ONLY_TOOLS = {"Read", "Glob", "Grep", "WebFetch", "WebSearch"}
# These touch only Claude Code's own state. Each call of a subagent is gated by itself.
_BOOKKEEPING_TOOLS = {
    *("Agent", "Task", "TaskCreate", "TaskGet", "TaskList", "TaskOutput", "TaskUpdate"),
    *("EnterPlanMode", "AskUserQuestion", "StructuredOutput", "TodoWrite", "ToolSearch"),
}
# These steer the program or read from an MCP server. What they lead to is held by itself.
_STEERING_TOOLS = {
    *("ExitPlanMode", "Skill", "TaskStop", "ListAgents", "SendMessage"),
    *("ReportFindings", "ScheduleWakeup", "CronList", "LSP"),
    *("ListMcpResourcesTool", "ReadMcpResourceTool"),
}


def settings(launch: mk.Launch) -> mk.Json:
    """What `--settings` lays over the user's own."""
    # Auto mode would have a model judge a plan's calls, and fail the turn where it can't.
    chosen: mk.Json = {"useAutoModeDuringPlan": False}
    if not passes(launch, *_OWN_MODE_FLAGS):
        asked = ["EnterWorktree", f"Edit(/{config_folder(launch)}/**)"]
        if passes(launch, *_OWN_RULES_FLAGS):
            # An ask rule beats an allow rule, so only the caller's own rules let a call through.
            asked += _allow_rules(launch)
        chosen["permissions"] = {"ask": list(dict.fromkeys(asked))}
    chosen["sandbox"] = {"autoAllowBashIfSandboxed": False}
    if launch.scratch and not launch.confined and _own_sandbox_starts():
        chosen["sandbox"] |= {"enabled": True, "allowUnsandboxedCommands": False}
    return chosen


def needs_approval(launch: mk.Launch, tool: str, arguments: mk.Json) -> bool:
    """Whether a call must be approved, whatever the program's own rules say.

    None must if the caller has handed the decisions to those rules with a flag.
    """
    own_rules = passes(launch, *_OWN_MODE_FLAGS, *_OWN_RULES_FLAGS)
    return not own_rules and changes_things(tool, arguments)


def changes_things(tool: str, arguments: mk.Json) -> bool:
    """Whether this very call may change something by itself."""
    if tool in _STEERING_TOOLS:
        return False
    if tool == "Bash" and isinstance(command := arguments.get("command"), str):
        return not only_reads(command)
    return may_write(tool, arguments)


def may_write(tool: str, arguments: mk.Json) -> bool:
    """Whether the tool can change anything outside Claude Code's own state."""
    # An isolated subagent gets a new worktree.
    return tool not in _READ_ONLY_TOOLS | _BOOKKEEPING_TOOLS or bool(arguments.get("isolation"))


def writes_the_plan(call: Call) -> bool:
    """Whether it edits the file in which Claude Code drafts a plan."""
    plans = (config_folder(call.launch) / "plans").resolve()
    path = call.edit.path if call.edit else ""
    return (
        path.endswith(".md") and "\0" not in path and Path(os.path.realpath(path)).parent == plans
    )


def writes_outside_roots(call: Call) -> bool:
    """Whether a file tool would write outside the roots, where no sandbox of ours stops it.

    Claude Code's own sandbox holds only commands.
    """
    launch, edit = call.launch, call.edit
    if launch.confined or edit is None or "\0" in edit.path:
        return False
    real = Path(os.path.realpath(edit.path))
    writable = (launch.cwd, *launch.roots, *launch.state, launch.scratch or launch.cwd)
    return not any(real.is_relative_to(folder.resolve()) for folder in writable)


def _own_sandbox_starts() -> bool:
    # On Linux it is bubblewrap too, and where that can't start it would fail every command.
    return sys.platform == "darwin" or mk.sandbox_status().enforced


def _allow_rules(launch: mk.Launch) -> Iterator[str]:
    projects = (folder / ".claude" for folder in (launch.cwd, *launch.cwd.parents))
    for folder in (config_folder(launch), *projects):
        for file in (folder / name for name in SETTINGS):
            try:
                rules = (
                    json.loads(file.read_bytes())["permissions"]["allow"] if file.is_file() else []
                )
                found = [rule for rule in rules if isinstance(rule, str)]
            except (OSError, ValueError, LookupError, TypeError, RecursionError):
                continue
            yield from (rule for rule in found if rule.partition("(")[0] not in _READ_ONLY_TOOLS)
