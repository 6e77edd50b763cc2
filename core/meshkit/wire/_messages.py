"""A session's messages, and the UI stream that shows them."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from meshkit.wire._attachments import MAX_FILES, Attachment, Upload
from meshkit.wire._base import Label, Maybe, MessageId, Model
from meshkit.wire._questions import Clarification
from meshkit.wire._runtimes import PendingApproval

MAX_TEXT = 100_000
MessageRole = Literal["system", "user", "assistant", "tool"]


class Producer(Model):
    """Who made a message."""

    kind: Literal["user", "mesh-agent", "agent", "agent-facing-mcp", "channel", "system"]
    mesh_session_id: Maybe[str] = None
    agent_name: Maybe[str] = None
    project_member_id: Maybe[str] = None
    agent_display_name: Maybe[str] = None
    """The member's name when it wrote this."""
    delivery_id: Maybe[str] = None
    subsystem: Maybe[str] = None


class MessageStream(Model):
    status: Literal["settled", "pending", "streaming", "complete", "error"] = "settled"


class Message(Model):
    id: str
    session_id: str
    role: MessageRole
    text: str
    type: str = "text"
    attachments: Maybe[list[Attachment]] = None
    reply_to_message_id: Maybe[str] = None
    stream: MessageStream = Field(default_factory=MessageStream)
    active: bool = True
    producer: Producer
    seq: int
    """Its place in the session, from 1."""
    created_at: str


class NewMessage(Model):
    text: Annotated[str, Field(max_length=MAX_TEXT)]
    attachments: Maybe[Annotated[list[Upload], Field(max_length=MAX_FILES)]] = None
    reply_to_message_id: Maybe[MessageId] = None
    generate: bool = True
    """If false, it is only recorded, and starts no turn."""
    ambient_context: Maybe[Annotated[str, Field(max_length=20_000)]] = None
    """The operator's guidance for the turns that this starts. It is no part of the message."""
    to: Maybe[Annotated[list[Label], Field(max_length=100)]] = None
    """The members for whom it starts a turn, whoever it mentions."""
    key: Maybe[Label] = None
    """Like `Idempotency-Key`, but for the session's life: a repeat gets the first message's id."""

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not (self.text.strip() or self.attachments):
            raise ValueError("text may be blank only with attachments")
        return self


class Accepted(Model):
    accepted: Literal[True] = True
    message_id: str


class MessagePage(Model):
    """Oldest first. `nextCursor` leads to earlier ones."""

    messages: list[Message]
    message_revision: int
    next_cursor: Maybe[str] = None


class TextPart(Model):
    type: Literal["text"] = "text"
    text: str


class MessageItem(Model):
    kind: Literal["message"] = "message"
    id: str
    seq: str
    role: Literal["user", "assistant"]
    parts: list[TextPart]
    attachments: Maybe[list[Attachment]] = None
    replyable: bool
    status: Literal["streaming", "done", "error"] = "done"
    producer: Producer
    agent_name: Maybe[str] = None
    agent_display_name: Maybe[str] = None
    mesh_session_id: Maybe[str] = None
    delivery_id: Maybe[str] = None
    reply_to_message_id: Maybe[str] = None
    created_at: str


class SystemItem(Model):
    """A notice from the host, such as that a member's turn has failed."""

    kind: Literal["system"] = "system"
    id: str
    seq: str
    text: str
    delivery_id: Maybe[str] = None
    reply_to_message_id: Maybe[str] = None
    created_at: str


class ApprovalItem(Model):
    kind: Literal["approval"] = "approval"
    id: str
    seq: str
    approval: PendingApproval


class ClarificationItem(Model):
    """A member's question. It is shown until somebody answers or dismisses it."""

    kind: Literal["clarification"] = "clarification"
    id: str
    seq: str
    clarification: Clarification


UiItem = MessageItem | SystemItem | ApprovalItem | ClarificationItem


class UiPage(Model):
    items: list[UiItem]
    older_cursor: Maybe[str] = None
    newer_cursor: Maybe[str] = None


class UiSnapshot(Model):
    kind: Literal["snapshot"] = "snapshot"
    cursor: str
    items: list[UiItem]
    oldest_cursor: Maybe[str] = None
    has_more: bool
    replaces_transcript: bool = True


class UiUpsert(Model):
    kind: Literal["upsert"] = "upsert"
    cursor: str
    item: UiItem


class UiTarget(Model):
    kind: str
    id: str


class UiRemove(Model):
    kind: Literal["remove"] = "remove"
    cursor: str
    target: UiTarget


UiFrame = UiSnapshot | UiUpsert | UiRemove
