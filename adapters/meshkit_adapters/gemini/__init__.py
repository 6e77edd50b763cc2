"""Gemini CLI, over ACP."""

from collections.abc import Iterable
from pathlib import Path

import meshkit as mk
from meshkit_adapters.acp import AcpDriver

from . import _history, _hosts, _policy, _setup, _store
from ._driver import GeminiDriver, GeminiProjector


@mk.hookimpl
def meshkit_provider() -> mk.Provider:
    return mk.Provider(
        label="Gemini CLI",
        install_hint="npm install -g @google/gemini-cli",
        install_url="https://github.com/google-gemini/gemini-cli",
        env=("GEMINI_*", "GOOGLE_*"),
        features=frozenset({"approvals", "instructions", "mcp_servers", "model", "resume"}),
        login_args=(),
    )


@mk.hookimpl
def meshkit_driver(launch: mk.Launch) -> mk.Driver:
    projector = GeminiProjector()
    if launch.scratch is None:  # No program will start.
        return GeminiDriver(launch, projector, {})
    if launch.resume:
        # A replay leaves out the turns that Gemini took back, whose ids are taken all the same.
        _history.read(_store.find(launch, launch.resume), projector)
    return GeminiDriver(launch, projector, _policy.asking_first(_store.folder(launch) / "policies"))


@mk.hookimpl
def meshkit_projector(driver: AcpDriver) -> mk.Projector:
    return driver.projector.project


@mk.hookimpl
def meshkit_history(launch: mk.Launch, conversation: str | Path) -> mk.HistoryPage:
    path = conversation if isinstance(conversation, Path) else _store.find(launch, conversation)
    return _history.read(path, GeminiProjector())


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
