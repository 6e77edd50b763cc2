"""What members do in their turns, as their session shows it. Like events, these are structs."""

from msgspec import Struct

from meshkit import Event, Frame


class UiActivity(Struct, rename="camel", tag_field="kind", tag="activity"):
    """A frame of one running turn's convenience view, with only its answers and its tool calls.

    The frame is `unavailable` when the turn is over, or when the reader may no longer see it.
    """

    input_id: str
    mesh_session_id: str
    project_member_id: str
    started_at: str
    frame: Frame


class ToolCalls(Struct):
    """The calls and results of a turn, oldest first. It is `partial` if only its end was read."""

    events: list[Event]
    partial: bool
