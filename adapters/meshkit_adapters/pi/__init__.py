"""Pi, through `pi --mode rpc`."""

import dataclasses
from collections.abc import Iterable
from pathlib import Path

import meshkit as mk
from meshkit_adapters.pi import _history, _hosts, _setup, _store
from meshkit_adapters.pi._driver import PiDriver
from meshkit_adapters.pi._projector import LiveProjector


@mk.hookimpl
def meshkit_provider() -> mk.Provider:
    return mk.Provider(
        label="Pi",
        install_hint="npm install -g @earendil-works/pi-coding-agent",
        install_url="https://pi.dev",
        env=_setup.VARIABLES,
        features=frozenset(
            {
                "approvals",
                "fork",
                "gate",
                "instructions",
                "mcp_servers",
                "model",
                "reasoning_effort",
                "resume",
            }
        ),
        # `pi auth login` needs a vendor's name, so this opens Pi, whose /login offers the choice.
        login_args=("--no-session",),
    )


@mk.hookimpl
def meshkit_driver(launch: mk.Launch) -> mk.Driver:
    stored = _store.find(launch, launch.resume) if launch.resume else None
    if stored:
        stored = dataclasses.replace(stored, path=_store.as_pi_sees(launch, stored.path))
    return PiDriver(launch, _store.as_pi_sees(launch, _store.folder(launch)), stored)


@mk.hookimpl
def meshkit_projector(driver: PiDriver) -> mk.Projector:
    return LiveProjector(driver.transcript).project


@mk.hookimpl
def meshkit_history(
    launch: mk.Launch, conversation: str | Path, token: str, limit: int
) -> mk.HistoryPage:
    return _history.read_page(_store.locate(launch, conversation), token, limit)


@mk.hookimpl
def meshkit_conversations(launch: mk.Launch) -> Iterable[mk.StoredConversation]:
    return _store.conversations(launch)


@mk.hookimpl
def meshkit_working_roots(launch: mk.Launch) -> mk.Launch:
    return _setup.with_state(launch)


@mk.hookimpl
def meshkit_hosts(launch: mk.Launch) -> Iterable[str | None]:
    return _hosts.hosts(launch)


@mk.hookimpl
def meshkit_sign_in(launch: mk.Launch) -> mk.SignIn:
    return _setup.sign_in(launch)


@mk.hookimpl
def meshkit_offline(home: Path, model_url: str) -> mk.Offline:
    return _setup.offline(home, model_url)
