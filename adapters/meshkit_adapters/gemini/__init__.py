"""Gemini CLI, over ACP."""

# ruff: noqa: F401 (a hook takes effect by being imported here)

from pathlib import Path

import meshkit as mk
from meshkit_adapters.acp import AcpVendor

from .._resuming import require_folder
from . import _history, _setup, _store
from ._driver import GeminiDriver
from ._projector import GeminiProjector
from ._setup import meshkit_offline
from ._store import meshkit_conversations

meshkit_hooks = AcpVendor(
    provider=mk.Provider(
        label="Gemini CLI",
        install_hint="npm install -g @google/gemini-cli",
        install_url="https://github.com/google-gemini/gemini-cli",
        env=_setup.VARIABLES,
        features=frozenset(
            {"approvals", "gate", "instructions", "mcp_servers", "mode", "model", "resume"}
        ),
        login_args=(),
    ),
    folder=_store.folder,
    protected=[
        *("settings.json", "trustedFolders.json", "trusted_hooks.json", ".env"),
        *("agents", "commands", "extensions", "hooks", "policies", "skills", "tmp/bin"),
    ],
    conversations=["tmp", "history"],
    instructions=["GEMINI.md"],
    prepare=_setup.prepare,
    hosts=_setup.hosts,
    base_urls=["GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL", "CODE_ASSIST_ENDPOINT"],
    keys=["GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_APPLICATION_CREDENTIALS"],
    subscription="oauth_creds.json",
    key_files=["settings.json", ".env", "../.env"],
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
