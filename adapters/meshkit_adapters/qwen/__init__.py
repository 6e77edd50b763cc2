"""Qwen Code, over ACP."""

from collections.abc import Iterable
from pathlib import Path

import meshkit as mk
from meshkit_adapters.acp import AcpDriver

from . import _history, _hosts, _setup
from ._driver import QwenDriver


@mk.hookimpl
def meshkit_provider() -> mk.Provider:
    return mk.Provider(
        label="Qwen Code",
        install_hint="npm install -g @qwen-code/qwen-code",
        install_url="https://github.com/QwenLM/qwen-code",
        env=("QWEN_*", "OPENAI_*", "DASHSCOPE_*", "BAILIAN_*"),
        features=frozenset({"approvals", "instructions", "mcp_servers", "model", "resume"}),
        login_args=(),
    )


@mk.hookimpl
def meshkit_driver(launch: mk.Launch) -> mk.Driver:
    return QwenDriver(launch, _setup.system_settings(launch))


@mk.hookimpl
def meshkit_projector(driver: AcpDriver) -> mk.Projector:
    return driver.projector.project


@mk.hookimpl
def meshkit_history(launch: mk.Launch, conversation: str | Path) -> mk.HistoryPage:
    path = conversation if isinstance(conversation, Path) else _history.find(launch, conversation)
    return _history.read(path)


@mk.hookimpl
def meshkit_conversations(launch: mk.Launch) -> Iterable[mk.StoredConversation]:
    return _history.conversations(launch)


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
