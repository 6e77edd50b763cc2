"""Finding the rollout files of Codex's conversations."""

import functools
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import meshkit as mk
from meshkit_adapters.codex import _records
from meshkit_adapters.codex._rollouts import UUID, Rollout, head

_NAME = re.compile(rf"rollout-.*-({UUID})(?:_({UUID}))?\.jsonl(\.zst)?")
_TITLE = 200
_Files = dict[str, dict[str, Path]]
"""For each thread, its files by their own ids. The first file's id is the thread's."""


class Store:
    """The rollouts under a Codex home, and those that lie beside a file that was named."""

    def __init__(self, home: Path, beside: Path | None = None) -> None:
        self._home = home
        self._beside = beside

    def find(self, thread: str) -> Rollout:
        """Return the file in which the thread goes on."""
        if thread not in self._files:
            raise self._missing(thread)
        return Rollout(_current(self._files[thread]))

    def base_of(self, rollout: Rollout) -> tuple[Rollout, str] | None:
        """Return the file that a fork or a revert takes up, and the token for its shared part."""
        match pointer := rollout.header.get("history_base") or {}:
            case {"thread_id": str(name), "end_byte_offset": int(end)} if end > 0:
                if name not in self._by_id:
                    raise self._missing(name)
                base = Rollout(self._by_id[name])
                return base, base.place_of(end, pointer.get("end_ordinal_exclusive"))
        return None

    def conversations(self, cwd: Path) -> Iterator[mk.StoredConversation]:
        """Yield the conversations that began in `cwd`, or were last resumed there."""
        for thread, files in _gather(_walk(self._home / "sessions")).items():
            path = _current(files)
            with suppress(OSError, mk.HistoryError):
                if _belongs(path, cwd) and not (rollout := Rollout(path)).is_subagent:
                    first = Rollout(files[thread]) if files.get(thread, path) != path else rollout
                    updated = datetime.fromtimestamp(path.stat().st_mtime, UTC)
                    title = " ".join(first.prompt[:_TITLE].split()) or None
                    yield mk.StoredConversation(thread, updated, title, cwd)

    def _missing(self, thread: str) -> mk.ConversationNotFound:
        return mk.ConversationNotFound(
            f"Codex has no conversation {thread!r} in {self._home}; "
            "it stores one from its first turn on"
        )

    @functools.cached_property
    def _files(self) -> _Files:
        folders = [self._home / "archived_sessions", self._home / "sessions"]
        parents = self._beside.absolute().parents if self._beside else ()
        folders += [folder for folder in parents[:4] if folder.name == "sessions"]
        paths = [path for folder in folders for path in _walk(folder)]
        paths += [path for folder in parents[:1] for path in _walk(folder, deep=False)]
        return _gather(paths)

    @functools.cached_property
    def _by_id(self) -> dict[str, Path]:
        return {name: path for files in self._files.values() for name, path in files.items()}


def _walk(folder: Path, *, deep: bool = True) -> Iterator[Path]:
    for directory, _, names in os.walk(folder):
        # In reverse, so that a plain file comes after its compressed copy and wins.
        yield from (Path(directory, name) for name in sorted(names, reverse=True))
        if not deep:
            return


def _gather(paths: Iterable[Path]) -> _Files:
    files: _Files = {}
    for path in paths:
        if match := _NAME.fullmatch(path.name):
            files.setdefault(match[1], {})[match[2] or match[1]] = path
    return files


def _current(files: dict[str, Path]) -> Path:
    return files[max(files)]  # These ids sort by time.


def _belongs(path: Path, cwd: Path) -> bool:
    began_in = _records.unwrap(next(head(path), {}))[1].get("cwd")
    if began_in == str(cwd) or not isinstance(began_in, str):
        return began_in == str(cwd)
    # Unpacking is slow, so a compressed file is searched only if its first folder is gone.
    searched = path.suffix != ".zst" or not os.path.isdir(began_in)  # noqa: PTH112
    return searched and Rollout(path).latest_folder() == str(cwd)
