"""Gemini CLI, over ACP."""

# ruff: noqa: F401 (a hook takes effect by being imported here)

from pathlib import Path

import meshkit as mk
from meshkit_adapters.acp import meshkit_projector

from .._resuming import require_folder
from . import _history, _store
from ._driver import GeminiDriver
from ._hosts import meshkit_hosts
from ._projector import GeminiProjector
from ._setup import VARIABLES, meshkit_offline, meshkit_sign_in, meshkit_working_roots
from ._store import meshkit_conversations


@mk.hookimpl
def meshkit_provider() -> mk.Provider:
    return mk.Provider(
        label="Gemini CLI",
        install_hint="npm install -g @google/gemini-cli",
        install_url="https://github.com/google-gemini/gemini-cli",
        env=VARIABLES,
        features=frozenset(
            {"approvals", "gate", "instructions", "mcp_servers", "mode", "model", "resume"}
        ),
        login_args=(),
    )


@mk.hookimpl
def meshkit_driver(launch: mk.Launch) -> mk.Driver:
    projector = GeminiProjector()
    if launch.resume and launch.scratch:  # With no scratch, no program will start.
        chat = _store.find(launch, launch.resume)
        require_folder(launch, _store.held_in(chat))
        # A replay leaves out the turns that Gemini took back, whose ids are taken all the same.
        _history.read(chat, projector)
    return GeminiDriver(launch, projector)


@mk.hookimpl
def meshkit_history(launch: mk.Launch, conversation: str | Path) -> mk.HistoryPage:
    path = conversation if isinstance(conversation, Path) else _store.find(launch, conversation)
    return _history.read(path, GeminiProjector())
