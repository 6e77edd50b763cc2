"""Editing, approving and removing definitions. An agent always shows its approved one."""

import re

from meshkit.wire import DEFINITION_NAME, AgentDefinition, Content, NewRevision, Profile, Revision
from meshkit_host._base.errors import Invalid, StateConflict
from meshkit_host._base.permissions import known
from meshkit_host._rules.agents import revisions
from meshkit_host._rules.agents.agents import get_agent, list_agents, put_agent
from meshkit_host._rules.agents.options import settings_of
from meshkit_host._store.database import Transaction


def revise(tx: Transaction, kind: str, name: str, new: NewRevision) -> Revision:
    """Add a revision of a definition, unless it is approved content that is current already."""
    if (content := new.content).kind != kind:
        raise Invalid("the content's kind must be the one in the path")
    if isinstance(content, AgentDefinition):
        get_agent(tx, name)
        known(content.ceiling or ())
        revisions.require_named(tx, content)
        content = revisions.definition_of(_defined(tx, name, content))
    else:
        require_name(name)
    if new.based_on is not None:
        revisions.require_current(new.based_on, revisions.current_number(tx, kind, name))
    if new.approve:
        revisions.make_current(tx, kind, name, content)
        _apply(tx, name, content)
        return revisions.get_revision(tx, kind, name)
    proposed = revisions.get_revision(tx, kind, name, revisions.propose(tx, kind, name, content))
    revisions.account(tx, "propose", proposed)
    return proposed


def approve(tx: Transaction, kind: str, name: str, number: int) -> Revision:
    approved = revisions.decide(tx, kind, name, number, approve=True)
    _apply(tx, name, approved.content)
    return approved


def remove(tx: Transaction, kind: str, name: str) -> None:
    """Remove a definition. Its revisions stay, since launches name them."""
    if kind == "agent":
        raise Invalid("an agent's definition goes with the agent; remove that instead")
    revisions.get_revision(tx, kind, name)
    revisions.make_current(tx, kind, name, None)
    for agent in list_agents(tx):
        if (kind, name) in revisions.named_by(revisions.definition_of(agent)):
            raise StateConflict(
                f"the agent {agent.name!r} uses this; take it out of that agent first"
            )


def require_name(name: str) -> None:
    if not re.fullmatch(DEFINITION_NAME, name):
        raise Invalid("a name has up to 64 small letters, digits, hyphens and underscores")


def _apply(tx: Transaction, name: str, content: Content | None) -> None:
    if isinstance(content, AgentDefinition):
        put_agent(tx, name, _defined(tx, name, content))


def _defined(tx: Transaction, name: str, definition: AgentDefinition) -> Profile:
    agent = get_agent(tx, name)
    settings = settings_of(agent).model_copy(update={"instructions": definition.soul})
    own = {
        field: getattr(definition, field) for field in ("shared_instructions", "skills", "ceiling")
    }
    return agent.model_copy(update={"adapter_settings": settings, **own})
