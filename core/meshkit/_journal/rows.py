"""Batches and events as the rows that every SQL journal keeps, so that rows move between them."""

from typing import NamedTuple

import lz4.block
import msgspec

from meshkit._journal.protocol import Batch, Change
from meshkit._schema.cursor import birth
from meshkit._schema.events import Event
from meshkit._schema.frames import Append

FORMAT_VERSION = 1
UNREADABLE = (ValueError, lz4.block.LZ4BlockError)
"""What decoding a damaged row raises."""

_decode_records = msgspec.msgpack.Decoder(list[bytes | None]).decode
_decode_changes = msgspec.json.Decoder(list[Change]).decode
decode_event = msgspec.json.Decoder(Event).decode


class EventRow(NamedTuple):
    born: int
    changed: int
    body: bytes


def encode_batch(batch: Batch) -> tuple[int, bytes, bytes]:
    """The size that counts towards retention, the changes, and the records."""
    changes = msgspec.json.encode(batch.changes)
    records = msgspec.msgpack.encode(batch.records)
    # Streamed frames repeat most of their bytes, and writing costs far more than compressing.
    return max(len(records), len(changes)), lz4.block.compress(changes), lz4.block.compress(records)


def decode_batch(first: int, at: str, records: bytes, changes: bytes) -> Batch:
    records, changes = lz4.block.decompress(records), lz4.block.decompress(changes)
    return Batch(first, at, _decode_records(records), _decode_changes(changes))


def indexed_changes(batch: Batch) -> list[Change]:
    """Those that change the index of events."""
    return [change for change in batch.changes if type(change.operation) is not Append]


def encode_event(event: Event, changed: int) -> EventRow:
    born = birth(event)
    return EventRow(born.position if born else changed, changed, msgspec.json.encode(event))
