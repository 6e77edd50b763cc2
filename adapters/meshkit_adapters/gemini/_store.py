"""Finding Gemini's conversations under its home."""

import contextlib
import hashlib
import itertools
import os
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path

import meshkit as mk

from ._log import prompt_of, read_entries

_OPENING_LINES = 50
_TITLE = 200


def folder(launch: mk.Launch) -> Path:
    return launch.cwd / (launch.env.get("GEMINI_CLI_HOME") or launch.home) / ".gemini"


def find(launch: mk.Launch, ref: str) -> Path:
    """Return a conversation's file. Its name holds only the start of the id."""
    chats = _projects(launch).glob("*/chats/session-*.json*")
    named = (path for path in chats if path.stem.endswith(f"-{ref[:8]}"))
    if found := [(c.updated_at, path) for path, c in _described(named, launch.cwd) if c.ref == ref]:
        return max(found)[1]
    raise mk.ConversationNotFound(f"gemini has no conversation {ref!r} under {folder(launch)}")


@mk.hookimpl
def meshkit_conversations(launch: mk.Launch) -> list[mk.StoredConversation]:
    projects = (path for path in _projects(launch).glob("*") if _holds(path, launch.cwd))
    chats = (chat for project in projects for chat in project.glob("chats/session-*.json*"))
    found = sorted((c for _, c in _described(chats, launch.cwd)), key=lambda c: c.updated_at)
    return list({c.ref: c for c in found if c.title}.values())


def _projects(launch: mk.Launch) -> Path:
    return launch.stored_at(folder(launch) / "tmp")


def held_in(chat: Path) -> Path | None:
    """Return the folder in which a conversation was held, if Gemini noted it."""
    return _project_root(chat.parent.parent)


def _project_root(project: Path) -> Path | None:
    with contextlib.suppress(OSError):
        return Path(os.fsdecode((project / ".project_root").read_bytes().strip()))
    return None


def _holds(project: Path, cwd: Path) -> bool:
    if root := _project_root(project):
        return root == cwd
    return project.name == hashlib.sha256(os.fsencode(cwd)).hexdigest()


def _described(chats: Iterable[Path], cwd: Path) -> Iterator[tuple[Path, mk.StoredConversation]]:
    for path in chats:
        with contextlib.suppress(OSError, mk.HistoryError):
            match _opening(path):
                case [{"sessionId": str(ref)} as header, *rest] if header.get("kind") != "subagent":
                    title = next(filter(None, map(prompt_of, rest)), "")[:_TITLE]
                    updated = datetime.fromtimestamp(path.stat().st_mtime, UTC)
                    yield path, mk.StoredConversation(ref, updated, title, cwd)


def _opening(path: Path) -> list[mk.Json]:
    if path.suffix == ".json":
        return [entry.frame for entry in read_entries(path)]
    with path.open("rb") as file:
        return list(filter(None, map(mk.parse_record, itertools.islice(file, _OPENING_LINES))))
