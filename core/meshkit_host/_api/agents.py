"""The routes of agents and their providers."""

from typing import Annotated

from anyio.to_thread import run_sync
from fastapi import Header, Response

from meshkit.wire import (
    AgentBody,
    AgentChange,
    AgentList,
    AuthStatus,
    InvitableAgent,
    InvitableAgentList,
    Ok,
    PresetList,
)
from meshkit_host._api.routing import ThisHost, needs, router
from meshkit_host._base.permissions import Permission
from meshkit_host._http.idempotency import Once
from meshkit_host._rules.agents import agents
from meshkit_host._rules.agents.secrets import masked
from meshkit_host._rules.teams.sessions import etag, require_version
from meshkit_host._store.database import Transaction

routes = router("/v1/mesh", "agents")
_READ = [needs(Permission.READ_AGENTS)]
_MANAGE = [needs(Permission.MANAGE_AGENTS)]


@routes.get("/agents", dependencies=_READ)
async def list_agents(host: ThisHost) -> AgentList:
    with host.database.read() as tx:
        return AgentList(agents=[masked(agent) for agent in agents.list_agents(tx)])


@routes.get("/invitable-agents", dependencies=_READ)
async def list_invitable_agents(host: ThisHost) -> InvitableAgentList:
    with host.database.read() as tx:
        enabled = [agent.model_dump() for agent in agents.list_agents(tx) if agent.enabled]
    return InvitableAgentList(agents=[InvitableAgent.model_validate(agent) for agent in enabled])


@routes.get("/agents/presets", dependencies=_READ)
async def list_presets(host: ThisHost) -> PresetList:
    return PresetList(presets=await run_sync(host.providers.presets))


@routes.post("/agents/refresh", dependencies=_MANAGE)
async def refresh_providers(host: ThisHost) -> Ok:
    await run_sync(host.providers.refresh)
    return Ok()


@routes.get("/agents/{name}", dependencies=_READ)
async def get_agent(host: ThisHost, name: str, response: Response) -> AgentBody:
    with host.database.read() as tx:
        return _tagged(tx, name, response)


@routes.post("/agents", status_code=201, dependencies=_MANAGE)
async def add_agent(host: ThisHost, once: Once, body: AgentBody) -> Ok:
    """Add an agent, unless one has that name."""

    def add() -> Ok:
        agents.add_agent(tx, body.agent)
        return Ok()

    with host.database.write() as tx:
        return once(tx, Ok, add)


@routes.patch("/agents/{name}", dependencies=_MANAGE)
async def change_agent(
    host: ThisHost,
    name: str,
    body: AgentChange,
    response: Response,
    if_match: Annotated[str | None, Header()] = None,
) -> AgentBody:
    """Change only what is given. A masked secret keeps its stored value."""
    with host.database.write() as tx:
        stored = agents.get_agent(tx, name)
        require_version(agents.version_of(tx, name), if_match)
        agents.change_agent(tx, stored, body)
        return _tagged(tx, name, response)


@routes.put("/agents/{name}", dependencies=_MANAGE)
async def put_agent(host: ThisHost, name: str, body: AgentBody) -> Ok:
    """Add or replace an agent. A masked secret keeps its stored value."""
    with host.database.write() as tx:
        agents.put_agent(tx, name, body.agent)
    return Ok()


@routes.delete("/agents/{name}", dependencies=_MANAGE)
async def delete_agent(host: ThisHost, name: str) -> Ok:
    with host.database.write() as tx:
        agents.delete_agent(tx, name)
    return Ok()


@routes.post("/agents/{name}/enable", dependencies=_MANAGE)
async def enable_agent(host: ThisHost, name: str) -> Ok:
    with host.database.write() as tx:
        agents.set_enabled(tx, name, enabled=True)
    return Ok()


@routes.post("/agents/{name}/disable", dependencies=_MANAGE)
async def disable_agent(host: ThisHost, name: str) -> Ok:
    """Disable an agent: its runtimes stop in every session, and no new one is launched."""
    with host.database.write() as tx:
        agents.set_enabled(tx, name, enabled=False)
    return Ok()


@routes.get("/agents/{name}/auth/status", dependencies=_READ)
async def get_auth_status(host: ThisHost, name: str) -> AuthStatus:
    with host.database.read() as tx:
        agent = agents.get_agent(tx, name)
    return await run_sync(host.providers.auth_status, agent)


def _tagged(tx: Transaction, name: str, response: Response) -> AgentBody:
    agent = agents.get_agent(tx, name)
    response.headers["etag"] = etag(agents.version_of(tx, name))
    return AgentBody(agent=masked(agent))
