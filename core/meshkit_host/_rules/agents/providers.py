"""The providers that this host has adapters for. Every method blocks, so call it in a thread."""

import importlib
from collections.abc import Sequence
from pathlib import Path

from meshkit import (
    Adapter,
    MeshkitError,
    Provider,
    ProviderStatus,
    load_adapter,
    provider_names,
    provider_status,
)
from meshkit.hosting import Program
from meshkit.wire import AuthStatus, Preset, Profile, now
from meshkit_host._rules.agents.options import program_options

EMBEDDED_ONLY = frozenset({"tools"})
"""Features that need the caller's own process, so that a host doesn't offer them."""


class Providers:
    def __init__(self, extra: Sequence[Adapter]) -> None:
        self._extra = {adapter.name: adapter for adapter in extra}

    def adapter(self, provider: str) -> Adapter:
        return self._extra.get(provider) or load_adapter(provider)

    def refresh(self) -> None:
        """Notice adapters that were installed since the host started."""
        importlib.invalidate_caches()

    def presets(self) -> list[Preset]:
        return [self._preset(name) for name in sorted({*provider_names(), *self._extra})]

    def auth_status(self, agent: Profile) -> AuthStatus:
        options = program_options(agent, str(Path.home()))
        status = provider_status(adapter := self.adapter(agent.provider), **options)
        return AuthStatus(
            agent_name=agent.name,
            provider=agent.provider,
            state=status.sign_in.state,
            method=status.sign_in.method,
            output=status.sign_in.detail if status.installed else "the program is not installed",
            checked_at=now(),
            problem=_problem(status, adapter.provider),
        )

    def _preset(self, name: str) -> Preset:
        provider, path, problem, installed = Provider(), None, None, False
        command: Sequence[str] = ()
        features: frozenset[str] = frozenset()
        try:
            program = Program.describe(self.adapter(name), cwd="/")
            provider, command, path = program.adapter.provider, program.launch.command, program.path
            features = program.adapter.features - EMBEDDED_ONLY
            installed = program.installed
        except MeshkitError as exc:
            problem = str(exc)
        return Preset(
            id=name,
            label=provider.label or name,
            provider=name,
            product_icon=name,
            command=command[0] if command else "",
            args=list(command[1:]),
            install_hint=provider.install_hint or "",
            install_url=provider.install_url or "about:blank",
            installed=installed,
            resolved_bin_path=path,
            capabilities=_capabilities(provider, features),
            problem=problem,
        )


def _problem(status: ProviderStatus, provider: Provider) -> str | None:
    if not status.installed:
        return f"`{status.command[0]}` isn't installed" if status.command else "it has no program"
    if status.path and provider.version_args is not None and status.version is None:
        return f"`{status.command[0]}` fails when it is asked for its version"
    return None


def _capabilities(provider: Provider, features: frozenset[str]) -> dict[str, bool | str]:
    return {
        **dict.fromkeys(sorted(features), True),
        "auth": "none" if provider.login_args is None else "pty",
        "events": "paged",
        "resume": "structured" if "resume" in features else "none",
        "approval": "provider-owned",
    }
