"""Launching a member, what a launch was given, and which connection controls it."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from meshkit.wire._audit import AuditRecord
from meshkit.wire._base import Label, Maybe, Model
from meshkit.wire._definitions import RevisionRef
from meshkit.wire._runtimes import MeshSession

CONTROL_HEADER = "x-meshkit-control"
"""Carries a `ControlGrant`'s token on each control."""
MAX_CONCURRENCY = 32
Operation = Literal["initial", "resumed", "fresh", "additional"]
WorkDecision = Literal["continue", "abandon", "select"]
Part = Literal["soul", "instructions", "skills", "settings", "role", "personal"]


class LaunchRequest(Model):
    """With no fields, this is Resume."""

    fresh: bool = False
    """Replace the conversation with a new one."""
    work: WorkDecision = "continue"
    tasks: list[Label] = Field(default_factory=list, max_length=100)
    """Those to select, or to abandon. Abandon with none ends all of the member's assignments."""
    additional: bool = False
    """Start one more runtime beside the current one, with a conversation of its own."""
    settle_seconds: Annotated[float, Field(ge=0, le=90)] = 30
    """How long Fresh waits for actions that are under way."""

    @model_validator(mode="after")
    def _is_one_operation(self) -> Self:
        if self.work != "continue" and not self.fresh:
            raise ValueError(f"{self.work} needs fresh, since Resume keeps the old context")
        if self.fresh and self.additional:
            raise ValueError("fresh replaces the current runtime, so it can't be additional")
        if self.work == "select" and not self.tasks:
            raise ValueError("select needs at least one task")
        if self.work == "continue" and self.tasks:
            raise ValueError("tasks go with select or abandon")
        return self


class Mismatch(Model):
    """A runtime's inputs are no longer those that a launch would get. It blocks nothing."""

    id: str
    """The same until the runtime or the configuration changes, so show each one once."""
    changed: list[Part]
    current_fingerprint: str
    message: str


class Controller(Model):
    id: str
    name: str
    caller_id: str
    since: str


class LaunchStatus(Model):
    """The latest launch of one runtime."""

    runtime: MeshSession
    name: str
    """Its member's, or else its agent's."""
    current: bool
    """Whether deliveries go to it."""
    operation: Operation
    launched_at: str
    fingerprint: str
    revisions: list[RevisionRef]
    personal_notes: list[str]
    inputs_folder: Maybe[str] = None
    mismatch: Maybe[Mismatch] = None
    controller: Maybe[Controller] = None
    replacing: bool
    concurrency: int


class LaunchList(Model):
    launches: list[LaunchStatus]


class LaunchResult(Model):
    outcome: Operation | Literal["already-active"]
    message: str
    mesh_session_id: str
    launch: LaunchStatus
    settled: list[AuditRecord] = Field(default_factory=list)
    """The actions that were under way when Fresh began, each as it was then."""
    dropped_messages: int = 0
    """How many waited from before a Fresh. Their deliveries have failed, and can be retried."""


class Stopped(Model):
    mesh_session_ids: list[str]
    """Those that were running."""


class Concurrency(Model):
    limit: Annotated[int, Field(ge=1, le=MAX_CONCURRENCY)]


class ControlRequest(Model):
    name: Annotated[Label, Field(min_length=1)]
    """What others are told of this connection."""
    take_over: bool = False
    """Take it from the connection that has it."""
    lease_seconds: Annotated[float, Field(ge=1, le=300)] = 30
    """Unless it is renewed within this time, the runtime is anybody's again."""


class ControlGrant(Model):
    controller: Controller
    token: str = Field(repr=False)
