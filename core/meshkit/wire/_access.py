"""Who may do what: roles, narrowing, limited tokens, delegation and conversation grants."""

from typing import Annotated, Literal

from pydantic import Field

from meshkit.wire._agents import AgentName
from meshkit.wire._base import Label, Maybe, Model, PermissionNames, SessionId
from meshkit.wire._members import MemberRole

Lifetime = Annotated[float, Field(gt=0, le=3650 * 86400)]
RequestState = Literal["pending", "approved", "denied"]
Reason = Annotated[str, Field(max_length=1000)]


class Role(Model):
    name: MemberRole
    permissions: list[str]


class RoleList(Model):
    roles: list[Role]


class Narrowing(Model):
    """What is taken away from a role. It replaces the list before."""

    without: PermissionNames


class MemberAccess(Model):
    """What a member may do, and each thing that decides it."""

    project_member_id: str
    session_id: Maybe[str] = None
    role: MemberRole
    without_in_project: list[str]
    without_in_session: list[str]
    ceiling: list[str] | None
    permissions: list[str]


class Identity(Model):
    """The caller. With a `projectId`, it reaches nothing outside that."""

    id: str
    role: Maybe[str] = None
    project_id: Maybe[str] = None
    session_id: Maybe[str] = None
    permissions: list[str]


class NewToken(Model):
    name: Annotated[Label, Field(min_length=1)]
    """Whose it is."""
    role: MemberRole = "viewer"
    session_id: Maybe[SessionId] = None
    """Keeps it to one of the project's sessions."""
    without: PermissionNames = Field(default_factory=list)
    conversations: bool = False
    """Whether it may read every conversation that it reaches. No role includes that."""
    expires_in: Maybe[Lifetime] = None
    """Seconds."""


class Token(Model):
    id: str
    name: str
    project_id: str
    session_id: Maybe[str] = None
    role: MemberRole
    permissions: list[str]
    created_at: str
    expires_at: str | None


class IssuedToken(Model):
    token: Token
    secret: str = Field(repr=False)
    """The bearer token. It is never shown again."""


class TokenList(Model):
    tokens: list[Token]


class NewConversationGrant(Model):
    reader_id: Label
    """A member of the session's project, or one of its tokens."""
    project_member_id: Label
    """Whose conversations in this session it may read."""


class ConversationGrant(Model):
    id: str
    session_id: str
    reader_id: str
    project_member_id: str
    granted_by: str
    created_at: str


class ConversationGrantList(Model):
    grants: list[ConversationGrant]


class Bounds(Model):
    """What a coordinator may do in one session without asking."""

    agents: Annotated[list[AgentName], Field(max_length=100)] = Field(default_factory=list)
    """Those that it may register."""
    max_role: MemberRole = "contributor"
    max_registrations: Annotated[int, Field(ge=0, le=100)] = 1
    assignees: Literal["all"] | Annotated[list[Label], Field(max_length=100)] = Field(
        default_factory=list
    )
    """The members that it may assign work to. Those that it registers are added."""
    expires_in: Maybe[Lifetime] = None
    """Seconds."""


class Delegation(Model):
    id: str
    session_id: str
    holder_id: str
    agents: list[str]
    max_role: MemberRole
    registrations_left: int
    assignees: Literal["all"] | list[str]
    granted_by: str
    created_at: str
    expires_at: str | None


class DelegationList(Model):
    delegations: list[Delegation]


class NewRegistration(Model):
    agent_name: AgentName
    role: MemberRole = "contributor"


class AccessRequest(Model):
    """What somebody wanted beyond its delegation. Approving it does it."""

    id: str
    project_id: str
    session_id: str
    requester_id: str
    kind: Literal["register", "assign"]
    wanted: dict[str, str]
    summary: str
    """One sentence, with names for ids."""
    why_asked: str
    """Which bound it passes."""
    state: RequestState
    created_at: str
    answered_by: Maybe[str] = None
    answered_at: Maybe[str] = None
    reason: Maybe[str] = None


class AccessRequestList(Model):
    requests: list[AccessRequest]


class RequestAnswer(Model):
    allow: bool
    reason: Maybe[Reason] = None


class RegistrationResult(Model):
    """It has the new member's id, or else the request that now waits for the operator."""

    status: Literal["registered", "pending"]
    project_member_id: Maybe[str] = None
    request: Maybe[AccessRequest] = None


class AdoptedRuntime(Model):
    id: str
    agent_name: str
    provider: str
    working_path: str
    running: bool


class AdoptionReview(Model):
    """All that would become the project's, and who could then read it."""

    session_id: str
    title: str
    cwd: Maybe[str] = None
    project_id: str
    project_title: str
    message_count: int
    runtimes: list[AdoptedRuntime]
    readers: list[str]
    """The names of the project's tokens that would reach it."""
    digest: str


class Adoption(Model):
    project_id: Label
    reviewed: Label
    """The review's `digest`."""
