"""The adapter of a small agent that needs no account. It is the one to read first.

This file defines or imports the hooks. `_driver.py` turns controls into frames, `_projector.py`
turns frames into parts, and `_history.py` reads the agent's files. `_program/` is the agent itself:
it stands where a vendor's program would, so an adapter of your own has nothing like it.
"""

# ruff: noqa: F401 (a hook takes effect by being imported here)

import sys
from pathlib import Path

import meshkit as mk
from meshkit_adapters.demo._driver import DemoDriver
from meshkit_adapters.demo._history import meshkit_conversations, meshkit_history
from meshkit_adapters.demo._program.store import folder
from meshkit_adapters.demo._projector import project


@mk.hookimpl
def meshkit_provider() -> mk.Provider:
    return mk.Provider(
        label="Demo",
        # The agent needs only the standard library, and starts sooner without the rest.
        command=[sys.executable, "-E", "-S", str(Path(__file__).with_name("_launcher.py"))],
        features=frozenset(
            {
                "approvals",
                "fork",
                "gate",
                "instructions",
                "mcp_servers",
                "mode",
                "model",
                "output_schema",
                "questions",
                "reasoning_effort",
                "resume",
            }
        ),
        login_args=["--login"],
    )


@mk.hookimpl
def meshkit_driver(launch: mk.Launch) -> mk.Driver:
    return DemoDriver(launch)


@mk.hookimpl
def meshkit_projector() -> mk.Projector:
    return project


@mk.hookimpl
def meshkit_working_roots(launch: mk.Launch) -> mk.Launch:
    """The sandbox keeps `state` writable. The agent has no settings that need protecting."""
    stored = folder(launch.home)
    return launch.model_copy(
        update={"state": (*launch.state, stored), "conversation_folders": (stored,)}
    )


@mk.hookimpl
def meshkit_sign_in() -> mk.SignIn:
    return mk.SignIn("authenticated", detail="needs no account")


@mk.hookimpl
def meshkit_offline() -> mk.Offline:
    """The agent obeys the scripted model's directives by itself, so there is nothing to set up."""
    return mk.Offline()
