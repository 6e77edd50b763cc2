"""What a route can need, and who has it."""

from collections.abc import Iterable, Set
from dataclasses import dataclass
from enum import StrEnum

from meshkit.wire import Transport
from meshkit_host._base.errors import Forbidden, Invalid


class Permission(StrEnum):
    READ_HOST = "host.read"
    CLEAN_UP = "host.clean-up"
    READ_AGENTS = "agents.read"
    MANAGE_AGENTS = "agents.manage"
    SIGN_IN = "agents.sign-in"
    READ_PROJECTS = "projects.read"
    MANAGE_PROJECTS = "projects.manage"
    MANAGE_MEMBERS = "members.manage"
    MANAGE_BUDGETS = "budgets.manage"
    LIST_SESSIONS = "sessions.list"
    CREATE_SESSION = "sessions.create"
    READ_SESSION = "session.read"
    MANAGE_SESSION = "session.manage"
    POST_MESSAGE = "session.post"
    CHANGE_PLAN = "plan.change"
    SEND_DIRECT = "session.send-direct"
    READ_MEMORY = "memory.read"
    WRITE_MEMORY = "memory.write"
    LAUNCH = "runtime.launch"
    OBSERVE = "runtime.observe"
    CONTROL = "runtime.control"
    APPROVE = "runtime.approve"
    DELETE_SESSION = "session.delete"
    WRITE_FILES = "files.write"
    """For a member: its provider's own tools that may change something, commands among them."""
    MERGE = "checkout.merge"
    """Bringing a member's work into the branch of the session's folder."""
    TAKE_OVER = "conversation.take-over"
    """Reading a conversation in the operator's own store, and giving it to a member."""
    READ_DIFF = "diff.read"
    UNDO = "diff.undo"
    REVIEW = "work.review"
    ASSIGN = "work.assign"
    DECIDE = "work.decide"
    APPROVE_WORK = "work.approve"
    """Checkpoints, and changes to an approved plan."""
    REGISTER = "members.register"
    SHARE_CONVERSATION = "conversation.share"
    MANAGE_ACCESS = "access.manage"
    READ_AUDIT = "audit.read"
    RECONCILE = "audit.reconcile"


@dataclass(frozen=True)
class Place:
    """One project, or one of its sessions."""

    project_id: str
    session_id: str | None = None


@dataclass(frozen=True)
class Caller:
    id: str
    permissions: frozenset[Permission]
    transport: Transport
    """It follows from the route and the credential, never from what the request says."""
    instance_id: str | None = None
    """Which configured instance of a client this is. It goes into the origin of its sessions."""
    place: Place | None = None
    """All that it reaches. None is the whole host."""
    role: str | None = None


OPERATOR = Caller("operator", frozenset(Permission), "http")


def columns_of(place: Place | None) -> dict[str, str]:
    """Return the values that the rows within a place have. The whole host has none."""
    return {name: value for name, value in vars(place).items() if value} if place else {}


def as_assigner(caller: Caller) -> str | None:
    """Return what is kept with a caller's request, so that a task can be recorded from it."""
    return caller.id if Permission.ASSIGN in caller.permissions else None


def authorize(caller: Caller, permission: Permission) -> None:
    if permission not in caller.permissions:
        raise Forbidden(f"this needs the permission {permission}; ask the operator")


def require_held(caller: Caller, granted: Set[Permission]) -> None:
    if beyond := granted - caller.permissions:
        raise Forbidden(f"you can't grant {min(beyond)}, since you don't hold it; ask the operator")


def known(names: Iterable[str]) -> list[str]:
    """Return permissions' names in order, each once. A mistyped one is refused."""
    if unknown := (given := set(names)) - set(Permission):
        raise Invalid(f"there is no permission {min(unknown)!r}; see `meshkit access roles`")
    return sorted(given)
