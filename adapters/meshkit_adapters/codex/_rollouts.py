"""One rollout file, plain or compressed, and what its first records say of the whole."""

import functools
import mmap
import re
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path

from backports import zstd

import meshkit as mk
from meshkit_adapters.codex import _records

UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
MAX_UNPACKED_BYTES = 2 * 1024**3
_BLOCK = 1024 * 1024
_ORDINAL = re.compile(rb'"ordinal": ?(\d{1,18})')
_HEAD_BYTES = 4 * 1024 * 1024
_HEAD_RECORDS = 64
_COPYING = timedelta(seconds=1)


class Rollout:
    """A thread's file. A thread that was reverted goes on in another."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.header: mk.Json = {}
        self.prompt = ""
        """The first, if it is near the start."""
        self._marks_turns = False
        for frame in head(path):
            kind, fields = _records.unwrap(frame)
            if kind == "session_meta":
                self.header = self.header or fields
            self._marks_turns = self._marks_turns or _records.starts_task(frame)
            if prompt := _records.prompt_of(frame):
                self.prompt = prompt
                break
        self.thread = str(self.header.get("id") or path.stem)
        segment = re.search(rf"_({UUID})\.", path.name)
        self._name = segment[1] if segment else self.thread

    @property
    def is_subagent(self) -> bool:
        source = self.header.get("source")
        return isinstance(source, dict) and "subagent" in source

    def place_of(self, offset: int, ordinal: object) -> str:
        """Return the token for reading up to where another file takes this one up.

        Saving the file with a BOM or CRLF moves the offset. The record's ordinal then finds it.
        """
        with _reading(self.path), self._plain().open("rb") as file:
            first = file.readline(_HEAD_BYTES)
            moved = not first.startswith(b"{") or first.endswith(b"\r\n")
            if moved and isinstance(ordinal, int):
                offset = len(first)
                for line in file:
                    if (found := _ORDINAL.search(line, 0, 200)) and int(found[1]) >= ordinal:
                        break
                    offset += len(line) if line.endswith(b"\n") else 0
        return str(offset)

    def latest_folder(self) -> object:
        """Return the working directory of the latest turn, which a resume may have changed."""
        with (
            _reading(self.path),
            self._plain().open("rb") as file,
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
        ):
            data.seek(data.rfind(b"\n", 0, max(0, data.rfind(b'"turn_context"'))) + 1)
            return _records.unwrap(mk.parse_record(data.readline()) or {})[1].get("cwd")

    def opens_turn(self, frame: mk.Json) -> bool:
        if self._marks_turns:
            return _records.starts_task(frame)
        return _records.opens_unmarked_turn(frame)

    def copied(self, turn: str, ended_at: str | None) -> bool:
        """Return whether a fork took this turn over from its parent."""
        if not self.header.get("forked_from_id"):
            return False
        if _is_uuid7(turn):
            return turn < self.thread  # These ids sort by time.
        try:
            # Before turns had ids, all that shows is that the copy was written in one go.
            begun = datetime.fromisoformat(self.header["timestamp"])
            return datetime.fromisoformat(ended_at or "") - begun < _COPYING
        except (KeyError, TypeError, ValueError):
            return False

    def read(self, token: str, limit: int) -> mk.HistoryPage:
        """Return a page of entries, with no parts yet."""
        plain = self._plain()
        try:
            page = mk.read_jsonl(plain, token, limit, opens_turn=self.opens_turn)
        except mk.HistoryError as exc:
            raise type(exc)(str(exc).replace(str(plain), str(self.path))) from exc
        for entry in page.entries:
            entry.identity = f"{self._name}:{entry.identity}"
            entry.at = at if isinstance(at := entry.frame.get("timestamp"), str) else None
        return page

    def _plain(self) -> Path:
        """Return a path at which the records can be read in any order."""
        if self.path.suffix != ".zst":
            return self.path
        with _reading(self.path):
            # Kept here too, so that the copy outlasts its place in the cache.
            self._copy = _unpacked(self.path, self.path.stat().st_mtime_ns)
        return Path(f"/dev/fd/{self._copy.file.fileno()}")


def head(path: Path) -> Iterator[mk.Json]:
    """Yield a file's first few records."""
    with _reading(path), zstd.open(path) if path.suffix == ".zst" else path.open("rb") as file:
        for _ in range(_HEAD_RECORDS):
            if frame := mk.parse_record(file.readline(_HEAD_BYTES)):
                yield frame
            if file.tell() >= _HEAD_BYTES:
                return


class _Copy:
    """A nameless temporary file, which lasts as long as this object."""

    def __init__(self) -> None:
        self.file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self.file.close)


@functools.lru_cache(maxsize=4)
def _unpacked(path: Path, version: int) -> _Copy:
    """Return a plain copy of a compressed file. It is cached, so paging unpacks it once."""
    copy = _Copy()
    with zstd.open(path) as packed:
        while block := packed.read(_BLOCK):
            if copy.file.tell() + len(block) > MAX_UNPACKED_BYTES:
                raise mk.HistoryError(f"{path} holds more than 2 GiB; unpack it with `zstd -d`")
            copy.file.write(block)
    copy.file.flush()
    return copy


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as exc:
        raise mk.ConversationNotFound(f"{path} does not exist") from exc
    except OSError as exc:
        raise mk.HistoryError(f"can't read {path}: {exc.strerror or exc}") from exc
    except (zstd.ZstdError, EOFError) as exc:
        raise mk.HistoryError(f"can't unpack {path}: {exc}") from exc


def _is_uuid7(name: str) -> bool:
    return bool(re.fullmatch(UUID, name)) and name[14] == "7"
