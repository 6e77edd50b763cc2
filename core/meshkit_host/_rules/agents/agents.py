"""Keeping agents. What these return holds their secrets, so a reply must be `masked`."""

from pydantic import ValidationError

from meshkit.wire import AgentChange, Profile, describe_issue, now
from meshkit_host._base.clock import later_than
from meshkit_host._base.errors import Invalid, RecordNotFound, StateConflict
from meshkit_host._base.permissions import known
from meshkit_host._rules.agents.checks import check_settings
from meshkit_host._rules.agents.options import settings_of
from meshkit_host._rules.agents.revisions import make_current, note_agent
from meshkit_host._rules.agents.secrets import split_off_secrets, unmasked, with_secrets
from meshkit_host._rules.audit.log import HOST_SCOPE, record
from meshkit_host._store.database import Transaction
from meshkit_host._store.prepared import prepared
from meshkit_host._store.schema import given
from meshkit_host._store.tables.agents import agents

_AGENT = prepared(agents.select().filter_by(**given("name")))


def list_agents(tx: Transaction) -> list[Profile]:
    rows = tx.rows(agents.select().order_by(agents.c.name))
    return [with_secrets(tx.cipher, row.profile, row.secrets) for row in rows]


def get_agent(tx: Transaction, name: str) -> Profile:
    if (agent := _find(tx, name)) is None:
        raise RecordNotFound(
            f"no agent is named {name!r}; add it first", code="MESH_AGENT_NOT_FOUND"
        )
    return agent


def get_enabled_agent(tx: Transaction, name: str) -> Profile:
    if not (agent := get_agent(tx, name)).enabled:
        raise StateConflict(f"the agent {name!r} is disabled; enable it first")
    return agent


def ceiling_of(tx: Transaction, name: str) -> list[str] | None:
    """Return an agent's ceiling, or None if it has none. A removed one may do nothing."""
    row = tx.find(_AGENT, name=name)
    return row.profile.get("ceiling") if row else []


def version_of(tx: Transaction, name: str) -> str:
    """Return when an agent last changed. Each change has a later time than the one before."""
    return tx.one(agents.select().filter_by(name=name)).updated_at


def add_agent(tx: Transaction, agent: Profile) -> None:
    if _find(tx, agent.name):
        raise StateConflict(
            f"there is an agent named {agent.name} already", details={"field": "name"}
        )
    put_agent(tx, agent.name, agent)


def change_agent(tx: Transaction, stored: Profile, change: AgentChange) -> None:
    given = change.model_dump(exclude_unset=True)
    if settings := given.pop("adapterSettings", None):
        merged = settings_of(stored).model_dump() | settings
        given["adapterSettings"] = {k: v for k, v in merged.items() if v is not None}
    try:
        agent = Profile.model_validate(stored.model_dump() | given)
    except ValidationError as exc:
        issues = [f"body.{describe_issue(exc.errors()[0])}"]
        raise Invalid("the request is not valid", details={"issues": issues}) from None
    put_agent(tx, stored.name, agent)


def put_agent(tx: Transaction, name: str, agent: Profile) -> None:
    if agent.name != name:
        raise Invalid("the agent's name must be the one in the path")
    if name == "presets":
        raise Invalid(
            "the name 'presets' is that of a route; choose another", details={"field": "name"}
        )
    known(agent.ceiling or ())
    check_settings(agent, stored := _find(tx, name))
    note_agent(tx, agent)
    agent = unmasked(agent, stored)
    profile, secrets = split_off_secrets(tx.cipher, agent.model_dump(mode="json"))
    statement = agents.update().filter_by(name=name) if stored else agents.insert()
    at = later_than(version_of(tx, name)) if stored else now()
    tx.execute(statement.values(name=name, profile=profile, secrets=secrets, updated_at=at))
    changed = [field for field, value in agent if stored and value != getattr(stored, field)]
    facts = {"provider": agent.provider, "enabled": agent.enabled, "changed": changed}
    record(tx, HOST_SCOPE, "agent.change" if stored else "agent.add", name, details=facts)


def set_enabled(tx: Transaction, name: str, *, enabled: bool) -> None:
    put_agent(tx, name, get_agent(tx, name).model_copy(update={"enabled": enabled}))


def delete_agent(tx: Transaction, name: str) -> None:
    """Remove an agent. Its members may no longer work, and its other runtimes go on."""
    get_agent(tx, name)
    tx.execute(agents.delete().filter_by(name=name))
    make_current(tx, "agent", name, None)
    record(tx, HOST_SCOPE, "agent.remove", name)


def _find(tx: Transaction, name: str) -> Profile | None:
    row = tx.find(agents.select().filter_by(name=name))
    return None if row is None else with_secrets(tx.cipher, row.profile, row.secrets)
