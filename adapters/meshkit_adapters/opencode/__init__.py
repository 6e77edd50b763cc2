"""OpenCode, over ACP."""

from collections.abc import Iterable
from pathlib import Path

import meshkit as mk
from meshkit_adapters.acp import AcpDriver

from . import _history, _hosts, _setup, _store
from ._driver import OpenCodeDriver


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
def meshkit_projector(driver: AcpDriver) -> mk.Projector:
    return driver.projector.project


@mk.hookimpl
def meshkit_history(launch: mk.Launch, conversation: str | Path) -> mk.HistoryPage:
    if isinstance(conversation, Path):
        return _history.read(*_store.exported(conversation))
    return _history.read(conversation, _store.messages(launch, conversation))


@mk.hookimpl
def meshkit_conversations(launch: mk.Launch) -> Iterable[mk.StoredConversation]:
    return _store.conversations(launch)


@mk.hookimpl
def meshkit_working_roots(launch: mk.Launch) -> mk.Launch:
    return _setup.with_roots(launch)


@mk.hookimpl
def meshkit_hosts(launch: mk.Launch) -> Iterable[str | None]:
    return _hosts.hosts(launch)


@mk.hookimpl
def meshkit_sign_in(launch: mk.Launch) -> mk.SignIn:
    return _setup.sign_in(launch)


@mk.hookimpl
def meshkit_offline(home: Path, model_url: str) -> mk.Offline:
    return _setup.offline(home, model_url)
