"""Any program that speaks the Agent Client Protocol, and the base of adapters for such programs."""

import sys
from pathlib import Path

import meshkit as mk

from ._driver import AcpDriver
from ._naming import program_name
from ._projector import AcpProjector
from ._quirks import AcpQuirks
from ._transcript import AcpTranscript
from ._vendor import AcpVendor

__all__ = [
    "AcpDriver",
    "AcpProjector",
    "AcpQuirks",
    "AcpTranscript",
    "AcpVendor",
    "meshkit_projector",
]


@mk.hookimpl
def meshkit_provider() -> mk.Provider:
    return mk.Provider(
        label="Any ACP agent",
        command=(),
        install_url="https://agentclientprotocol.com/overview/agents",
        features=frozenset(
            {"approvals", "mcp_servers", "mode", "model", "questions", "reasoning_effort", "resume"}
        ),
        version_args=None,
    )


@mk.hookimpl
def meshkit_driver(launch: mk.Launch) -> mk.Driver:
    return AcpDriver(launch)


@mk.hookimpl
def meshkit_projector(driver: AcpDriver) -> mk.Projector:
    return driver.projector.project


@mk.hookimpl
def meshkit_working_roots(launch: mk.Launch) -> mk.Launch:
    return launch.model_copy(update={"own_home": program_name(launch.command)})


@mk.hookimpl
def meshkit_login(launch: mk.Launch) -> list[str]:
    return [sys.executable, "-I", str(Path(__file__).with_name("_sign_in.py")), *launch.command]


@mk.hookimpl
def meshkit_offline() -> mk.Offline:
    # A replay doesn't say how a turn ended.
    return mk.Offline(prompts={}, not_stored=frozenset({"failed", "interrupted"}))
