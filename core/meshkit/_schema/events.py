"""The neutral event: what every provider's activity is projected into."""

from typing import Any, Literal, Self

import msgspec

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


class Shape(
    msgspec.Struct, frozen=True, rename="camel", omit_defaults=True, repr_omit_defaults=True
):
    """A value of the wire protocol: camelCase there, with absent fields left out."""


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
    """The cost in US dollars, or None if the provider reports none."""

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
        return type(self)(*fields)


class Tool(Shape, frozen=True):
    """A tool call or its result. Both carry the same `call_id`."""

    name: str
    call_id: str | None = None
    input: Any = None
    output: Any = None
    cwd: str | None = None
    status: str | None = None
    exit_code: int | None = None
    duration_ms: int | None = None


class Diagnostic(Shape, frozen=True):
    """A warning or an error, as an event carries it."""

    severity: Literal["warning", "error"]
    message: str
    detail: str | None = None
    target: str | None = None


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


NO_USAGE = Usage(0, 0, 0)
