"""Codex, driven through `codex app-server`."""

from collections.abc import Iterable
from pathlib import Path

import meshkit as mk
from meshkit_adapters.codex import _history, _hosts, _offline, _rollouts, _settings
from meshkit_adapters.codex._driver import CodexDriver


@mk.hookimpl
def meshkit_provider() -> mk.Provider:
    return mk.Provider(
        label="Codex",
        install_hint="npm install -g @openai/codex",
        install_url="https://github.com/openai/codex",
        env=_settings.VARIABLES,
        features=frozenset(
            {
                "approvals",
                "fork",
                "instructions",
                "mcp_servers",
                "model",
                "output_schema",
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
        inherited = _history.meter_at_end(_settings.store_home(launch), launch.resume)
    return CodexDriver(launch, _settings.thread_options(launch), inherited)


@mk.hookimpl
def meshkit_projector(driver: CodexDriver) -> mk.Projector:
    return driver.live.project


@mk.hookimpl
def meshkit_history(
    launch: mk.Launch, conversation: str | Path, token: str, limit: int
) -> mk.HistoryPage:
    return _history.read_page(_settings.store_home(launch), conversation, token, limit)


@mk.hookimpl
def meshkit_conversations(launch: mk.Launch) -> Iterable[mk.StoredConversation]:
    return _rollouts.Store(_settings.store_home(launch)).conversations(launch.cwd)


@mk.hookimpl
def meshkit_working_roots(launch: mk.Launch) -> mk.Launch:
    return _settings.with_state(launch)


@mk.hookimpl
def meshkit_hosts(launch: mk.Launch) -> Iterable[str | None]:
    return _hosts.hosts(launch)


@mk.hookimpl
def meshkit_sign_in(launch: mk.Launch) -> mk.SignIn:
    return _settings.sign_in(launch)


@mk.hookimpl
def meshkit_offline(home: Path, model_url: str) -> mk.Offline:
    return _offline.set_up(home, model_url)
