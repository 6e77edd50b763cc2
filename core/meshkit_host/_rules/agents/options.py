"""An agent, as the options that the core takes."""

from typing import cast

from meshkit import Options, ProgramOptions
from meshkit.hosting import LAUNCH_OPTIONS
from meshkit.wire import AdapterSettings, ApprovalMode, Profile

_SETTINGS = AdapterSettings.model_fields.keys()


def settings_of(agent: Profile) -> AdapterSettings:
    """Return the agent's settings, which are empty if it has none."""
    return agent.adapter_settings or AdapterSettings()


def program_options(agent: Profile, cwd: str) -> ProgramOptions:
    """Return the options that find the agent's program and its history."""
    command = [agent.command, *(agent.args or ())] if agent.command else None
    return ProgramOptions(cwd=cwd, command=command, env=agent.env)


def launch_options(agent: Profile, cwd: str) -> Options:
    """Return every launch option that the agent sets."""
    settings = settings_of(agent)
    options = {name: getattr(settings, name) for name in LAUNCH_OPTIONS.keys() & _SETTINGS}
    options["args"] = None if agent.command else agent.args
    return cast(Options, options | program_options(agent, cwd))


def approval_mode(agent: Profile) -> ApprovalMode:
    """Return which of the agent's tool calls run unasked. With `none`, nobody is asked."""
    mode = settings_of(agent).approvals or "ask"
    return "ask" if mode in ("all", "edits") and not agent.allow_autopilot else mode
