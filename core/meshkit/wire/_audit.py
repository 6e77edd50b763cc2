"""The audit: its records, their evidence, and actions whose result is unknown."""

from typing import Annotated, Literal

from pydantic import Field, JsonValue

from meshkit.wire._base import Maybe, Model, UsageField

Gating = Literal["gated", "observed"]
ActionOutcome = Literal[
    "started",
    "waiting",
    "completed",
    "failed",
    "refused",
    "denied",
    "cancelled",
    "uncertain",
    "escalated",
    "resolved",
]
Effect = Literal["applied", "partly-applied", "not-applied"]
_Statement = Annotated[str, Field(pattern=r"\S", max_length=20_000)]


class Actor(Model):
    """Taken from the credential or the runtime, never from what anybody says."""

    kind: Literal["person", "member", "host"]
    """A `person` is any caller with no runtime, such as the operator or a plugin."""
    id: str
    name: Maybe[str] = None
    agent_name: Maybe[str] = None


class EnforcedLimits(Model):
    files: Literal["enforced", "advisory"]
    writable: list[str]
    network: Literal["open"] | list[str]
    evidence_id: Maybe[str] = None
    """The launch's evidence, which adds the hidden and the read-only paths."""


class EvidenceRef(Model):
    id: str
    sha256: str


class AuditEntry(Model):
    """What a record's hash covers."""

    scope: str
    """Whose chain it is in: a session's id, a project's, or `host`."""
    seq: int
    previous: str
    """The hash of the record before."""
    at: str
    action_id: str
    """A tool call has a record for each step, and the latest says all that is known."""
    actor: Actor
    operation: str
    target: Maybe[str] = None
    authorization: str
    outcome: ActionOutcome
    reason: Maybe[str] = None
    project_id: Maybe[str] = None
    member_id: Maybe[str] = None
    mesh_session_id: Maybe[str] = None
    epoch: Maybe[str] = None
    conversation: Maybe[str] = None
    task_id: Maybe[str] = None
    """The assignment that it was done under."""
    tool: Maybe[str] = None
    call_id: Maybe[str] = None
    writes: Maybe[bool] = None
    gating: Maybe[Gating] = None
    limits: Maybe[EnforcedLimits] = None
    started_at: Maybe[str] = None
    ended_at: Maybe[str] = None
    exit_code: Maybe[int] = None
    effect: Maybe[Effect] = None
    settled_by: Maybe[Actor] = None
    """Who resolved or escalated it."""
    details: Maybe[dict[str, JsonValue]] = None
    evidence: list[EvidenceRef] = Field(default_factory=list)


class AuditRecord(AuditEntry):
    hash: str


class AuditPage(Model):
    records: list[AuditRecord]
    """Oldest first."""
    next_before: Maybe[int] = None
    """Pass it as `before` for the earlier ones."""
    damaged: Maybe[list[int]] = None
    """The `seq` of each record among these that can't be read."""


class AuditEvidence(Model):
    id: str
    sha256: str
    content: JsonValue


class AuditVerdict(Model):
    intact: bool
    records: int
    head: str
    """`SEQ:HASH` of the last record. Keep it elsewhere, and pass it later as `anchor`."""
    problems: list[str]


class UncertainAction(Model):
    id: str
    blocking: bool
    record: AuditRecord


class UncertainActionList(Model):
    actions: list[UncertainAction]


class Resolution(Model):
    effect: Effect
    evidence: _Statement
    """What was checked, and what that showed."""


class Escalation(Model):
    reason: _Statement


class MemberAccount(Model):
    member_id: str
    display_name: str
    agent_name: str
    gating: Maybe[Gating] = None
    """That of its latest launch."""
    usage: UsageField


class AuditSummary(Model):
    usage: UsageField
    members: list[MemberAccount]
    uncertain: list[UncertainAction]
