"""Gemini's chat files: a log of edits, or in old versions one object, folded into messages."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import meshkit as mk
from meshkit_adapters.acp import AcpTranscript

SNAPSHOT = "<state_snapshot>"
_AFTER_A_SUMMARY = "Got it. Thanks for the additional context!"
_INJECTED = ("<session_context>", "<hook_context>")
_PEEK = 1024


@dataclass
class Message:
    record: mk.Json
    """Its last write."""
    entry: mk.HistoryEntry
    """Where it was first written."""
    state: Literal["said", "retracted", "copy", "compaction"] = "said"


def read_entries(path: Path) -> list[mk.HistoryEntry]:
    if (document := _single_object(path)) is None:
        return AcpTranscript.entries(path)
    messages = document.pop("messages", None)
    records = [document, *(m for m in messages or () if isinstance(m, dict))]
    return [mk.HistoryEntry(json.dumps(r).encode(), str(n), r) for n, r in enumerate(records)]


def _single_object(path: Path) -> mk.Json | None:
    try:
        with path.open("rb") as file:
            indented = file.read(_PEEK).decode("utf-8-sig", "replace").split()[:1] == ["{"]
        if not (indented or path.suffix == ".json"):
            return None
        document = mk.parse_record(path.read_bytes())
    except OSError:
        return None  # The reader of lines says what is wrong.
    if document is None and indented:
        raise mk.HistoryError(f"{path} is cut short or is not valid JSON")
    return document if document and isinstance(document.get("messages"), list) else None


def parts_of(record: mk.Json) -> list[mk.Json]:
    content = record.get("content")
    parts = content if isinstance(content, list) else [content]
    return [{"text": p} if isinstance(p, str) else p for p in parts if isinstance(p, str | dict)]


def texts_of(record: mk.Json) -> tuple[str, str]:
    """What was said in a message, and the context that Gemini put in it."""
    texts = [
        p["text"] for p in parts_of(record) if type(p.get("text")) is str and not p.get("thought")
    ]
    injected = [text for text in texts if text.lstrip().startswith(_INJECTED)]
    return "".join(text for text in texts if text not in injected), "\n".join(injected)


def prompt_of(record: mk.Json) -> str:
    """The text of a prompt, or "" for any other message."""
    if record.get("type") != "user" or any("functionResponse" in p for p in parts_of(record)):
        return ""
    return texts_of(record)[0]


def _acknowledges_a_summary(record: mk.Json) -> bool:
    made_by_gemini = record.get("type") == "gemini" and not record.get("tokens")
    return made_by_gemini and texts_of(record)[0] == _AFTER_A_SUMMARY


class Log:
    """Applies the edits. A compaction hides nothing that was said, and its copies add nothing."""

    def __init__(self, entries: list[mk.HistoryEntry]) -> None:
        self.session = ""
        self.messages: list[Message] = []
        self._current: dict[str, Message] = {}
        self._copying = False
        self._prompted = False
        for entry in entries:
            if entry.frame:
                self._apply(entry.frame, entry)

    def _apply(self, record: mk.Json, entry: mk.HistoryEntry) -> None:
        match record:
            case {"id": str(), "type": _}:
                self._write(record, entry)
                return
            case {"sessionId": str(session)} if "type" not in record:
                self.session = self.session or session
            case {"$rewindTo": str(target)} if target in self._current:
                while target in self._current:
                    self._retract_last()
            case {"$set": {"messages": list(messages)}}:
                self._replace([m for m in messages if isinstance(m, dict)], entry)
            case {"$patch": {"removeIds": list(removed)}}:
                self._retract_tail(set(map(str, removed)))
            case {"$set": _} | {"$patch": _} | {"$rewindTo": _}:
                pass  # These restate or mask messages for the model.
            case _:
                entry.parts.append(mk.Unknown("a record that is neither a message nor an edit"))
        self._copying = False

    def _write(self, record: mk.Json, entry: mk.HistoryEntry) -> None:
        if known := self._current.get(record["id"]):
            known.record = record
            return
        message = Message(record, entry, "copy" if self._copying else "said")
        if (prompt := prompt_of(record)).lstrip().startswith(SNAPSHOT):
            message.state, self._copying = "compaction", True
        elif self.messages and not self._copying and _acknowledges_a_summary(record):
            # The model left the tags off its summary.
            self.messages[-1].state, message.state, self._copying = "compaction", "copy", True
        self._prompted = self._prompted or bool(prompt)
        self._current[record["id"]] = message
        self.messages.append(message)

    def _replace(self, records: list[mk.Json], entry: mk.HistoryEntry) -> None:
        listed = {r["id"]: r for r in records if isinstance(r.get("id"), str)}
        new = [record for name, record in listed.items() if name not in self._current]
        if not new:
            self._retract_tail(self._current.keys() - listed.keys())
        self._copying = self._prompted and any(map(prompt_of, new))
        if self._copying and not any(SNAPSHOT in prompt_of(record) for record in new):
            self.messages.append(Message({"id": f"at-{entry.identity}"}, entry, "compaction"))
        for record in new:
            self._write(record, entry)

    def _retract_tail(self, removed: set[str]) -> None:
        """Only a removal from the end takes a turn back. Others just shorten the context."""
        while self._current and next(reversed(self._current)) in removed:
            self._retract_last()

    def _retract_last(self) -> None:
        message = self._current.popitem()[1]
        if message.state == "said":
            message.state = "retracted"
