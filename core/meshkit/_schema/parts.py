"""What a projector yields. meshkit adds provenance and time, and turns parts into events.

A part with an id seen before replaces that event in place. `parent` is the id of the tool call
whose subagent produced the part.
"""

from collections.abc import Callable, Iterable
from typing import Any, Literal

from msgspec import Struct

from meshkit._schema.events import Outcome, Usage

Json = dict[str, Any]


class Delta(Struct):
    """More text for a message or reasoning. It streams until a whole part or the turn ends it."""

    id: str
    text: str
    kind: Literal["assistant-message", "reasoning"] = "assistant-message"
    parent: str | None = None


class Message(Struct):
    """The assistant's text. With no `text`, it closes what its deltas have built."""

    id: str
    text: str | None = None
    parent: str | None = None
    streaming: bool = False


class Reasoning(Struct):
    """The assistant's thinking. With no `text`, it closes what its deltas have built."""

    id: str
    text: str | None = None
    parent: str | None = None
    streaming: bool = False


class UserMessage(Struct):
    """A prompt or a steer. Context that the provider injects is a `Notice`."""

    id: str
    text: str
    parent: str | None = None


class ToolCall(Struct):
    """A call, whose id is its event's id. When it is repeated, a field left out keeps its value."""

    id: str
    name: str | None = None
    input: Any = None
    cwd: str | None = None
    parent: str | None = None


class ToolResult(Struct):
    """The result of the `ToolCall` with this id. Its event's id is `<call>:result`."""

    call: str
    output: Any = None
    status: Literal["completed", "failed", "declined"] = "completed"
    exit_code: int | None = None
    duration_ms: int | None = None
    parent: str | None = None


class Notice(Struct):
    """A `system` event: injected context, a retry, a warning, or what a subagent spent."""

    text: str
    id: str | None = None
    severity: Literal["warning", "error"] | None = None
    usage: Usage | None = None
    parent: str | None = None


class Compaction(Struct):
    """The provider shortened its context. `text` is the summary, if it gave one."""

    id: str
    text: str | None = None
    parent: str | None = None


class Unknown(Struct):
    """A record or block that the adapter doesn't understand. `what` names its type."""

    what: str
    id: str | None = None
    parent: str | None = None


class Retract(Struct):
    """The provider took back the event with this id."""

    id: str


class TurnStarted(Struct):
    """Opens a turn, whose events get the ids `<id>:start` and `<id>:end`.

    Live, only a driver yields this. `unprompted` marks a turn that the provider began itself, so
    that it isn't taken for the answer to a prompt that is waiting.
    """

    id: str | None = None
    unprompted: bool = False


class TurnEnded(Struct):
    """Closes the open turn. `error` gives the cause and the remedy; `usage` is this turn's own."""

    outcome: Outcome = "completed"
    error: str | None = None
    usage: Usage | None = None
    output: Any = None
    id: str | None = None
    """In history, the turn's id, for a page that begins after its start."""


Part = (
    Delta
    | Message
    | Reasoning
    | UserMessage
    | ToolCall
    | ToolResult
    | Notice
    | Compaction
    | Unknown
    | Retract
    | TurnStarted
    | TurnEnded
)
Projector = Callable[[Json], Iterable[Part] | None]
