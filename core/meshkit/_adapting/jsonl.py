"""Reads a JSON Lines history from its end, so the latest page costs the same in any file."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

from meshkit._adapting.hooks import HistoryEntry, HistoryPage
from meshkit._base.errors import ConversationNotFound, HistoryError, InvalidCursor
from meshkit._schema.framing import MAX_RECORD_BYTES, parse_record
from meshkit._schema.parts import Json, Unknown

MAX_STRETCH_BYTES = 32 * 1024 * 1024
_BLOCK = 256 * 1024
_TOKEN = re.compile(r"([0-9]{1,18})(~?)")


def read_jsonl(
    path: Path, token: str, limit: int, *, opens_turn: Callable[[Json], bool]
) -> HistoryPage:
    """Read whole turns backward from `token`, until they hold `limit` records or more.

    Entries come with `frame` set and are named by offset; add their `parts`. A line that isn't a
    JSON object has an empty frame and an `Unknown` part. An unfinished last line is left for a
    later read. Only a turn of more than 32 MiB is split over pages.
    """
    try:
        with path.open("rb") as file:
            return _read_stretch(file, token, limit, opens_turn)
    except FileNotFoundError as exc:
        raise ConversationNotFound(f"{path} does not exist") from exc
    except OSError as exc:
        raise HistoryError(f"can't read {path}: {exc.strerror or exc}") from exc


def _read_stretch(
    file: BinaryIO, token: str, limit: int, opens_turn: Callable[[Json], bool]
) -> HistoryPage:
    if b"\0" in os.pread(file.fileno(), 4, 0):
        raise HistoryError(f"{file.name} is UTF-16 or binary; history must be UTF-8 JSON Lines")
    end = _end_of(file, token)
    page = HistoryPage([], followed=bool(token) and not token.endswith("~"))
    for offset, line in _lines_backward(file, end):
        frame = parse_record(line) if line else None
        if frame is not None:
            page.entries.append(HistoryEntry(line or b"", str(offset), frame))
        elif line is None or _is_damaged(line, offset):
            what = "a line that is not a JSON object" if line else "a record of more than 64 MiB"
            page.entries.append(HistoryEntry(line or b"", str(offset), parts=[Unknown(what)]))
        full = end - offset > MAX_STRETCH_BYTES
        opens = frame is not None and (full or len(page.entries) >= limit) and opens_turn(frame)
        if offset and (opens or full):
            page.earlier = f"{offset}" if opens else f"{offset}~"
            break
    if not token and page.entries and all(entry.data and entry.parts for entry in page.entries):
        raise HistoryError(f"{file.name} is not JSON Lines: none of its lines is a JSON object")
    page.entries.reverse()
    return page


def _is_damaged(line: bytes, offset: int) -> bool:
    """For a line that doesn't parse. It may also be blank, or still being written."""
    text = line.decode("utf-8-sig", "replace").strip()
    if not text or line.endswith(b"\n"):
        return bool(text)
    # Waiting for the end of a file's only line would show any such file as an empty history.
    return offset == 0 and (not text.startswith("{") or "}\r{" in text)


def _end_of(file: BinaryIO, token: str) -> int:
    if not token:
        return os.fstat(file.fileno()).st_size
    match = _TOKEN.fullmatch(token)
    if not match or not int(match[1]) or os.pread(file.fileno(), 1, int(match[1]) - 1) != b"\n":
        raise InvalidCursor("the cursor names no place in this history; start from the latest page")
    return int(match[1])


def _lines_backward(file: BinaryIO, end: int) -> Iterator[tuple[int, bytes | None]]:
    """Yields each line with its offset. A line past the record limit is None."""
    line_end = block_end = end
    while block_end > 0:
        start = max(0, block_end - _BLOCK)
        block = os.pread(file.fileno(), block_end - start, start)
        while line_end > 0:
            found = block.rfind(b"\n", 0, line_end - 1 - start) if line_end > start else -1
            if found < 0 and start > 0:
                break
            offset = start + found + 1
            if line_end <= block_end:
                yield offset, block[offset - start : line_end - start]
            elif line_end - offset > MAX_RECORD_BYTES + len(b"\r\n"):
                yield offset, None
            else:
                yield offset, os.pread(file.fileno(), line_end - offset, offset)
            line_end = offset
        block_end = start
