"""Where Claude Code keeps its conversations."""

import itertools
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

import meshkit as mk

from ._prompts import read_prompt

REF = re.compile(r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")
_FOLDER_NAME_LENGTH = 200
_RECORDS_SEARCHED = 100
_LINE_BYTES = 64 * 1024 * 1024
_TITLE_LENGTH = 200


def config_folder(launch: mk.Launch) -> Path:
    return launch.cwd / (launch.env.get("CLAUDE_CONFIG_DIR") or launch.home / ".claude")


def not_found(ref: str) -> mk.ConversationNotFound:
    return mk.ConversationNotFound(
        f"Claude Code has no conversation {ref!r}; `meshkit history claude-code` lists them"
    )


def check_ref(ref: str) -> None:
    """`--resume` would also take a path or a title."""
    if not REF.fullmatch(ref):
        raise not_found(ref)


def find(launch: mk.Launch, ref: str) -> Path:
    check_ref(ref)
    files = [file for folder in _projects(launch) if (file := folder / f"{ref}.jsonl").is_file()]
    if not files:
        raise not_found(ref)
    return max(files, key=lambda file: file.stat().st_mtime)


def conversations(launch: mk.Launch) -> Iterator[mk.StoredConversation]:
    # Different directories can share this name, so it only narrows the search.
    name = re.sub(
        r"[^a-zA-Z0-9]", lambda other: "--" if other[0] > "\uffff" else "-", str(launch.cwd)
    )
    for folder in _projects(launch):
        if folder.name[:_FOLDER_NAME_LENGTH] != name[:_FOLDER_NAME_LENGTH]:
            continue
        for file in folder.glob("*.jsonl"):
            try:
                if REF.fullmatch(file.stem) and (found := _describe(file, launch.cwd)):
                    yield found
            except (OSError, mk.HistoryError):
                continue  # One unreadable file mustn't hide the others.


def _projects(launch: mk.Launch) -> list[Path]:
    folder = launch.stored_at(config_folder(launch) / "projects")
    try:
        return list(folder.iterdir())
    except FileNotFoundError:
        return []
    except OSError as exc:
        raise mk.HistoryError(f"can't read {folder}: {exc.strerror}") from exc


def _describe(file: Path, cwd: Path) -> mk.StoredConversation | None:
    held_in = first_prompt = None
    with file.open("rb") as opened:
        lines = iter(lambda: opened.readline(_LINE_BYTES), b"")
        for record in filter(
            None, map(mk.parse_record, itertools.islice(lines, _RECORDS_SEARCHED))
        ):
            held_in = held_in or record.get("cwd")
            first_prompt = read_prompt(record).typed
            if held_in and first_prompt and not first_prompt.startswith("/clear"):
                break
    if held_in != str(cwd):
        return None
    title = " ".join((_given_title(file) or first_prompt or "")[:_TITLE_LENGTH].split())
    updated_at = datetime.fromtimestamp(file.stat().st_mtime, UTC)
    return mk.StoredConversation(file.stem, updated_at, title or None, cwd)


def _given_title(file: Path) -> str | None:
    latest = mk.read_jsonl(file, "", _RECORDS_SEARCHED, opens_turn=lambda _: True).entries
    for field in ("customTitle", "aiTitle"):
        for entry in reversed(latest):
            if isinstance(title := entry.frame.get(field), str):
                return title
    return None
