"""Claude Code, driven through its stream-json mode."""

import json
from collections.abc import Iterable
from pathlib import Path

import meshkit as mk

from . import _history, _hosts, _permissions, _program, _store
from ._driver import ClaudeDriver
from ._live import LiveProjector


@mk.hookimpl
def meshkit_provider() -> mk.Provider:
    return mk.Provider(
        label="Claude Code",
        command=["claude"],
        install_hint="npm install -g @anthropic-ai/claude-code",
        install_url="https://code.claude.com/docs/en/setup",
        env=_program.VARIABLES,
        features=frozenset(
            {
                "approvals",
                "fork",
                "gate",
                "instructions",
                "mcp_servers",
                "model",
                "output_schema",
                "reasoning_effort",
                "resume",
            }
        ),
        login_args=["auth", "login"],
    )


@mk.hookimpl
def meshkit_driver(launch: mk.Launch) -> mk.Driver:
    return ClaudeDriver(launch, _permissions.settings(launch))


@mk.hookimpl
def meshkit_projector() -> mk.Projector:
    return LiveProjector().project


@mk.hookimpl
def meshkit_history(
    launch: mk.Launch, conversation: str | Path, token: str, limit: int
) -> mk.HistoryPage:
    path = conversation if isinstance(conversation, Path) else _store.find(launch, conversation)
    return _history.read_page(path, token, limit)


@mk.hookimpl
def meshkit_conversations(launch: mk.Launch) -> Iterable[mk.StoredConversation]:
    return _store.conversations(launch)


@mk.hookimpl
def meshkit_working_roots(launch: mk.Launch) -> mk.Launch:
    return _permissions.with_state(launch)


@mk.hookimpl
def meshkit_hosts(launch: mk.Launch) -> Iterable[str | None]:
    return _hosts.hosts(launch)


@mk.hookimpl
def meshkit_sign_in(launch: mk.Launch) -> mk.SignIn:
    try:
        status = json.loads(mk.probe(launch, "auth", "status").stdout)
    except ValueError:
        status = None
    return _program.sign_in(status)


@mk.hookimpl
def meshkit_offline(home: Path, model_url: str) -> mk.Offline:
    return _program.offline(home, model_url)
