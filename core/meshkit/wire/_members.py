"""A project's members, and their bindings to its sessions."""

from typing import Literal

from meshkit.wire._base import AbsolutePath, Maybe, Model
from meshkit.wire._projects import (
    CustomPrompt,
    DisplayName,
    LaunchOverrides,
    MemberType,
    NewMember,
    TemplateId,
)
from meshkit.wire._sessions import CheckoutKind, NeedsFresh

MemberRole = Literal["viewer", "contributor", "reviewer", "coordinator", "owner"]
MemberLifecycle = Literal["enabled", "disabled"]
RuntimeHealth = Literal["starting", "running", "exited", "failed", "stopped"]


class ProjectMember(Model):
    """An agent's lasting identity in one project."""

    id: str
    project_id: str
    profile_id: str
    """Its template's id, or its agent's name if it has no template."""
    type: MemberType
    display_name: str
    custom_prompt: str | None
    launch_overrides: LaunchOverrides
    working_directory_override: str | None
    lifecycle: MemberLifecycle
    created_at: str
    updated_at: str


class SessionBinding(Model):
    """A member's part in one session."""

    session_id: str
    project_member_id: str
    last_delivered_seq: int
    """The newest message that was handed to its provider."""
    last_visible_seq: int
    """The newest message that a turn of its own has begun with, or read from its inbox."""
    current_native_runtime_session_id: str | None
    lifecycle: Literal["invited", "active", "suspended", "left"]
    last_health: RuntimeHealth | None
    created_at: str
    updated_at: str


class SessionMember(Model):
    member: ProjectMember
    binding: SessionBinding


class SessionMemberList(Model):
    members: list[SessionMember]


class Roster(Model):
    members: list[ProjectMember]


class CheckoutChoice(Model):
    """Where a member works in one session. What is left out stays as it is."""

    checkout: Maybe[CheckoutKind] = None
    """By default the session's, and `shared` for a read-only member."""
    read_only: Maybe[bool] = None
    """Whether the sandbox keeps it from changing the session's folder."""


class Invitation(CheckoutChoice):
    template_id: TemplateId


class NewSessionMember(NewMember, CheckoutChoice):
    pass


class MemberChange(Model):
    """A null `customPrompt` or `workingDirectoryOverride` clears it."""

    display_name: Maybe[DisplayName] = None
    custom_prompt: CustomPrompt | None = None
    launch_overrides: Maybe[LaunchOverrides] = None
    working_directory_override: AbsolutePath | None = None
    lifecycle: Maybe[MemberLifecycle] = None


class RoleBody(Model):
    role: MemberRole


class Registration(Model):
    """A member, with what its own shape has no room for."""

    member: ProjectMember
    agent_name: str
    role: MemberRole
    needs_fresh: NeedsFresh = None


class RegistrationList(Model):
    registrations: list[Registration]
