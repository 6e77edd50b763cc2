"""Keeping agents. What these return holds their secrets, so a reply must be `masked`."""

from meshkit.wire import Profile, now
from meshkit_host._base.errors import Conflict, Invalid, NotFound
from meshkit_host._base.permissions import known
from meshkit_host._rules.agents.checks import check_settings
from meshkit_host._rules.agents.revisions import make_current, note_agent
from meshkit_host._rules.agents.secrets import unmasked
from meshkit_host._rules.audit.log import HOST_SCOPE, record
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.agents import agents


def list_agents(tx: Transaction) -> list[Profile]:
    rows = tx.all(agents.select().order_by(agents.c.name))
    return [Profile.model_validate(row.profile) for row in rows]


def get_agent(tx: Transaction, name: str) -> Profile:
    if (agent := _find(tx, name)) is None:
        raise NotFound(f"no agent is named {name!r}; add it first", code="MESH_AGENT_NOT_FOUND")
    return agent


def get_enabled_agent(tx: Transaction, name: str) -> Profile:
    if not (agent := get_agent(tx, name)).enabled:
        raise Conflict(f"the agent {name!r} is disabled; enable it first")
    return agent


def ceiling_of(tx: Transaction, name: str) -> list[str] | None:
    """None if it has none. An agent that is gone may do nothing."""
    return agent.ceiling if (agent := _find(tx, name)) else []


def put_agent(tx: Transaction, name: str, agent: Profile) -> None:
    if agent.name != name:
        raise Invalid("the agent's name must be the one in the path")
    if name == "presets":
        raise Invalid("the name 'presets' is that of a route; choose another")
    known(agent.ceiling or ())
    check_settings(agent, stored := _find(tx, name))
    note_agent(tx, agent)
    values = {"profile": unmasked(agent, stored).model_dump(mode="json"), "updated_at": now()}
    statement = agents.update().filter_by(name=name) if stored else agents.insert()
    tx.execute(statement.values(name=name, **values))
    changed = [
        field
        for field, value in unmasked(agent, stored)
        if stored and value != getattr(stored, field)
    ]
    facts = {"provider": agent.provider, "enabled": agent.enabled, "changed": changed}
    record(tx, HOST_SCOPE, "agent.change" if stored else "agent.add", name, details=facts)


def set_enabled(tx: Transaction, name: str, *, enabled: bool) -> None:
    put_agent(tx, name, get_agent(tx, name).model_copy(update={"enabled": enabled}))


def delete_agent(tx: Transaction, name: str) -> None:
    """Its members may no longer work. Its other runtimes go on as they were launched."""
    get_agent(tx, name)
    tx.execute(agents.delete().filter_by(name=name))
    make_current(tx, "agent", name, None)
    record(tx, HOST_SCOPE, "agent.remove", name)


def _find(tx: Transaction, name: str) -> Profile | None:
    row = tx.first(agents.select().filter_by(name=name))
    return None if row is None else Profile.model_validate(row.profile)
