"""What became of a message for each member that it went to."""

from typing import Literal

from meshkit.wire._base import Maybe, Model
from meshkit.wire._messages import Message

DeliveryState = Literal["queued", "delivered", "visible", "consumed", "failed", "uncertain"]
DeliveryResolution = Literal["done", "retry", "drop"]


class DeliveryTurn(Model):
    provider_session_ref: str | None = None
    provider_turn_id: str | None = None
    cursor: Maybe[str] = None
    """Pass it as `after` to the runtime's streams, to read the turn from its start."""


class Delivery(Model):
    """One message for one member. It points at the turn that took it, and holds no output.

    `queued` has reached no provider, `delivered` waits for its turn to start, and `visible` is in a
    running turn. `uncertain` was in flight when the host died, and waits to be resolved.
    """

    id: str
    session_id: str
    member_instance_id: str
    """The member."""
    mesh_session_id: str | None
    trigger_message_id: str
    trigger_message_seq: int
    state: DeliveryState
    starts_turn: bool
    """If false, it rides along with the member's next turn."""
    turn: DeliveryTurn
    error_summary: str | None
    created_at: str
    updated_at: str


class DeliveryReply(Model):
    delivery: Delivery


class DeliveryList(Model):
    """Oldest first. `nextCursor` leads to earlier ones."""

    deliveries: list[Delivery]
    next_cursor: Maybe[str] = None


class ResolutionBody(Model):
    resolution: DeliveryResolution
    """`done` counts it as consumed, `retry` sends it again, and `drop` counts it as failed."""


class FanOut(Model):
    """All that a message has set going, through members who mention others too."""

    settled: bool
    """Whether every such turn is over."""
    deliveries: list[Delivery]
    """The message's own, and those of its replies that start a turn."""
    replies: list[Message]
    """What was posted in those turns, and the host's notices about them. Oldest first."""
