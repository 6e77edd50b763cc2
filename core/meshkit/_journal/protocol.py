"""What the runner needs of a store. One contract suite holds every implementation to it."""

from typing import Protocol

from msgspec import Struct

from meshkit._schema.events import Event
from meshkit._schema.frames import Operation

RETENTION_BYTES = 256 * 1024 * 1024


class Change(Struct, frozen=True, array_like=True):
    """An operation, and the last position that contributed to it."""

    position: int
    operation: Operation


class Batch(Struct, frozen=True):
    """Consecutive positions that commit together, with all that they changed.

    A position with no record is meshkit's own doing, such as an approval's answer or a crash.
    """

    first: int
    at: str
    records: list[bytes | None]
    changes: list[Change]

    @property
    def last(self) -> int:
        return self.first + len(self.records) - 1

    @property
    def size(self) -> int:
        return sum(map(len, filter(None, self.records)))

    def after(self, position: int) -> "Batch":
        if position < self.first:
            return self
        changes = [change for change in self.changes if change.position > position]
        return Batch(position + 1, self.at, self.records[position + 1 - self.first :], changes)


class StoredEvent(Struct, frozen=True):
    """An event as of its latest upsert, at `changed`. Appends since then are in the batches."""

    event: Event
    born: int
    changed: int


class Journal(Protocol):
    """Epochs of batches. Every method raises `JournalError` when the store fails."""

    def append(self, epoch: str, batch: Batch) -> None:
        """Commit the whole batch or nothing, and drop the oldest that pass the retention limit."""

    def span(self, epoch: str) -> tuple[int, int]:
        """The oldest and the newest position kept, or (1, 0) for an empty epoch."""

    def batches_after(self, epoch: str, position: int, size: int) -> list[Batch]:
        """Whole batches that reach past `position`, oldest first, until `size` bytes are passed."""

    def batches_before(self, epoch: str, position: int, size: int) -> list[Batch]:
        """Whole batches that start before `position`, newest first, likewise."""

    def event(self, epoch: str, event_id: str) -> StoredEvent | None: ...

    def events_before(self, epoch: str, position: int, limit: int, size: int) -> list[StoredEvent]:
        """Events born before `position`, newest first: `limit` of them, or fewer past `size` bytes.

        The events of one position stay together, even if that passes the limit.
        """

    def assign(self, epoch: str, provider: str, conversation: str) -> None:
        """Note the conversation that an epoch belongs to."""

    def epochs(self, provider: str, conversation: str) -> list[str]:
        """The conversation's epochs, oldest first."""

    def delete(self, epoch: str) -> None: ...

    def close(self) -> None: ...
