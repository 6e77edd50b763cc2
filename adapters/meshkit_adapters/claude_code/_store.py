"""Where Claude Code keeps its conversations."""

import itertools
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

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
    """Refuse a ref that isn't an id, since `--resume` would also take a path or a title."""
    if not REF.fullmatch(ref):
        raise not_found(ref)


def find(launch: mk.Launch, ref: str) -> Path:
    check_ref(ref)
    files = [file for folder in _projects(launch) if (file := folder / f"{ref}.jsonl").is_file()]
    if not files:
        raise not_found(ref)
    return max(files, key=lambda file: file.stat().st_mtime)


@mk.hookimpl
def meshkit_conversations(launch: mk.Launch) -> Iterator[mk.StoredConversation]:
    # Different directories can share this name, so it only narrows the search.
    name = re.sub(
        r"[^a-zA-Z0-9]", lambda other: "--" if other[0] > "\uffff" else "-", str(launch.cwd)
    )
    for folder in _projects(launch):
        files = [file for file in folder.glob("*.jsonl") if REF.fullmatch(file.stem)]
        if folder.name[:_FOLDER_NAME_LENGTH] == name[:_FOLDER_NAME_LENGTH] or _is_orphaned(files):
            for file in files:
                with suppress(OSError, mk.HistoryError):  # One bad file mustn't hide the others.
                    if found := _describe(file, launch.cwd):
                        yield found


def _projects(launch: mk.Launch) -> list[Path]:
    folder = launch.stored_at(config_folder(launch) / "projects")
    try:
        return list(folder.iterdir())
    except FileNotFoundError:
        return []
    except OSError as exc:
        raise mk.HistoryError(f"can't read {folder}: {exc.strerror}") from exc


def _is_orphaned(files: list[Path]) -> bool:
    """Whether the directory of a project's conversations is gone, as it is after a rename."""
    for file in files:
        with suppress(OSError):
            if began_in := _opening(file)[0]:
                return not Path(began_in).is_dir()
    return False


def _describe(file: Path, cwd: Path) -> mk.StoredConversation | None:
    began_in, first_prompt = _opening(file)
    if began_in != str(cwd) and not (began_in and _moved_to(file, Path(began_in), cwd)):
        return None
    title = " ".join((_given_title(file) or first_prompt or "")[:_TITLE_LENGTH].split())
    updated_at = datetime.fromtimestamp(file.stat().st_mtime, UTC)
    return mk.StoredConversation(file.stem, updated_at, title or None, cwd)


def _opening(file: Path) -> tuple[str | None, str | None]:
    """The directory in which a conversation began, and its first prompt."""
    began_in = first_prompt = None
    with file.open("rb") as opened:
        for line in itertools.islice(_lines(opened), _RECORDS_SEARCHED):
            record = mk.parse_record(line) or {}
            if began_in is None and isinstance(record.get("cwd"), str):
                began_in = record["cwd"]
            first_prompt = read_prompt(record).typed or first_prompt
            if began_in and first_prompt and not first_prompt.startswith("/clear"):
                break
    return began_in, first_prompt


def _moved_to(file: Path, began_in: Path, cwd: Path) -> bool:
    """Whether the program moved the conversation to `cwd`, or went on there after a rename."""
    keys = ["relocatedCwd"] if began_in.is_dir() else ["relocatedCwd", "cwd"]
    quoted = json.dumps(str(cwd), ensure_ascii=False).encode(errors="replace")
    with file.open("rb") as opened:
        records = (mk.parse_record(line) or {} for line in _lines(opened) if quoted in line)
        return any(str(cwd) in map(record.get, keys) for record in records)


def _lines(file: BinaryIO) -> Iterator[bytes]:
    return iter(lambda: file.readline(_LINE_BYTES), b"")


def _given_title(file: Path) -> str | None:
    latest = mk.read_jsonl(file, "", _RECORDS_SEARCHED, opens_turn=lambda _: True).entries
    for field in ("customTitle", "aiTitle"):
        for entry in reversed(latest):
            if isinstance(title := entry.frame.get(field), str):
                return title
    return None
