"""The neutral event: what every provider's activity is projected into."""

from datetime import datetime
from typing import Any, Literal, Self

import msgspec

from meshkit._base.failure_codes import FailureCode
from meshkit._schema.offers import Mode
from meshkit._schema.questions import AgentQuestion
from meshkit._schema.shape import Shape, copy_as
from meshkit._schema.tools import Tool

EventKind = Literal[
    "turn-start",
    "user-message",
    "assistant-message",
    "reasoning",
    "tool-call",
    "tool-result",
    "context-compaction",
    "turn-end",
    "system",
    "unknown",
]
Outcome = Literal["completed", "aborted", "error", "length", "content-filter"]
ApprovalState = Literal["pending", "allowed", "denied", "cancelled"]


class Usage(Shape, frozen=True):
    """The tokens that a turn or a conversation spent, and what they cost. Add two with `+`."""

    total: int
    """`input` and `output` together."""
    input: int
    """Tokens sent to the model, including the cached ones."""
    output: int
    """Tokens that the model produced, including those spent on reasoning."""
    cache_read: int = 0
    """The part of `input` that was read from the vendor's cache."""
    cache_write: int = 0
    """The part of `input` that was written to the vendor's cache."""
    reasoning: int = 0
    """The part of `output` that was spent on reasoning."""
    cost_usd: float | None = None
    """The cost in US dollars, or None if the provider reports none and the model has no price."""
    cost_estimated: bool = False
    """Whether any of the cost comes from a price list, and not from the provider."""

    def __add__(self, other: Self) -> Self:
        return self._combine(other, 1)

    def __sub__(self, other: Self) -> Self:
        return self._combine(other, -1)

    def _combine(self, other: Self, sign: int) -> Self:
        pairs = zip(msgspec.structs.astuple(self), msgspec.structs.astuple(other), strict=True)
        fields: list[Any] = [
            None if ours is None and theirs is None else (ours or 0) + sign * (theirs or 0)
            for ours, theirs in pairs
        ]
        fields[-1] = self.cost_estimated or other.cost_estimated
        return type(self)(*fields)


class Diagnostic(Shape, frozen=True):
    """A warning or an error, as an event carries it."""

    severity: Literal["warning", "error"]
    message: str
    detail: str | None = None
    target: str | None = None
    code: FailureCode | None = None
    """What went wrong, in the same words for every provider. A failed turn always has one."""
    retry_at: datetime | None = None
    """When a limit resets or the provider tries again, if it says."""


class ChecklistItem(Shape, frozen=True):
    """One step of the agent's own to-do list."""

    text: str
    status: Literal["pending", "in_progress", "completed"]


class Source(Shape, frozen=True):
    """Where a record is: at a live `cursor`, or in history under its `provider_identity`."""

    cursor: str | None = None
    provider_identity: str | None = None


class Provenance(Shape, frozen=True):
    """The first record behind an event, and the latest if that is another."""

    contract_events: tuple[Source, ...]


class Event(Shape, frozen=True):
    """One item of a conversation. It has the same `id` live, in history and after a restart."""

    id: str
    kind: EventKind
    streaming: bool
    provenance: Provenance
    at: str | None = None
    text: str | None = None
    """A message, a notice, or a tool's result as plain text."""
    tool: Tool | None = None
    approval: ApprovalState | None = None
    """On a tool call that asked for permission."""
    parent_id: str | None = None
    """On a subagent's events: the tool call that started it."""
    reason: Outcome | None = None
    """How the turn ended."""
    usage: Usage | None = None
    """On a turn's end, and on a notice of what a subagent spent. Each token is counted once."""
    provider_session_ref: str | None = None
    """On a turn's end: the conversation, for `resume`."""
    output: Any = None
    """On a turn's end: the answer that `output_schema` asked for."""
    diagnostic: Diagnostic | None = None
    dedupe_key: str | None = None
    model: str | None = None
    """With `usage`: the model that spent it."""
    checklist: tuple[ChecklistItem, ...] | None = None
    """On a notice: the agent's whole to-do list, as it now stands."""
    question: AgentQuestion | None = None
    """On a notice: what the agent asks. The notice `<id>:answer` follows."""
    mode: Mode | None = None
    """On a notice: the mode that the agent is now in."""

    def to_dict(self) -> dict[str, Any]:
        """Return the event as it is on the wire, ready for `json.dumps`."""
        return copy_as(dict[str, Any], self)


NO_USAGE = Usage(0, 0, 0)
