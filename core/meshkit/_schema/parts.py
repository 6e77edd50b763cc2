"""What a projector yields. meshkit adds provenance and time, and turns parts into events.

A part with an id seen before replaces that event in place. `parent` is the id of the tool call
whose subagent produced the part.
"""

from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from typing import Any, Literal

from msgspec import Struct

from meshkit._base.failure_codes import FailureCode
from meshkit._schema.events import ChecklistItem, Outcome, Usage
from meshkit._schema.images import Image
from meshkit._schema.offers import Mode
from meshkit._schema.tools import FileChange, ToolKind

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
    kind: ToolKind | None = None
    command: str | None = None
    """For `execute`: the shell text as the model wrote it, with no wrapper of the provider's."""
    paths: Sequence[str] | None = None
    """Every path that the call names, or none if one is unknown. Those of `changes` are added.

    meshkit resolves them from `cwd`, or else the launch's. Expand `~` if the provider does.
    """
    changes: Sequence[FileChange] | None = None


class ToolOutput(Struct):
    """More output of a call that is running. It streams until the call's `ToolResult`."""

    call: str
    text: str
    so_far: bool = False
    """Whether `text` is all the output so far, and not just what is new."""


class ToolResult(Struct):
    """The result of the `ToolCall` with this id. Its event's id is `<call>:result`."""

    call: str
    output: Any = None
    status: Literal["completed", "failed", "declined"] = "completed"
    exit_code: int | None = None
    duration_ms: int | None = None
    parent: str | None = None
    text: str | None = None
    """The output as plain text. An `output` that is text or MCP content needs none."""
    images: Sequence[Image] | None = None
    """The pictures in the output. MCP content needs none."""


class Notice(Struct):
    """A `system` event: injected context, a retry, a warning, or what a subagent spent."""

    text: str
    id: str | None = None
    severity: Literal["warning", "error"] | None = None
    usage: Usage | None = None
    parent: str | None = None
    code: FailureCode | None = None
    """For a retry or a nearly spent quota. It makes the notice a warning at least."""
    retry_at: datetime | None = None
    model: str | None = None
    """The model that spent `usage`."""


class Checklist(Struct):
    """The agent's whole to-do list, as it now stands. Give each revision an id of its own."""

    items: Sequence[ChecklistItem]
    id: str | None = None
    parent: str | None = None


class ModeChanged(Struct):
    """The agent has entered or left plan mode."""

    mode: Mode
    id: str | None = None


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
    code: FailureCode | None = None
    """Why it failed. Take it from the provider's typed field, or from `failure_code`."""
    retry_at: datetime | None = None
    model: str | None = None


Part = (
    Delta
    | Message
    | Reasoning
    | UserMessage
    | ToolCall
    | ToolOutput
    | ToolResult
    | Notice
    | Checklist
    | ModeChanged
    | Compaction
    | Unknown
    | Retract
    | TurnStarted
    | TurnEnded
)
Projector = Callable[[Json], Iterable[Part] | None]
