"""What a route can need, and who has it."""

from dataclasses import dataclass
from enum import StrEnum

from meshkit._wire.sessions import Transport
from meshkit_host._errors import Forbidden


class Permission(StrEnum):
    READ_HOST = "host.read"
    READ_AGENTS = "agents.read"
    MANAGE_AGENTS = "agents.manage"
    SIGN_IN = "agents.sign-in"
    READ_PROJECTS = "projects.read"
    MANAGE_PROJECTS = "projects.manage"
    MANAGE_MEMBERS = "members.manage"
    LIST_SESSIONS = "sessions.list"
    CREATE_SESSION = "sessions.create"
    READ_SESSION = "session.read"
    MANAGE_SESSION = "session.manage"
    POST_MESSAGE = "session.post"
    CHANGE_PLAN = "plan.change"
    LAUNCH = "runtime.launch"
    OBSERVE = "runtime.observe"
    CONTROL = "runtime.control"
    APPROVE = "runtime.approve"


@dataclass(frozen=True)
class Caller:
    id: str
    permissions: frozenset[Permission]
    transport: Transport
    """It follows from the route and the credential, never from what the request says."""
    instance_id: str | None = None
    """Which configured instance of a client this is. It goes into the origin of its sessions."""


OPERATOR = Caller("operator", frozenset(Permission), "http")


def authorize(caller: Caller, permission: Permission) -> None:
    if permission not in caller.permissions:
        raise Forbidden(f"this needs the permission {permission}; ask the operator")
