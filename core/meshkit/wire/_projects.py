"""Projects, and the templates that their members are made from."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from meshkit.wire._agents import AgentName
from meshkit.wire._base import NO_NUL, AbsolutePath, Label, Maybe, Model, NoEffect
from meshkit.wire._sessions import NeedsFresh, OperationSource, SessionState, Title

MemberType = Literal["acp", "mesh-agent"]
DisplayName = Annotated[str, Field(pattern=r"^[^\x00-\x20][^\x00-\x1f]*$", max_length=200)]
CustomPrompt = Annotated[str, Field(pattern=NO_NUL, max_length=100_000)]
TemplateId = Annotated[str, Field(pattern=NO_NUL, min_length=1, max_length=512)]


class LaunchOverrides(Model):
    """What a member changes of its agent."""

    model_id: Maybe[Label] = None
    """Replaces the agent's model."""
    model_name: Maybe[Label] = None
    """Likewise, if there is no `modelId`."""
    reasoning_effort: Maybe[Label] = None
    """Replaces the agent's."""
    os_sandbox: Maybe[bool] = None
    """If true, it launches only where its roots are enforced."""
    allow_autopilot: Maybe[bool] = None
    """If false, `approvals: all` counts as `ask`."""
    forward_mcp: NoEffect[bool] = None
    managed_project_agent: NoEffect[bool] = None
    speed: NoEffect[Literal["standard", "fast"]] = None


class MemberSettings(LaunchOverrides):
    cwd: Maybe[AbsolutePath] = None
    custom_prompt: Maybe[CustomPrompt] = None


class NewMember(Model):
    type: MemberType = Field(default="mesh-agent", json_schema_extra={"deprecated": True})
    name: AgentName
    """Its agent."""
    display_name: Maybe[DisplayName] = None
    settings: Maybe[MemberSettings] = None


class Template(NewMember):
    id: TemplateId


class Project(Model):
    id: str
    title: str
    state: SessionState
    archived: bool
    member_templates: list[Template]
    cwd: Maybe[str] = None
    model: NoEffect[str] = None
    """Kept, to no effect. A member's model is its agent's, or its own `modelId`."""
    origin: Maybe[OperationSource] = None
    auto_invite_project_members: Maybe[bool] = None
    """Unless it is false, each new session gets the member of every template."""
    require_gating: Maybe[bool] = None
    """If true, a member whose provider can only be `observed` is refused at launch."""
    needs_fresh: NeedsFresh = None
    created_at: str
    updated_at: str


class ProjectChange(Model):
    """A null `cwd` or `model` clears it."""

    title: Maybe[Title] = None
    state: Maybe[SessionState] = None
    archived: Maybe[bool] = None
    cwd: AbsolutePath | None = None
    model: Label | None = Field(default=None, json_schema_extra={"deprecated": True})
    member_templates: Maybe[Annotated[list[Template], Field(max_length=100)]] = None
    auto_invite_project_members: Maybe[bool] = None
    require_gating: Maybe[bool] = None

    @model_validator(mode="after")
    def _names_each_template_once(self) -> Self:
        ids = [template.id for template in self.member_templates or ()]
        if len(set(ids)) != len(ids):
            raise ValueError("each template needs an id of its own")
        return self


class ProjectCreated(Model):
    project_id: str


class ProjectReply(Model):
    project: Project


class ProjectList(Model):
    projects: list[Project]
    order_revision: int
    total: int
    limit: int
    offset: int


class ProjectMove(Model):
    """With no `beforeProjectId`, the project goes last."""

    project_id: Label
    before_project_id: Maybe[Label] = None
    expected_revision: Maybe[int] = None


class ProjectOrder(Model):
    order_revision: int
