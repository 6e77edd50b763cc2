"""Bytes into records, records into frames, and frames back into bytes."""

import codecs
import io
import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath

import msgspec

from meshkit._schema.parts import Json

MAX_RECORD_BYTES = 64 * 1024 * 1024

decode_frame = msgspec.json.Decoder(dict).decode
UNDECODABLE = (ValueError, RecursionError)


@dataclass(frozen=True)
class Oversize:
    """Stands for a record that passed the limit and was dropped as it came."""

    size: int
    limit: int

    def __str__(self) -> str:
        return f"skipped a record of {self.size:,} bytes; the limit is {self.limit:,}"


class LineFramer:
    """One record a line. Only LF ends a line, and it stays in the record."""

    def __init__(self, limit: int = MAX_RECORD_BYTES) -> None:
        self._limit = limit
        self._pieces: list[bytes] = []
        self._size = 0

    @property
    def unfinished(self) -> bytes:
        """The latest piece of a line that hasn't ended."""
        return b"".join(self._pieces[-64:])

    def feed(self, data: bytes) -> Sequence[bytes | Oversize]:
        lines = io.BytesIO(data).readlines()
        rest = lines.pop() if lines and not data.endswith(b"\n") else b""
        records: list[bytes | Oversize] = [*lines]
        if len(data) > self._limit:
            records = [self._checked(line) for line in lines]
        if lines and self._size:
            self._hold(lines[0])
            records[0] = self._release()
        if rest:
            self._hold(rest)
        return records

    def finish(self) -> Sequence[bytes | Oversize]:
        return [self._release()] if self._size else []

    def _too_long(self, size: int) -> bool:
        return size > self._limit + len(b"\r\n")

    def _checked(self, line: bytes) -> bytes | Oversize:
        return Oversize(len(line), self._limit) if self._too_long(len(line)) else line

    def _hold(self, piece: bytes) -> None:
        self._size += len(piece)
        if self._too_long(self._size):
            self._pieces.clear()
        else:
            self._pieces.append(piece)

    def _release(self) -> bytes | Oversize:
        pieces, size = self._pieces, self._size
        self._pieces, self._size = [], 0
        return Oversize(size, self._limit) if self._too_long(size) else b"".join(pieces)


class TerminalFramer:
    """One record a read, but never cut inside a character."""

    def __init__(self) -> None:
        self.unfinished = b""

    def feed(self, data: bytes) -> Sequence[bytes | Oversize]:
        data = self.unfinished + data
        _, whole = codecs.utf_8_decode(data, "replace", False)
        self.unfinished = data[whole:]
        return [data[:whole]] if whole else []

    def finish(self) -> Sequence[bytes | Oversize]:
        rest, self.unfinished = self.unfinished, b""
        return [rest] if rest else []


def terminal_frame(record: bytes) -> Json:
    return {"output": record.decode(errors="replace")}


def parse_record(record: bytes) -> Json | None:
    """The JSON object in a record, or None.

    In this copy broken characters become U+FFFD, and NaN and the infinities None.
    """
    try:
        frame: Json = decode_frame(record)
    except UNDECODABLE:
        try:
            text = record.decode("utf-8-sig", "replace")
            lenient = json.loads(text, parse_float=_finite, parse_constant=_finite)
            frame = decode_frame(valid_text(json.dumps(lenient, ensure_ascii=False)))
        except UNDECODABLE:
            return None
    return frame


def _finite(number: str) -> float | None:
    return value if math.isfinite(value := float(number)) else None


def _as_text(value: object) -> str:
    if isinstance(value, str | PurePath):
        return str(value)
    raise TypeError(f"a frame can't hold a {type(value).__name__}")


_encode = msgspec.json.Encoder(enc_hook=_as_text).encode


def encode_frame(frame: Json | bytes) -> bytes:
    return frame if isinstance(frame, bytes) else _encode(frame) + b"\n"


def valid_text(text: str) -> str:
    """Replace lone surrogates, which no encoder takes."""
    if text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
