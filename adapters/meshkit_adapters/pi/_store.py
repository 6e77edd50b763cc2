"""Where Pi keeps its settings and conversations."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import meshkit as mk
from meshkit_adapters.pi._tools import text_of

_HEAD_BYTES = 1024 * 1024
_TITLE_LENGTH = 200


@dataclass(frozen=True)
class Stored:
    path: Path
    ref: str
    cwd: Path


def agent_folder(launch: mk.Launch) -> Path:
    return _expand(launch, launch.env.get("PI_CODING_AGENT_DIR") or "~/.pi/agent")


def setting(launch: mk.Launch, name: str) -> str | None:
    """Read one of the user's own settings. A project's could name any folder for writing."""
    with suppress(OSError):
        settings = mk.parse_record((agent_folder(launch) / "settings.json").read_bytes()) or {}
        if isinstance(value := settings.get(name), str):
            return value
    return None


def conversation_folder(launch: mk.Launch) -> Path:
    return _chosen_folder(launch) or agent_folder(launch) / "sessions"


def _chosen_folder(launch: mk.Launch) -> Path | None:
    chosen = launch.env.get("PI_CODING_AGENT_SESSION_DIR") or setting(launch, "sessionDir")
    return _expand(launch, chosen) if chosen else None


def as_pi_sees(launch: mk.Launch, path: Path) -> Path:
    """The path in the sandbox of a stored conversation."""
    top = conversation_folder(launch)
    stored = launch.stored_at(top)
    return top / path.relative_to(stored) if path.is_relative_to(stored) else path


def folder(launch: mk.Launch) -> Path:
    """The folder that holds the conversations of `launch.cwd`, outside the sandbox."""
    top = launch.stored_at(conversation_folder(launch))
    name = re.sub(r"[/\\:]", "-", str(launch.cwd).removeprefix("/"))
    return top if _chosen_folder(launch) else top / f"--{name}--"


def find(launch: mk.Launch, ref: str) -> Stored | None:
    """The conversation with exactly this id, from whichever working directory."""
    usual = launch.stored_at(agent_folder(launch) / "sessions")
    for paths in (folder(launch).glob("*.jsonl"), usual.glob("*/*.jsonl")):
        for stored in _readable(path for path in paths if path.name.endswith(f"_{ref}.jsonl")):
            if stored.ref == ref:
                return stored
    return None


def locate(launch: mk.Launch, conversation: str | Path) -> Stored:
    if isinstance(conversation, str):
        if (stored := find(launch, conversation)) is None:
            raise not_found(conversation)
        return stored
    try:
        stored = _identify(conversation)
    except FileNotFoundError as exc:
        raise mk.ConversationNotFound(f"{conversation} does not exist") from exc
    except OSError as exc:
        raise mk.HistoryError(f"can't read {conversation}: {exc.strerror}") from exc
    if stored is None:
        raise mk.HistoryError(
            f"{conversation} doesn't begin with Pi's session header; "
            "name a file that Pi wrote, in UTF-8"
        )
    return stored


def not_found(ref: str) -> mk.ConversationNotFound:
    return mk.ConversationNotFound(
        f"Pi has no conversation {ref!r}; list them with `meshkit history pi`"
    )


@mk.hookimpl
def meshkit_conversations(launch: mk.Launch) -> list[mk.StoredConversation]:
    found = []
    for stored in _readable(folder(launch).glob("*.jsonl")):
        # Different directories can share a folder, such as /a/b and /a-b.
        if stored.cwd == launch.cwd:
            with suppress(OSError):
                updated = datetime.fromtimestamp(stored.path.stat().st_mtime, UTC)
                title = _title(stored.path)
                found.append(mk.StoredConversation(stored.ref, updated, title, stored.cwd))
    return found


def _expand(launch: mk.Launch, path: str) -> Path:
    return launch.home / path[2:] if path == "~" or path.startswith("~/") else launch.cwd / path


def _readable(paths: Iterable[Path]) -> Iterator[Stored]:
    for path in paths:
        with suppress(OSError):
            if path.is_file() and (stored := _identify(path)):
                yield stored


def _identify(path: Path) -> Stored | None:
    header = next(_first_entries(path), {})
    if header.get("type") == "session" and isinstance(header.get("id"), str):
        return Stored(path, header["id"], Path(str(header.get("cwd"))))
    return None


def _title(path: Path) -> str | None:
    for entry in _first_entries(path):
        match entry:
            case {"type": "session_info", "name": str(name)}:
                return name[:_TITLE_LENGTH]
            case {"message": {"role": "user", "content": content}}:
                with suppress(AttributeError, KeyError, TypeError):
                    return " ".join(text_of(content)[:_TITLE_LENGTH].split())
    return None


def _first_entries(path: Path) -> Iterator[mk.Json]:
    with path.open("rb") as file:
        while line := file.readline(max(0, _HEAD_BYTES - file.tell())):
            if entry := mk.parse_record(line):
                yield entry
