"""Pages of a conversation's file, read from its end.

The file is a tree, and the conversation is the path from its last entry to the root. A token is
an offset and the id of the entry at which that path goes on.
"""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

import meshkit as mk
from meshkit_adapters.pi._store import locate
from meshkit_adapters.pi._transcript import COMPACT, STEER, TURN_END, Transcript

_ANY_ENTRY = "*"
_MALFORMED = (AttributeError, KeyError, TypeError, ValueError)


@mk.hookimpl
def meshkit_history(
    launch: mk.Launch, conversation: str | Path, token: str, limit: int
) -> mk.HistoryPage:
    stored = locate(launch, conversation)
    offset, _, wanted = token.partition(":")
    entries: list[mk.HistoryEntry] = []
    openers: set[str] = set()
    prompt: mk.HistoryEntry | None = None
    length = 0
    earlier = None
    for entry in _branch_backward(stored.path, offset, wanted if token else _ANY_ENTRY, limit):
        # Whether a user's message opened a turn shows only in what came before it.
        if prompt and (role := _role(entry.frame)):
            if role == TURN_END or not _steered(prompt.frame, entry.frame):
                openers.add(prompt.identity)
                if length >= limit:
                    earlier = f"{prompt.identity}:{_parent(prompt.frame)}"
                    del entries[length:]
                    break
            prompt = None
        entries.append(entry)
        if _role(entry.frame) in ("user", COMPACT):
            prompt, length = entry, len(entries)
    entries.reverse()
    _add_parts(Transcript(stored.cwd, launch.home), entries, openers, followed=bool(token))
    return mk.HistoryPage(entries, earlier)


def _branch_backward(path: Path, token: str, wanted: str, limit: int) -> Iterator[mk.HistoryEntry]:
    """Give every entry, last first. Those of other branches lose their frame, and so stay raw."""
    while True:
        page = mk.read_jsonl(path, token, limit + 16, opens_turn=lambda _: True)
        for entry in reversed(page.entries):
            entry.at = entry.frame.get("timestamp")
            if entry.parts:
                wanted = _ANY_ENTRY  # The line that can't be read may be the parent.
            elif "parentId" in entry.frame:
                if wanted in (_ANY_ENTRY, entry.frame.get("id")):
                    wanted = _parent(entry.frame)
                else:
                    entry.frame = {}
            elif entry.frame.get("type") == "session" and wanted not in ("", _ANY_ENTRY):
                entry.parts.append(mk.Unknown("a gap: the file lacks an entry that others follow"))
            yield entry
        if page.earlier is None:
            return
        token = page.earlier


def _parent(entry: mk.Json) -> str:
    return str(entry.get("parentId", _ANY_ENTRY) or "")


def _role(entry: mk.Json) -> str | None:
    """The part that an entry plays in marking out turns, if any."""
    match entry:
        case {"type": "message", "message": {"role": "user" | "assistant" | "toolResult" as role}}:
            return str(role)
        case {"type": "custom", "customType": mark} if mark in (STEER, COMPACT, TURN_END):
            return str(mark)
    return None


def _steered(prompt: mk.Json, previous: mk.Json) -> bool:
    """Whether a message is a steer: marked as one, or typed before the last reply was stored."""
    if _role(previous) == STEER:
        return True
    try:
        stored_at = datetime.fromisoformat(previous["timestamp"]).timestamp()
        return bool(prompt["message"]["timestamp"] < round(stored_at * 1000))
    except _MALFORMED:
        return False


def _add_parts(
    transcript: Transcript, entries: list[mk.HistoryEntry], openers: set[str], *, followed: bool
) -> None:
    for index, entry in enumerate(entries):
        if not entry.frame:
            continue
        role = _role(entry.frame)
        if transcript.turn and entry.identity in openers:
            entries[index - 1].parts += transcript.close(aborted=not transcript.answered)
        if transcript.turn is None and role in ("user", "assistant"):
            entry.parts.append(mk.TurnStarted(transcript.open(entry.frame["message"])))
        try:
            if role == COMPACT:
                entry.parts.append(mk.TurnStarted(transcript.open(entry.frame["data"])))
                entry.parts += transcript.compact(entry.frame["data"])
            entry.parts += transcript.entry(entry.frame)
            if transcript.turn and role == TURN_END:
                entry.parts += transcript.end(entry.frame["data"])
        except _MALFORMED:
            entry.parts.append(mk.Unknown("an entry that isn't in Pi's format"))
    if transcript.turn and (followed or transcript.answered):
        entries[-1].parts += transcript.close(aborted=not transcript.answered)
    elif transcript.turn:
        entries[-1].parts += transcript.leave_open()
