"""What the machine puts out, besides the driver's own effects."""

from dataclasses import dataclass, field

from meshkit._base.errors import MeshkitError
from meshkit._base.ids import new_id
from meshkit._runner.calls import Call, TurnState
from meshkit._schema.approvals import Answer
from meshkit._schema.effects import AskApproval
from meshkit._schema.questions import AgentQuestion


@dataclass(frozen=True, eq=False)
class ApprovalAsked:
    """The driver asks whether a tool call may run."""

    ask: AskApproval
    call: Call
    id: str = field(default_factory=lambda: new_id("req"))


@dataclass(frozen=True)
class ApprovalAnswered:
    """An approval has closed."""

    asked: ApprovalAsked
    answer: Answer


@dataclass(frozen=True)
class QuestionClosed:
    """A question has closed. `cause` says why it has no answer, unless the caller declined."""

    question: AgentQuestion
    chosen: tuple[str, ...] | None
    cause: str | None = None


@dataclass(frozen=True)
class TurnOpened:
    """A turn has begun."""

    turn: TurnState


@dataclass(frozen=True)
class TurnClosed:
    """A turn has ended."""

    turn: TurnState


@dataclass(frozen=True)
class Timer:
    """The driver sleeps. Give this to `Machine.wake` when the time is up."""

    seconds: float
    call: Call
    number: int
    """Counts the driver's sleeps, from 0."""


@dataclass(frozen=True)
class Fault:
    """The driver raised with no caller to tell."""

    error: MeshkitError
