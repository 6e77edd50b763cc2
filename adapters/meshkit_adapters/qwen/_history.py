"""Qwen Code's chat files."""

import contextlib
import itertools
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

import meshkit as mk
from meshkit_adapters.acp import AcpTranscript

from ._driver import QwenProjector
from ._setup import runtime_folder

_OPENING_LINES = 20
_TITLE = 200


def find(launch: mk.Launch, ref: str) -> Path:
    for path in _chats(launch):
        if path.stem == ref:
            return path
    raise mk.ConversationNotFound(f"qwen has no conversation {ref!r} in {runtime_folder(launch)}")


@mk.hookimpl
def meshkit_conversations(launch: mk.Launch) -> Iterator[mk.StoredConversation]:
    """Folder names are lossy, so the directory in the records decides."""
    for path in _chats(launch):
        with contextlib.suppress(OSError), path.open("rb") as file:
            for record in filter(
                None, map(mk.parse_record, itertools.islice(file, _OPENING_LINES))
            ):
                if record.get("cwd") != str(launch.cwd):
                    break
                if record.get("type") == "user":
                    updated = datetime.fromtimestamp(path.stat().st_mtime, UTC)
                    title = _text(record)[:_TITLE]
                    yield mk.StoredConversation(path.stem, updated, title, launch.cwd)
                    break


def read(path: Path) -> mk.HistoryPage:
    entries = AcpTranscript.entries(path)
    session = next(filter(None, (entry.frame.get("sessionId") for entry in entries)), None)
    # Claude Code's and Gemini's files have such ids too, but their prompts have no parts.
    prompts = [entry.frame for entry in entries if entry.frame.get("type") == "user"]
    if (entries and session is None) or (prompts and not any(map(_has_parts, prompts))):
        raise mk.HistoryError(f"{path} is not a Qwen Code conversation")
    for entry in entries:
        entry.at = entry.frame.get("timestamp")
    return _Transcript(QwenProjector(str(session)), _rewound(entries)).page(entries)


def _chats(launch: mk.Launch) -> Iterator[Path]:
    return launch.stored_at(runtime_folder(launch) / "projects").glob("*/chats/*.jsonl")


def _rewound(entries: list[mk.HistoryEntry]) -> set[str]:
    """A rewind takes back all that came after its parent."""
    kept: dict[str, None] = {}
    rewound = set()
    for record in (entry.frame for entry in entries):
        parent = record.get("parentUuid")
        if record.get("subtype") == "rewind" and (parent is None or str(parent) in kept):
            while kept and next(reversed(kept)) != parent:
                rewound.add(kept.popitem()[0])
        if isinstance(name := record.get("uuid"), str):
            kept[name] = None
    return rewound


def _has_parts(record: mk.Json) -> bool:
    return isinstance(message := record.get("message"), dict) and "parts" in message


def _text(record: mk.Json) -> str:
    match record:
        case {"systemPayload": {"displayText": str(text)}}:
            return text
        case {"message": {"parts": list(parts)}}:
            return "".join(str(part.get("text", "")) for part in parts if isinstance(part, dict))
    return ""


class _Transcript(AcpTranscript):
    def __init__(self, projector: QwenProjector, rewound: set[str]) -> None:
        super().__init__(projector)
        self._rewound = rewound

    def read(self, record: mk.Json) -> Iterator[mk.Part]:
        kind = record["type"], record.get("subtype")
        if record.get("uuid") in self._rewound or record.get("isSidechain"):
            return
        match kind:
            case "user", None:
                yield from self.prompt(_text(record))
            case "user", "mid_turn_user_message":
                yield from self.projector.steered(_text(record))
            case "user", _:
                yield mk.Notice(_text(record), record["uuid"])
            case "assistant", _:
                yield from self._reply(record)
            case "tool_result", _:
                yield from self._results(record)
            case "system", "chat_compression":
                yield mk.Compaction(record["uuid"])
            case "system", "ui_telemetry":
                self._note(record["systemPayload"]["uiEvent"])
            case "system", _:
                pass
            case other, _:
                yield mk.Unknown(other)

    def _reply(self, record: mk.Json) -> Iterator[mk.Part]:
        counts = record.get("usageMetadata")
        self.outcome = "completed" if counts else "aborted"
        for part in record["message"]["parts"]:
            if call := part.get("functionCall"):
                self.outcome = None
                yield from self.tool(call["id"], call["name"], call.get("args"))
            elif "text" in part:
                text = str(part["text"])
                say = self.projector.text
                yield from say(text, "reasoning") if part.get("thought") else say(text)
        if counts:
            self.projector.spend(
                {
                    "inputTokens": counts.get("promptTokenCount"),
                    "outputTokens": counts.get("candidatesTokenCount"),
                    "totalTokens": counts.get("totalTokenCount"),
                    "thoughtTokens": counts.get("thoughtsTokenCount"),
                    "cachedReadTokens": counts.get("cachedContentTokenCount"),
                }
            )

    def _results(self, record: mk.Json) -> Iterator[mk.Part]:
        ending = (record.get("toolCallResult") or {}).get("status")
        for part in record["message"]["parts"]:
            if answer := part.get("functionResponse"):
                response = answer.get("response") or {}
                error = str(response.get("error") or "")
                status = "failed" if error or ending in ("error", "cancelled") else "completed"
                if error.endswith("was canceled by the user."):
                    status, self.outcome = "declined", "completed"  # A denial ends the turn.
                elif ending == "cancelled":
                    self.outcome = self.outcome or "aborted"
                yield from self.result(answer["id"], error or response.get("output"), status)

    def _note(self, event: mk.Json) -> None:
        if event.get("event.name") == "qwen-code.api_error" and self.outcome is None:
            self.outcome, self.error = "error", event.get("error_message")
