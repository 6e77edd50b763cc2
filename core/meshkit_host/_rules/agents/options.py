"""An agent, as the options that the core takes."""

from typing import Literal

from meshkit import Options, ProgramOptions
from meshkit.wire import AdapterSettings, Profile


def settings_of(agent: Profile) -> AdapterSettings:
    return agent.adapter_settings or AdapterSettings()


def program_options(agent: Profile, cwd: str) -> ProgramOptions:
    command = [agent.command, *(agent.args or ())] if agent.command else None
    return ProgramOptions(cwd=cwd, command=command, env=agent.env)


def launch_options(agent: Profile, cwd: str) -> Options:
    settings = settings_of(agent)
    return Options(
        **program_options(agent, cwd),  # type: ignore[typeddict-item]  # The rest are optional.
        args=None if agent.command else agent.args,
        roots=settings.roots,
        model=settings.model,
        reasoning_effort=settings.reasoning_effort,
        instructions=settings.instructions,
        mcp_servers=settings.mcp_servers,
        sandbox=settings.sandbox or "auto",
        network=settings.network,
    )


def approval_mode(agent: Profile) -> Literal["ask", "all", "none"]:
    mode = settings_of(agent).approvals or "ask"
    return "ask" if mode == "all" and not agent.allow_autopilot else mode
