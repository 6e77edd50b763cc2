"""Qwen Code, over ACP."""

# ruff: noqa: F401 (a hook takes effect by being imported here)

from pathlib import Path

import meshkit as mk
from meshkit_adapters.acp import AcpVendor

from .._resuming import require_folder
from . import _history, _setup
from ._driver import QwenDriver
from ._history import meshkit_conversations
from ._setup import meshkit_offline

meshkit_hooks = AcpVendor(
    provider=mk.Provider(
        label="Qwen Code",
        install_hint="npm install -g @qwen-code/qwen-code",
        install_url="https://github.com/QwenLM/qwen-code",
        env=_setup.VARIABLES,
        features=frozenset(
            {
                "approvals",
                "gate",
                "instructions",
                "mcp_servers",
                "mode",
                "model",
                "questions",
                "reasoning_effort",
                "resume",
            }
        ),
        login_args=(),
    ),
    folder=_setup.folder,
    protected=[
        *("settings.json", "trustedFolders.json", ".env"),
        *("agents", "bin", "commands", "extensions", "hooks", "skills", "workflows"),
    ],
    instructions=["QWEN.md", "AGENTS.md"],
    skills=[".agents/skills"],
    prepare=_setup.prepare,
    hosts=_setup.hosts,
    base_urls=["OPENAI_BASE_URL"],
    keys=_setup.KEYS,
    subscription="oauth_creds.json",
    key_files=["settings.json", ".env"],
)


@mk.hookimpl
def meshkit_driver(launch: mk.Launch) -> mk.Driver:
    if launch.resume and launch.scratch:  # With no scratch, no program will start.
        require_folder(launch, _history.held_in(launch, launch.resume))
    return QwenDriver(launch, _setup.system_settings(launch))


@mk.hookimpl
def meshkit_history(launch: mk.Launch, conversation: str | Path) -> mk.HistoryPage:
    path = conversation if isinstance(conversation, Path) else _history.find(launch, conversation)
    return _history.read(path)
