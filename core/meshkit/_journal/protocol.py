"""What the runner needs of a store. One contract suite holds every implementation to it."""

from typing import ClassVar, NamedTuple, Protocol, Self

import lz4.block
import msgspec
from msgspec import Struct

from meshkit._schema.cursor import birth
from meshkit._schema.events import Event
from meshkit._schema.frames import Operation, Remove, Upsert


class Change(Struct, frozen=True, array_like=True):
    """An operation, and the last position that contributed to it."""

    position: int
    operation: Operation


class EventRow(NamedTuple):
    """What a journal's index keeps of an event. `StoredEvent.unpack` reads it."""

    born: int
    changed: int
    body: bytes


_decode_records = msgspec.msgpack.Decoder(list[bytes | None]).decode
_decode_changes = msgspec.json.Decoder(list[Change]).decode
_decode_event = msgspec.json.Decoder(Event).decode


class Batch(Struct, frozen=True):
    """Consecutive positions that commit together, with all that they changed.

    A position with no record is meshkit's own doing, such as an approval's answer or a crash.
    """

    FORMAT: ClassVar[int] = 1
    """The version of what `pack` and `index_rows` give. Store it, and refuse a later one."""

    first: int
    at: str
    records: list[bytes | None]
    changes: list[Change]

    @property
    def last(self) -> int:
        """Its last position."""
        return self.first + len(self.records) - 1

    @property
    def size(self) -> int:
        """The bytes of its records."""
        return sum(map(len, filter(None, self.records)))

    def after(self, position: int) -> "Batch":
        """The part of it that follows a position."""
        if position < self.first:
            return self
        changes = [change for change in self.changes if change.position > position]
        return Batch(position + 1, self.at, self.records[position + 1 - self.first :], changes)

    def pack(self) -> tuple[int, bytes, bytes]:
        """The batch as bytes: the size that counts towards retention, its changes, its records."""
        changes, records = msgspec.json.encode(self.changes), msgspec.msgpack.encode(self.records)
        # Streamed frames repeat most of their bytes, and writing costs far more than compressing.
        size = max(len(records), len(changes))
        return size, lz4.block.compress(changes), lz4.block.compress(records)

    @classmethod
    def unpack(cls, first: int, at: str, records: bytes, changes: bytes) -> Self:
        """Read what `pack` gave. Raises `ValueError` if that is damaged."""
        try:
            records, changes = lz4.block.decompress(records), lz4.block.decompress(changes)
        except lz4.block.LZ4BlockError as exc:
            raise ValueError(str(exc)) from exc
        return cls(first, at, _decode_records(records), _decode_changes(changes))

    def index_rows(self) -> list[tuple[str, EventRow | None]]:
        """The changes to the index of events, in order: an id and its row, or None to remove it."""
        rows: list[tuple[str, EventRow | None]] = []
        for change in self.changes:
            match change.operation:
                case Upsert(event):
                    born = source.position if (source := birth(event)) else change.position
                    body = msgspec.json.encode(event)
                    rows.append((event.id, EventRow(born, change.position, body)))
                case Remove(event_id):
                    rows.append((event_id, None))
        return rows


class StoredEvent(Struct, frozen=True):
    """An event as of its latest upsert, at `changed`. Appends since then are in the batches."""

    event: Event
    born: int
    changed: int

    @classmethod
    def unpack(cls, born: int, changed: int, body: bytes) -> Self:
        """Read a row of `Batch.index_rows`. Raises `ValueError` if that is damaged."""
        return cls(_decode_event(body), born, changed)


class Journal(Protocol):
    """A store for epochs of batches. Implement it to keep the journal in your own database.

    Every method raises `JournalError` when the store fails.
    """

    def append(self, epoch: str, batch: Batch) -> None:
        """Commit the whole batch or nothing, and drop the oldest that pass the retention limit."""

    def span(self, epoch: str) -> tuple[int, int]:
        """The oldest and the newest position kept, or (1, 0) for an empty epoch."""

    def batches_after(self, epoch: str, position: int, size: int) -> list[Batch]:
        """Whole batches that reach past `position`, oldest first, until `size` bytes are passed."""

    def batches_before(self, epoch: str, position: int, size: int) -> list[Batch]:
        """Whole batches that start before `position`, newest first, likewise."""

    def event(self, epoch: str, event_id: str) -> StoredEvent | None:
        """The event with this id, if the index has it."""

    def events_before(self, epoch: str, position: int, limit: int, size: int) -> list[StoredEvent]:
        """Events born before `position`, newest first: `limit` of them, or fewer past `size` bytes.

        The events of one position stay together, even if that passes the limit.
        """

    def assign(self, epoch: str, provider: str, conversation: str) -> None:
        """Note the conversation that an epoch belongs to."""

    def epochs(self, provider: str, conversation: str) -> list[str]:
        """The conversation's epochs, oldest first."""

    def delete(self, epoch: str) -> None:
        """Remove all that is kept of an epoch."""

    def close(self) -> None:
        """Let go of the store."""
