"""Bringing an agent into a session under a delegation, which chooses no folder and no settings."""

from typing import Any

from meshkit.wire import NewMember, NewRegistration, RegistrationResult
from meshkit_host._base.permissions import Caller
from meshkit_host._rules.access.delegation import bound_passed, delegation_of, spend
from meshkit_host._rules.access.requests import ask
from meshkit_host._rules.agents.agents import get_enabled_agent
from meshkit_host._rules.audit.log import record
from meshkit_host._rules.teams.bindings import bind, get_working, project_of
from meshkit_host._rules.teams.members import create_member, update_member
from meshkit_host._rules.teams.projects import get_project
from meshkit_host._rules.teams.sessions import get_session
from meshkit_host._store.database import Transaction


def register(
    tx: Transaction, caller: Caller, session_id: str, new: NewRegistration
) -> RegistrationResult:
    """Do it if the caller may, and else ask the operator."""
    get_project(tx, project_of(tx, session_id), lock=True)
    get_session(tx, session_id, lock=True)
    get_enabled_agent(tx, new.agent_name)
    held = delegation_of(tx, session_id, caller.id)
    if why := bound_passed(caller, held, new):
        wish = f"register {new.agent_name} as a {new.role}"
        request = ask(tx, caller, session_id, "register", new.model_dump(), wish=wish, why=why)
        return RegistrationResult(status="pending", request=request)
    member_id = enrol(tx, session_id, new, f"delegation {held.id}" if held else None)
    if held:
        spend(tx, held, member_id)
    return RegistrationResult(status="registered", project_member_id=member_id)


def enrol(tx: Transaction, session_id: str, new: NewRegistration, authority: str | None) -> str:
    """Create a member and add it to the session.

    It is always a new one: one that exists may have been removed, or have another role.
    """
    project_id = project_of(tx, session_id)
    get_enabled_agent(tx, new.agent_name)
    member = create_member(tx, project_id, NewMember(type="mesh-agent", name=new.agent_name))
    update_member(tx, project_id, member.id, {"role": new.role})
    bind(tx, session_id, member.id)
    get_working(tx, session_id, member.id)
    about: dict[str, Any] = {"authorization": authority, "member_id": member.id}
    record(tx, session_id, "member.register", member.id, details=new.model_dump(), **about)
    return member.id
