"""OpenCode's database, opened read-only, and the files that `opencode export` writes."""

import sqlite3
from collections import defaultdict
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import meshkit as mk

from ._setup import folder


def messages(launch: mk.Launch, ref: str) -> list[mk.Json]:
    """The conversation's messages, in the shape that an export has."""
    if not _query(launch, "SELECT 1 FROM session WHERE id = ?", ref):
        raise mk.ConversationNotFound(f"opencode has no conversation {ref!r} in {_path(launch)}")
    stored = "SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id"
    rows = _query(launch, stored, ref)
    parts = defaultdict(list)
    stored = "SELECT message_id, id, data FROM part WHERE session_id = ? ORDER BY id"
    for message, name, data in _query(launch, stored, ref):
        parts[message].append(_decode(name, data))
    return [{"info": _decode(name, data), "parts": parts[name]} for name, data in rows]


@mk.hookimpl
def meshkit_conversations(launch: mk.Launch) -> list[mk.StoredConversation]:
    held = """
        SELECT id, time_updated, title FROM session
        WHERE directory = ? AND parent_id IS NULL AND time_archived IS NULL
            AND EXISTS (SELECT 1 FROM message WHERE session_id = session.id)
    """
    return [
        mk.StoredConversation(ref, datetime.fromtimestamp(updated / 1000, UTC), title, launch.cwd)
        for ref, updated, title in _query(launch, held, str(launch.cwd))
    ]


def exported(path: Path) -> tuple[str, list[mk.Json]]:
    try:
        document = mk.parse_record(path.read_bytes())
    except FileNotFoundError as exc:
        raise mk.ConversationNotFound(f"{path} does not exist") from exc
    except OSError as exc:
        raise mk.HistoryError(f"can't read {path}: {exc.strerror}") from exc
    match document:
        case {"info": {"id": str(ref)}, "messages": list(stored)}:
            return ref, [message for message in stored if isinstance(message, dict)]
    raise mk.HistoryError(
        f"{path} is cut short or is not an OpenCode export; write one with "
        "`opencode export ID > FILE`, not through a pipe"
    )


def _path(launch: mk.Launch) -> Path:
    return folder(launch, "DATA") / (launch.env.get("OPENCODE_DB") or "opencode.db")


def _query(launch: mk.Launch, statement: str, value: str) -> list[Any]:
    if not (path := _path(launch)).exists():
        return []
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:
            database.text_factory = lambda data: data.decode(errors="replace")
            return database.execute(statement, (value,)).fetchall()
    except (sqlite3.Error, UnicodeEncodeError) as exc:
        raise mk.HistoryError(
            f"can't read {path}: {exc}; read a file from `opencode export` instead"
        ) from exc


def _decode(name: str, data: str) -> mk.Json:
    return (mk.parse_record(data.encode()) or {}) | {"id": name}
