"""OpenCode, over ACP."""

# ruff: noqa: F401 (a hook takes effect by being imported here)

from pathlib import Path

import meshkit as mk
from meshkit_adapters.acp import meshkit_projector

from . import _history, _setup, _store
from ._driver import OpenCodeDriver
from ._hosts import meshkit_hosts
from ._setup import meshkit_offline, meshkit_sign_in, meshkit_working_roots
from ._store import meshkit_conversations


@mk.hookimpl
def meshkit_provider() -> mk.Provider:
    return mk.Provider(
        label="OpenCode",
        install_hint="npm install -g opencode-ai",
        install_url="https://opencode.ai/docs",
        env=("OPENCODE_*", "XDG_*_HOME", *_setup.KEYS),
        features=frozenset({"approvals", "instructions", "mcp_servers", "model", "resume"}),
        login_args=("auth", "login"),
    )


@mk.hookimpl
def meshkit_driver(launch: mk.Launch) -> mk.Driver:
    return OpenCodeDriver(launch)


@mk.hookimpl
def meshkit_history(launch: mk.Launch, conversation: str | Path) -> mk.HistoryPage:
    if isinstance(conversation, Path):
        return _history.read(*_store.exported(conversation))
    return _history.read(conversation, _store.messages(launch, conversation))
