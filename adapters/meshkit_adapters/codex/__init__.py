"""Codex, driven through `codex app-server`."""

# ruff: noqa: F401 (a hook takes effect by being imported here)

import meshkit as mk

from . import _history, _home, _options
from ._driver import CodexDriver
from ._history import meshkit_conversations, meshkit_history
from ._home import meshkit_working_roots
from ._hosts import meshkit_hosts
from ._offline import meshkit_offline
from ._sign_in import meshkit_sign_in, signed_out


@mk.hookimpl
def meshkit_provider() -> mk.Provider:
    return mk.Provider(
        label="Codex",
        install_hint="npm install -g @openai/codex",
        install_url="https://github.com/openai/codex",
        env=_home.VARIABLES,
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
        login_args=("login",),
    )


@mk.hookimpl
def meshkit_driver(launch: mk.Launch) -> mk.Driver:
    inherited = None
    if launch.fork and launch.resume:
        # A fork's running total starts at its parent's, and Codex doesn't say what that is.
        inherited = _history.meter_at_end(_home.store_home(launch), launch.resume)
    flags, options = _options.flags(launch), _options.thread_options(launch)
    return CodexDriver(launch, flags, options, inherited, signed_out(launch))


@mk.hookimpl
def meshkit_projector(driver: CodexDriver) -> mk.Projector:
    return driver.live.project
