"""The table of commands. A command's module is imported only when that command runs.

A target is a function with Typer's annotations, or a `typer.Typer` for a group of commands. It
prints with the helpers of `meshkit_host.cli`, and fails by raising one of meshkit's errors.
Another package adds a target through the `meshkit.commands` entry-point group.
"""

import importlib.metadata
import pkgutil
import sys
from typing import Any, NamedTuple

import typer
from typer.core import TyperCommand

from meshkit_host._base.extras import blame_the_host_extra, require_extra
from meshkit_host._base.imports import without_collecting
from meshkit_host.cli._errors import UsageError

_GROUP = "meshkit.commands"
_OPERATING = "meshkit_host.cli._operating"
_TEAM = "meshkit_host.cli._team"
_WORK = "meshkit_host.cli._work"
_LAUNCHING = "meshkit_host.cli._launching.commands"


class Command(NamedTuple):
    name: str
    target: str
    summary: str


# fmt: off
_WITHOUT_A_HOST = {
    "Run an agent": [
        Command("run", "meshkit_host.cli._run:run", "Send an agent a prompt, or chat with it."),
        Command("history", "meshkit_host.cli._history:history", "List conversations, or show one."),
        Command("providers", "meshkit_host.cli._providers:providers", "Show which agents can run."),
        Command("models", "meshkit_host.cli._models:models", "List a provider's models."),
        Command("login", "meshkit_host.cli._login:login", "Run a provider's own sign-in."),
        Command("set-aside", "meshkit_host.cli._set_aside:app", "List or restore planted files."),
    ],
    "Write an adapter": [
        Command("new-adapter", "meshkit_host.cli._new_adapter:new_adapter", "Start an adapter."),
        Command("check", "meshkit_host.cli._check:check", "Try the conformance rules on one."),
        Command("record", "meshkit_host.cli._record:record", "Record a real run as a fixture."),
    ],
}
_OF_THE_HOST = {
    "Run a team": [
        Command("serve", "meshkit_host.cli._serve:serve", "Run the host."),
        Command("demo", f"{_TEAM}.demo:demo", "Watch a sample team at work."),
        Command("agent", f"{_TEAM}.agent:app", "Add and change agents."),
        Command("project", f"{_TEAM}.project:app", "Manage projects."),
        Command("session", f"{_TEAM}.session:app", "Manage and read sessions."),
        Command("member", f"{_TEAM}.member:app", "Put agents in a session."),
        Command("access", "meshkit_host.cli._access.access:app", "Say what members may do."),
        Command("token", "meshkit_host.cli._access.token:app", "Let others into one project."),
        Command("mission", f"{_WORK}.mission:app", "Set the goals that tasks serve."),
        Command("task", f"{_WORK}.task:app", "Plan, assign and accept work."),
        Command("decision", f"{_WORK}.decision:app", "Record and approve decisions."),
        Command("launch", f"{_LAUNCHING}:launch", "Resume a member, or start it fresh."),
        Command("attach", f"{_LAUNCHING}:attach", "Talk to a running member, or observe it."),
        Command("stop", f"{_LAUNCHING}:stop", "Stop a member."),
        Command("say", f"{_TEAM}.say:say", "Write to a session's members."),
        Command("status", f"{_TEAM}.status:status", "Show who is doing what."),
        Command("merge", f"{_TEAM}.merge:merge", "Bring a member's work into your branch."),
        Command("diff", f"{_TEAM}.diff:diff", "Show what members have changed."),
        Command("undo", f"{_TEAM}.diff:undo", "Take back what a member's turn changed."),
        Command("approvals", f"{_TEAM}.approvals:approvals", "List what waits for you."),
        Command("approve", f"{_TEAM}.approvals:approve", "Allow or deny a tool call."),
        Command("questions", f"{_TEAM}.questions:questions", "List what members have asked."),
        Command("answer", f"{_TEAM}.questions:answer", "Answer a member's question."),
        Command("audit", f"{_TEAM}.audit:audit", "Show what was done, and verify that."),
        Command("tool", "meshkit_host.cli._tool:tool", "Call a project's tool, as its member."),
    ],
    "Look after a host": [
        Command("doctor", f"{_OPERATING}:doctor", "Find what is wrong, and how to mend it."),
        Command("backup", f"{_OPERATING}:backup", "Copy all that a host keeps."),
        Command("restore", f"{_OPERATING}:restore", "Put a backup into an empty home."),
        Command("move", f"{_OPERATING}:move", "Move from SQLite to PostgreSQL."),
        Command("reset-key", f"{_OPERATING}:reset_key", "Give up secrets whose key is lost."),
        Command("clean-up", f"{_TEAM}.clean_up:clean_up", "Remove old sessions and output."),
    ],
}
# fmt: on
SECTIONS = _WITHOUT_A_HOST | _OF_THE_HOST


def built_in_commands() -> dict[str, Command]:
    """Return meshkit's own commands, by name."""
    return {command.name: command for section in SECTIONS.values() for command in section}


def plugin_commands() -> dict[str, Command]:
    """Return the commands that packages add, by name. None can replace a built-in one."""
    taken = built_in_commands()
    return {
        offer.name: Command(offer.name, offer.value, f"From {offer.dist and offer.dist.name}.")
        for offer in importlib.metadata.entry_points(group=_GROUP)
        if offer.name not in taken
    }


def _is_the_hosts(command: Command) -> bool:
    listed = any(command in section for section in _OF_THE_HOST.values())
    return listed or command.target.startswith("meshkit_plugins.")


def load(command: Command) -> Any:
    """Import a command, and return it ready to run."""
    if _is_the_hosts(command):
        require_extra("host", f"`meshkit {command.name}`")
    # httpx loads a command line of its own, with Rich and Pygments, unless that import fails.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    try:
        with without_collecting():
            target = pkgutil.resolve_name(command.target)
    except Exception as exc:
        blame_the_host_extra(exc, f"`meshkit {command.name}`")
        raise UsageError(
            f"the {command.name} command ({command.target}) can't be imported: "
            f"{type(exc).__name__}: {exc}; reinstall or remove its package"
        ) from exc
    if isinstance(target, TyperCommand):
        return target
    app = typer.Typer(rich_markup_mode=None)
    if isinstance(target, typer.Typer):
        app.add_typer(target, name=command.name, no_args_is_help=True)
    else:
        app.command(command.name)(target)
    loaded = typer.main.get_group(app).commands[command.name]
    loaded.help = loaded.help or command.summary
    return loaded
