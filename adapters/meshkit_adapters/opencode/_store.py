"""OpenCode's databases, opened read-only, and the files that `opencode export` writes."""

import sqlite3
import time
from collections import defaultdict
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import meshkit as mk

from ._setup import folder

_SECONDS_TO_QUERY = 60  # A member can write its database, views and all.


def shared_databases(launch: mk.Launch) -> list[Path]:
    """Return the user's databases. Each release channel but the usual ones has its own."""
    data = folder(launch, "DATA")
    if chosen := launch.env.get("OPENCODE_DB"):
        return [data / chosen]
    return [data / "opencode.db", *sorted(data.glob("opencode-*.db"))]


def private_folder(launch: mk.Launch) -> Path:
    """Return the folder of a launch's private databases, as the program sees it."""
    return folder(launch, "DATA") / "conversations"


def own_databases(launch: mk.Launch) -> list[Path]:
    """Return the databases in which this launch keeps conversations."""
    if launch.private_conversations is None:
        return shared_databases(launch)
    found = launch.stored_at(private_folder(launch)).glob("*.db")
    return sorted(path for path in found if not path.is_symlink())


def locate(launch: mk.Launch, ref: str) -> tuple[Path, Path]:
    """Return the database that has a conversation, and the folder in which that was held.

    A private conversation that began before members had databases is still in the user's.
    """
    for path in dict.fromkeys((*own_databases(launch), *shared_databases(launch))):
        if rows := _query(path, "SELECT directory FROM session WHERE id = ?", ref):
            return path, Path(str(rows[0][0]))
    data = folder(launch, "DATA")
    raise mk.ConversationNotFound(f"opencode has no conversation {ref!r} in {data}")


def messages(launch: mk.Launch, ref: str) -> list[mk.Json]:
    """Return the conversation's messages, in the shape that an export has."""
    path, _ = locate(launch, ref)
    stored = "SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id"
    rows = _query(path, stored, ref)
    parts = defaultdict(list)
    stored = "SELECT message_id, id, data FROM part WHERE session_id = ? ORDER BY id"
    for message, name, data in _query(path, stored, ref):
        parts[message].append(_decode(name, data))
    return [{"info": _decode(name, data), "parts": parts[name]} for name, data in rows]


@mk.hookimpl
def meshkit_conversations(launch: mk.Launch) -> list[mk.StoredConversation]:
    held = """
        SELECT id, time_updated, title FROM session
        WHERE directory = ? AND parent_id IS NULL AND time_archived IS NULL
            AND EXISTS (SELECT 1 FROM message WHERE session_id = session.id)
    """
    found: dict[str, mk.StoredConversation] = {}
    for path in own_databases(launch):
        for ref, milliseconds, title in _query(path, held, str(launch.cwd)):
            updated = datetime.fromtimestamp(milliseconds / 1000, UTC)
            found.setdefault(ref, mk.StoredConversation(ref, updated, title, launch.cwd))
    return list(found.values())


def exported(path: Path) -> tuple[str, list[mk.Json]]:
    """Return the id and the messages of the conversation in an export."""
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


def _query(path: Path, statement: str, value: str) -> list[Any]:
    if not path.is_file():
        return []
    deadline = time.monotonic() + _SECONDS_TO_QUERY
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:
            database.set_progress_handler(lambda: time.monotonic() > deadline, 100_000)
            database.text_factory = lambda data: data.decode(errors="replace")
            return database.execute(statement, (value,)).fetchall()
    except (sqlite3.Error, UnicodeEncodeError) as exc:
        raise mk.HistoryError(
            f"can't read {path}: {exc}; read a file from `opencode export` instead"
        ) from exc


def _decode(name: str, data: str) -> mk.Json:
    return (mk.parse_record(data.encode()) or {}) | {"id": name}
