"""`client.agents`: what a host can launch."""

from collections.abc import Mapping, Sequence
from typing import Any

from meshkit import wire
from meshkit.client._http import build, segment
from meshkit.client._subject import Mode, Subject, call
from meshkit.wire import AgentUsage, Ok


def _path(name: str, rest: str = "") -> str:
    return f"/mesh/agents/{segment(name)}{rest}"


class Agents(Subject[Mode]):
    """`client.agents`: the agents that the host can launch, and their providers."""

    @call
    async def put(
        self,
        name: str,
        *,
        provider: str,
        command: str | None = None,
        args: Sequence[str] | None = None,
        env: Mapping[str, str | None] | None = None,
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        """Add an agent, or replace the one with this name. `settings` are `AdapterSettings`."""
        fields = {"command": command, "args": args, "env": env, "adapter_settings": settings}
        agent = build(wire.Profile, name=name, provider=provider, **fields)
        await Agents(self._http, None).save(agent)

    @call
    async def save(self, agent: wire.Profile) -> None:
        """Store a whole record, such as a changed copy of what `get` gave."""
        await self._http.request("PUT", _path(agent.name), Ok, body=wire.AgentBody(agent=agent))

    @call
    async def add(self, agent: wire.Profile) -> None:
        """Store a new agent. If one has that name, this raises `Conflict`."""
        body = wire.AgentBody(agent=agent)
        await self._http.request("POST", "/mesh/agents", Ok, body=body, keyed=True)

    @call
    async def update(self, name: str, change: wire.AgentChange) -> wire.Profile:
        """Change only what `change` gives, so that nobody else's change is undone."""
        path = _path(name)
        reply = await self._http.request(
            "PATCH", path, wire.AgentBody, body=change, repeatable=True
        )
        return reply.agent

    @call
    async def get(self, name: str) -> wire.Profile:
        """Return the agent with this name, with its secrets masked."""
        return (await self._http.request("GET", _path(name), wire.AgentBody)).agent

    @call
    async def list(self) -> Sequence[wire.Profile]:
        """Return every agent by name, with its secrets masked."""
        return (await self._http.request("GET", "/mesh/agents", wire.AgentList)).agents

    @call
    async def remove(self, name: str) -> None:
        """Remove an agent. Its members are stopped."""
        await self._http.request("DELETE", _path(name), Ok)

    @call
    async def enable(self, name: str) -> None:
        """Let a disabled agent be launched again."""
        await self._http.request("POST", _path(name, "/enable"), Ok, repeatable=True)

    @call
    async def disable(self, name: str) -> None:
        """Stop the agent's runtimes in every session, and refuse to launch it."""
        await self._http.request("POST", _path(name, "/disable"), Ok, repeatable=True)

    @call
    async def presets(self) -> Sequence[wire.Preset]:
        """Return the providers that the host has adapters for, and whether each is installed."""
        return (await self._http.request("GET", "/mesh/agents/presets", wire.PresetList)).presets

    @call
    async def auth_status(self, name: str) -> wire.AuthStatus:
        """Ask the agent's program whether it is signed in."""
        return await self._http.request("GET", _path(name, "/auth/status"), wire.AuthStatus)

    @call
    async def usage(self, name: str) -> AgentUsage:
        """Return what the agent has used."""
        return await self._http.request("GET", _path(name, "/usage"), AgentUsage)
