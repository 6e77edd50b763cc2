"""OpenCode, over ACP."""

# ruff: noqa: F401 (a hook takes effect by being imported here)

import contextlib
from pathlib import Path

import meshkit as mk
from meshkit_adapters.acp import AcpVendor

from .._resuming import require_folder
from . import _history, _private, _setup, _store
from ._driver import OpenCodeDriver
from ._hosts import hosts
from ._setup import meshkit_offline, meshkit_sign_in
from ._store import meshkit_conversations

meshkit_hooks = AcpVendor(
    provider=mk.Provider(
        label="OpenCode",
        install_hint="npm install -g opencode-ai",
        install_url="https://opencode.ai/docs",
        env=("OPENCODE_*", *_setup.KEYS),
        features=frozenset(
            {
                "approvals",
                "gate",
                "instructions",
                "mcp_servers",
                "mode",
                "model",
                "reasoning_effort",
                "resume",
            }
        ),
        login_args=("auth", "login"),
    ),
    folder=lambda launch: _setup.folder(launch, "STATE"),
    instructions=["AGENTS.md", "CLAUDE.md"],
    skills=[".opencode", ".agents/skills", ".claude/CLAUDE.md", ".claude/skills"],
    prepare=_setup.prepare,
    hosts=hosts,
)


@mk.hookimpl
def meshkit_driver(launch: mk.Launch) -> mk.Driver:
    if launch.scratch is None:  # No program will start.
        return OpenCodeDriver(launch, None)
    stored_in = None
    if launch.resume:
        with contextlib.suppress(mk.ConversationNotFound, mk.HistoryError):  # OpenCode will say.
            stored_in, held_in = _store.locate(launch, launch.resume)
        if stored_in and not held_in.is_dir():
            require_folder(launch, held_in)
    private = _private.database(launch, stored_in) if launch.private_conversations else None
    return OpenCodeDriver(launch, private)


@mk.hookimpl
def meshkit_history(launch: mk.Launch, conversation: str | Path) -> mk.HistoryPage:
    if isinstance(conversation, Path):
        return _history.read(*_store.exported(conversation))
    return _history.read(conversation, _store.messages(launch, conversation))
