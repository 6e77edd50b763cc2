"""What a person looks at first: who is doing what, and what waits for an answer."""

from typing import Literal

from meshkit.wire._access import AccessRequest
from meshkit.wire._audit import UncertainAction
from meshkit.wire._base import ContextField, DiagnosticField, Maybe, Model, UsageField
from meshkit.wire._budgets import BudgetStatus
from meshkit.wire._deliveries import Delivery
from meshkit.wire._members import MemberRole
from meshkit.wire._questions import Clarification
from meshkit.wire._runtimes import ApprovalDetail, MeshSession
from meshkit.wire._sessions import CheckoutKind
from meshkit.wire._work import Decision, Mission, Task

MemberHealth = Literal[
    "disabled",
    "not started",
    "starting",
    "idle",
    "working",
    "needs approval",
    "over budget",
    "rate-limited",
    "signed out",
    "suspended",
    "exited",
    "stopped",
    "failed",
]


class MemberStatus(Model):
    id: str
    name: str
    agent: str
    role: MemberRole
    folder: str
    """Where it works."""
    branch: str | None = None
    """The one that its folder is on."""
    checkout: CheckoutKind
    read_only: bool
    health: MemberHealth
    problem: str | None
    """Why a budget stops it, or why its runtime ended, if that went wrong."""
    failure: Maybe[DiagnosticField] = None
    """Why its latest turn failed, if it did."""
    retry_at: Maybe[str] = None
    """When it can work again, if it is rate-limited or over a day's budget, and that is known."""
    context: Maybe[ContextField] = None
    usage: UsageField
    """Of all its runtimes in this session."""
    pending: int
    """How many of its deliveries no turn has taken yet."""
    uncertain: int
    runtime: MeshSession | None


class SessionStatus(Model):
    members: list[MemberStatus]
    tasks: list[Task]
    """Those that are unfinished or paused."""
    budgets: list[BudgetStatus]
    """Its own, its project's and its members'."""
    warnings: list[str]


class Sandbox(Model):
    """Whether the host's machine enforces roots. If it doesn't: why, and what to do about it."""

    enforced: bool
    reason: str | None
    remedy: str | None


class _Waiting(Model):
    id: str
    session_id: str
    name: str
    """That of the member or agent whom it holds up."""
    since: str


class WaitingApproval(_Waiting):
    kind: Literal["approval"] = "approval"
    mesh_session_id: str
    approval: ApprovalDetail


class WaitingQuestion(_Waiting):
    kind: Literal["clarification"] = "clarification"
    clarification: Clarification


class WaitingDelivery(_Waiting):
    """One that is `uncertain`."""

    kind: Literal["delivery"] = "delivery"
    delivery: Delivery
    text: str | None
    """Its message, unless that is private."""


class WaitingAction(_Waiting):
    kind: Literal["action"] = "action"
    action: UncertainAction


class WaitingAccess(_Waiting):
    kind: Literal["access"] = "access"
    request: AccessRequest


class WaitingWork(Model):
    """It has the task, the mission or the decision. A review is here if no member can give it."""

    kind: Literal["work"] = "work"
    id: str
    session_id: str | None
    """None for a project's own mission or decision."""
    project_id: str | None
    name: str
    since: str
    awaits: Literal["checkpoint", "review", "reconciliation", "mission", "decision"]
    task: Maybe[Task] = None
    mission: Maybe[Mission] = None
    decision: Maybe[Decision] = None


class WaitingBudget(Model):
    """One that is spent, is at 80% or more, or stops a member whose model has no price."""

    kind: Literal["budget"] = "budget"
    id: str
    session_id: str | None
    """None for a project's or a member's budget."""
    project_id: str | None
    name: str
    since: str
    budget: BudgetStatus


InboxItem = (
    WaitingApproval
    | WaitingQuestion
    | WaitingDelivery
    | WaitingAction
    | WaitingAccess
    | WaitingWork
    | WaitingBudget
)


class Inbox(Model):
    """Oldest first, and at most 100 of each kind."""

    items: list[InboxItem]


class Titles(Model):
    titles: dict[str, str]
    """By id, each cut at 200 characters. An id whose record is gone is left out."""
