"""What the two views send: stream frames and pages."""

import base64
from typing import Literal

from meshkit._schema.events import Event
from meshkit._schema.shape import Shape


class Upsert(Shape, frozen=True, tag_field="op", tag="upsert"):
    """Add the event, or replace the one with its id."""

    event: Event


class Append(Shape, frozen=True, tag_field="op", tag="append"):
    """Add text to a streaming event that this stream has already sent."""

    event_id: str
    text: str


class Remove(Shape, frozen=True, tag_field="op", tag="remove"):
    """Drop an event that the provider took back."""

    event_id: str


Operation = Upsert | Append | Remove


class Ready(Shape, frozen=True, tag_field="kind", tag="ready"):
    """Opens the convenience stream, and each new epoch on it."""

    observation_epoch: str | None = None
    cursor: str | None = None
    events_before: str | None = None
    """Where to start paging backward for what this stream won't send."""
    cursor_ignored: bool = False
    """The position that was asked for couldn't be honoured, so the epoch starts over."""


class Patch(Shape, frozen=True, tag_field="kind", tag="patch"):
    """Operations to apply together and in order. `cursor` resumes after all of them."""

    cursor: str
    operations: tuple[Operation, ...]


class Unavailable(Shape, frozen=True, tag_field="kind", tag="unavailable"):
    """Closes the convenience stream."""

    reason: str


Frame = Ready | Patch | Unavailable


class RawFrame(Shape, frozen=True):
    """One live record, exactly as the provider wrote it, line end included."""

    mesh_session_id: str
    provider: str
    origin: Literal["live", "events"]
    cursor: str
    data: str
    observation_epoch: str | None = None
    stream: Literal["stdout", "stderr"] | None = None
    observed_at: str | None = None
    data_base64: str | None = None
    """The record's bytes, where they aren't UTF-8 and so `data` can't be exact."""

    def __bytes__(self) -> bytes:
        return _exact(self.data, self.data_base64)


class RawRecord(Shape, frozen=True):
    """One record of a raw page."""

    data: str
    cursor: str | None = None
    provider_identity: str | None = None
    observed_at: str | None = None
    data_base64: str | None = None

    def __bytes__(self) -> bytes:
        return _exact(self.data, self.data_base64)


class RawPage(Shape, frozen=True):
    """Records, oldest first. `next_cursor` leads to earlier ones."""

    records: tuple[RawRecord, ...]
    coverage: Literal["exact", "settled"]
    next_cursor: str | None = None


class EventPage(Shape, frozen=True):
    """Events, oldest first, as one patch of upserts. `next_cursor` leads to earlier ones."""

    frames: tuple[Patch, ...]
    next_cursor: str | None = None

    @property
    def events(self) -> list[Event]:
        return [op.event for patch in self.frames for op in patch.operations if type(op) is Upsert]


def event_page(events: list[Event], cursor: str, next_cursor: str | None) -> EventPage:
    frames = (Patch(cursor, tuple(map(Upsert, events))),) if events else ()
    return EventPage(frames, next_cursor)


def target(operation: Operation) -> str:
    """The id of the event that an operation changes."""
    return operation.event.id if isinstance(operation, Upsert) else operation.event_id


def as_data(record: bytes) -> tuple[str, str | None]:
    """A record as `data` and `data_base64`."""
    try:
        return record.decode(), None
    except UnicodeDecodeError:
        return record.decode(errors="replace"), base64.b64encode(record).decode()


def _exact(data: str, data_base64: str | None) -> bytes:
    return data.encode() if data_base64 is None else base64.b64decode(data_base64)
