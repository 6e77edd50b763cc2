"""Settled history, from the agent's own files: one of JSON Lines for each conversation."""

import itertools
from datetime import UTC, datetime
from pathlib import Path

import meshkit as mk
from meshkit_adapters.demo._program import store
from meshkit_adapters.demo._projector import project, turn_boundary

_TITLE_LENGTH = 100


def not_found(ref: str) -> mk.ConversationNotFound:
    return mk.ConversationNotFound(
        f"demo has no conversation {ref!r}; `meshkit history demo` lists them"
    )


@mk.hookimpl
def meshkit_history(
    launch: mk.Launch, conversation: str | Path, token: str, limit: int
) -> mk.HistoryPage:
    path = (
        conversation
        if isinstance(conversation, Path)
        else store.find(_folder(launch), conversation)
    )
    if path is None:
        raise not_found(str(conversation))
    page = mk.read_jsonl(path, token, limit, opens_turn=lambda f: f.get("method") == "turn/started")
    if not token and page.entries and not any("method" in entry.frame for entry in page.entries):
        raise mk.HistoryError(f"{path} is not a demo conversation")
    for entry in page.entries:
        entry.at = entry.frame.get("at")
        entry.parts += _parts(entry.frame)
    return page


@mk.hookimpl
def meshkit_conversations(launch: mk.Launch) -> list[mk.StoredConversation]:
    described = map(_describe, _folder(launch).glob("*.jsonl"))
    return [found for found in described if found and found.cwd == launch.cwd]


def _folder(launch: mk.Launch) -> Path:
    return launch.stored_at(store.folder(launch.home))


def _parts(frame: mk.Json) -> tuple[mk.Part, ...]:
    try:
        return turn_boundary(frame.get("method", ""), frame.get("params", {})) or project(frame)
    except (KeyError, TypeError, AttributeError, ValueError):
        # One damaged record mustn't hide the rest of the conversation.
        return (mk.Unknown("a damaged record"),)


def _describe(path: Path) -> mk.StoredConversation | None:
    """Describe a stored conversation. None if it had no turn, or the file isn't one."""
    try:
        with path.open("rb") as file:
            first = list(itertools.islice(filter(None, map(mk.parse_record, file)), 3))
        updated_at = datetime.fromtimestamp(path.stat().st_mtime, UTC)
    except OSError:
        return None
    match first:
        case [{"params": {"cwd": str(cwd)}}, _, {"params": {"text": str(prompt)}}]:
            return mk.StoredConversation(path.stem, updated_at, prompt[:_TITLE_LENGTH], Path(cwd))
    return None
