"""Finding rollout files, and reading what their first records say of the whole."""

import functools
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import meshkit as mk
from meshkit_adapters.codex import _records

_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_NAME = re.compile(rf"rollout-.*-({_UUID})\.jsonl(\.zst)?")
_HEAD_BYTES = 4 * 1024 * 1024
_HEAD_RECORDS = 64
_TITLE = 200
_COPYING = timedelta(seconds=1)


class Rollout:
    """One thread's file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.header: mk.Json = {}
        self.prompt = ""
        """The first, if it is near the start."""
        self._marks_turns = False
        for frame in _head(path):
            kind, fields = _records.unwrap(frame)
            if kind == "session_meta":
                self.header = self.header or fields
            self._marks_turns = self._marks_turns or _records.starts_task(frame)
            if prompt := _records.prompt_of(frame):
                self.prompt = prompt
                break
        self.thread = str(self.header.get("id") or path.stem)

    @property
    def is_subagent(self) -> bool:
        source = self.header.get("source")
        return isinstance(source, dict) and "subagent" in source

    @property
    def base(self) -> tuple[str, int] | None:
        """For a fork that only points at its parent: that thread, and how much of its file."""
        match self.header.get("history_base"):
            case {"thread_id": str(thread), "end_byte_offset": int(end)} if end > 0:
                return thread, end
        return None

    def opens_turn(self, frame: mk.Json) -> bool:
        if self._marks_turns:
            return _records.starts_task(frame)
        return _records.opens_unmarked_turn(frame)

    def copied(self, turn: str, ended_at: str | None) -> bool:
        """Whether a fork took this turn over from its parent."""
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
        page = mk.read_jsonl(self.path, token, limit, opens_turn=self.opens_turn)
        for entry in page.entries:
            entry.identity = f"{self.thread}:{entry.identity}"
            entry.at = at if isinstance(at := entry.frame.get("timestamp"), str) else None
        return page


class Store:
    """The rollouts under a Codex home, and those that lie beside a file that was named."""

    def __init__(self, home: Path, beside: Path | None = None) -> None:
        self._home = home
        self._beside = beside

    def find(self, thread: str) -> Rollout:
        if (path := self._paths.get(thread)) is None:
            raise mk.ConversationNotFound(
                f"Codex has no conversation {thread!r} in {self._home}; "
                "it stores one from its first turn on"
            )
        if path.suffix == ".zst":
            raise mk.HistoryError(f"{path} is compressed; unpack it with `zstd -d`")
        return Rollout(path)

    def conversations(self, cwd: Path) -> Iterator[mk.StoredConversation]:
        for thread, path in _walk(self._home / "sessions"):
            with suppress(OSError, mk.HistoryError):
                header = _records.unwrap(next(_head(path), {}))[1]
                if header.get("cwd") == str(cwd) and not (rollout := Rollout(path)).is_subagent:
                    updated = datetime.fromtimestamp(path.stat().st_mtime, UTC)
                    title = " ".join(rollout.prompt[:_TITLE].split()) or None
                    yield mk.StoredConversation(thread, updated, title, cwd)

    @functools.cached_property
    def _paths(self) -> dict[str, Path]:
        folders = [self._home / "archived_sessions", self._home / "sessions"]
        parents = self._beside.absolute().parents if self._beside else ()
        folders += [folder for folder in parents[:4] if folder.name == "sessions"]
        paths = {thread: path for folder in folders for thread, path in _walk(folder)}
        for folder in parents[:1]:
            paths |= _walk(folder, deep=False)
        return paths


def _walk(folder: Path, *, deep: bool = True) -> Iterator[tuple[str, Path]]:
    for directory, _, names in os.walk(folder):
        # In reverse, so that a plain file comes after its compressed copy and wins.
        for name in sorted(names, reverse=True):
            if match := _NAME.fullmatch(name):
                yield match[1], Path(directory, name)
        if not deep:
            return


def _head(path: Path) -> Iterator[mk.Json]:
    try:
        with path.open("rb") as file:
            for _ in range(_HEAD_RECORDS):
                if frame := mk.parse_record(file.readline(_HEAD_BYTES)):
                    yield frame
                if file.tell() >= _HEAD_BYTES:
                    return
    except FileNotFoundError as exc:
        raise mk.ConversationNotFound(f"{path} does not exist") from exc
    except OSError as exc:
        raise mk.HistoryError(f"can't read {path}: {exc.strerror or exc}") from exc


def _is_uuid7(name: str) -> bool:
    return bool(re.fullmatch(_UUID, name)) and name[14] == "7"
