"""Runtimes, which the wire calls MeshSessions, and their controls."""

from typing import Annotated, Literal

from pydantic import Field, JsonValue

from meshkit._schema.approvals import Answer
from meshkit.wire._agents import AgentName, ApprovalMode, ConversationSettings
from meshkit.wire._base import (
    NO_NUL,
    AbsolutePath,
    DiagnosticField,
    Maybe,
    Model,
    SessionId,
    ToolField,
)
from meshkit.wire._controls import Configuration
from meshkit.wire._errors import Failure

RuntimeRole = Literal["interactive", "managed-project-agent"]
LifecycleState = Literal["starting", "active", "terminal"]
_TerminalSize = Annotated[int, Field(ge=1, le=1000)]


class NewRuntime(ConversationSettings):
    """A request to launch an agent in a session."""

    transcript_target_id: SessionId
    agent_name: AgentName
    working_path: AbsolutePath
    runtime_role: RuntimeRole = Field(default="interactive", json_schema_extra={"deprecated": True})
    provider_session_ref: Maybe[
        Annotated[str, Field(pattern=NO_NUL, min_length=1, max_length=1024)]
    ] = None
    """The conversation to resume, or to copy if `fork` is set."""
    questions: Maybe[Literal["ask"]] = None
    """With `ask`, the agent's questions wait for an answer. Otherwise each is declined at once."""


class Termination(Model):
    kind: Literal["exited", "stopped", "failed"]
    at: str
    exit_code: int | None = None
    error: Maybe[Failure] = None

    @property
    def with_its_host(self) -> bool:
        """Nothing was wrong with the runtime, and nobody stopped it."""
        return self.error is not None and self.error.code in ("HOST_SHUT_DOWN", "HOST_LOST")


class Lifecycle(Model):
    state: LifecycleState
    termination: Maybe[Termination] = None


class Activity(Model):
    """`running` during a turn, and `idle` between turns or once ended."""

    state: Literal["idle", "starting", "running", "suspended"]
    pid: int | None
    queued_turn_count: int


class Link(Model):
    state: Literal["inactive", "connecting", "connected", "reconnecting"]


class Capabilities(Model):
    input: bool
    steer: bool
    interrupt: bool
    approval_resolution: bool
    provider_session_continuation: bool
    runtime_restoration: bool
    session_reopen: bool


class MeshSession(Model):
    """A runtime. It keeps its id when it is resumed, and each process is a new epoch."""

    id: str
    session_id: str
    agent_name: str
    provider: str
    product_icon: Maybe[str] = None
    project_member_id: str | None = None
    working_path: str
    approval_ownership: Literal["provider-owned"] = "provider-owned"
    runtime_role: RuntimeRole
    provider_session_ref: str | None = None
    last_delivered_seq: int = 0
    last_visible_seq: int = 0
    pending_approval_count: int
    started_at: str
    updated_at: str
    lifecycle: Lifecycle
    activity: Activity
    connection: Link
    capabilities: Capabilities
    controls: list[str]
    """Those that work, of `steer`, `interrupt`, `resize`, `keys`, `models`, `configure`, `compact`
    and `commands`."""
    features: list[str]
    sandbox: Literal["enforced", "advisory"]
    approvals: ApprovalMode
    questions: Maybe[Literal["ask"]] = None
    """`ask` if its agent's questions wait for an answer."""
    settings: Maybe[Configuration] = None
    """Its agent's settings, with what has changed since. One that is left out is the provider's."""
    configured: Maybe[Configuration] = None
    """The settings that have changed since it began. They hold when it is resumed."""
    failure: Maybe[DiagnosticField] = None
    """Why its latest turn failed, if it did."""
    pid: Maybe[int] = None
    """Its process, between turns too."""


class RuntimeReply(Model):
    session: MeshSession


class RuntimeList(Model):
    sessions: list[MeshSession]
    next_cursor: Maybe[str] = None


class Connected(Model):
    state: Literal["connected"] = "connected"
    mesh_session_id: str
    provider: str
    observation_epoch: str
    events_before: Maybe[str] = None
    revision: int


class Disconnected(Model):
    state: Literal["disconnected"] = "disconnected"
    mesh_session_id: str
    provider: Maybe[str] = None
    revision: int


ConnectionSnapshot = Connected | Disconnected


class EpochList(Model):
    epochs: list[str]
    """Those that are over, oldest first."""


class Idleness(Model):
    idle: bool
    """No turn runs or is queued, and no subagent works in the background. Or it has ended."""


class TerminalSize(Model):
    cols: _TerminalSize
    rows: _TerminalSize


class Keys(Model):
    keys: Annotated[str, Field(min_length=1, repr=False)]
    """As a terminal sends them: Enter is a carriage return, and Ctrl-C is U+0003."""


class ApprovalAnswer(Model):
    request_id: Annotated[str, Field(min_length=1, max_length=1024)]
    """The approval's id, or that of its tool call's event."""
    allow: bool
    cancel: bool = False
    """With `allow: false`, withdraw the call rather than deny it."""
    reason: Maybe[Annotated[str, Field(max_length=4096)]] = None
    automatic: bool = False
    """No person gave this answer, so an edit of a project's settings is still set aside."""
    scope: Maybe[Literal["once", "session", "agent", "global"]] = None
    """With `session`, a yes holds for the same call in this runtime. The others mean `once`."""

    @property
    def answer(self) -> Answer:
        if self.allow:
            remember = self.scope == "session"
            return Answer("allow", self.reason, remember=remember, automatic=self.automatic)
        return Answer("cancel" if self.cancel else "deny", self.reason)


class PendingApproval(Model):
    """An approval in brief. `truncated` says that `text` or `data` was too long to fit."""

    mesh_session_id: str
    provider: str
    request_id: str
    event_id: str
    text: str
    data: Maybe[JsonValue] = None
    truncated: bool = False
    requested_at: str


class ApprovalDetail(Model):
    """An approval in full: exactly what will run."""

    request_id: str
    event_id: str
    text: str
    tool: ToolField
    requested_at: str
    writes: bool = True
    """False if the adapter vouches that the tool changes nothing."""
    inside_roots: bool = False
    """Whether its paths are known, and all lie in the working directory or the roots."""


class ApprovalList(Model):
    approvals: list[ApprovalDetail]
