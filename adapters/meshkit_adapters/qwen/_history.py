"""Qwen Code's chat files."""

import contextlib
import itertools
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

import meshkit as mk
from meshkit_adapters.acp import AcpTranscript
from meshkit_adapters.acp._built_ins import stored_diff
from meshkit_adapters.acp._failures import code_of
from meshkit_adapters.acp._plugin_driver import DENIED

from ._projector import QwenProjector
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
    for path in _chats(launch):
        # Folder names are lossy, so the directory in the records decides.
        if (prompt := _first_prompt(path)).get("cwd") == str(launch.cwd):
            with contextlib.suppress(OSError):
                updated = datetime.fromtimestamp(path.stat().st_mtime, UTC)
                yield mk.StoredConversation(path.stem, updated, _text(prompt)[:_TITLE], launch.cwd)


def held_in(launch: mk.Launch, ref: str) -> Path | None:
    """Return the folder in which a conversation was held, if there is such a conversation."""
    with contextlib.suppress(mk.ConversationNotFound):
        if isinstance(cwd := _first_prompt(find(launch, ref)).get("cwd"), str):
            return Path(cwd)
    return None


def _first_prompt(path: Path) -> mk.Json:
    with contextlib.suppress(OSError), path.open("rb") as file:
        records = filter(None, map(mk.parse_record, itertools.islice(file, _OPENING_LINES)))
        return next((record for record in records if record.get("type") == "user"), {})
    return {}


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


def _unbridged(call: mk.Json) -> tuple[str, object]:
    """Return a call's tool and arguments. One that was searched for is called through another."""
    match call:
        case {"name": "tool_call", "args": {"name": str(name), **rest}}:
            return name, rest.get("arguments")
    return call["name"], call.get("args")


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
            case "user", "notification":
                yield from self._notified(record)
            case "user", _:
                yield mk.Notice(_text(record), record["uuid"])
            case "assistant", _:
                yield from self._reply(record)
            case "tool_result", _:
                yield from self._results(record)
            case "system", "chat_compression":
                yield from self.projector.compacted()
            case "system", "slash_command":
                yield from self._command(record["systemPayload"])
            case "system", "ui_telemetry":
                self._note(record["systemPayload"]["uiEvent"])
            case "system", _:
                pass
            case other, _:
                yield mk.Unknown(other)

    def _notified(self, record: mk.Json) -> Iterator[mk.Part]:
        """Show a background task's result, which starts a turn unless one is under way."""
        if self.outcome:
            task = (record.get("systemPayload") or {}).get("backgroundTask") or {}
            yield from self.unprompted(task.get("taskId", ""))
        yield from self.projector.notice(_text(record))

    def _command(self, command: mk.Json) -> Iterator[mk.Part]:
        """Show what a slash command answered."""
        if command.get("phase") == "result":
            self.outcome = "completed"
            for item in command.get("outputHistoryItems") or ():
                if item.get("type") == "assistant" and "contextCompression" not in item:
                    yield from self.projector.text(str(item.get("text", "")))

    def _reply(self, record: mk.Json) -> Iterator[mk.Part]:
        self._note_model(record)
        counts = record.get("usageMetadata")
        self.outcome = "completed" if counts else "aborted"
        for part in record["message"]["parts"]:
            if call := part.get("functionCall"):
                self.outcome = None
                yield from self.tool(call["id"], *_unbridged(call))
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
        about = record.get("toolCallResult") or {}
        ending, display = about.get("status"), about.get("resultDisplay")
        for part in record["message"]["parts"]:
            if answer := part.get("functionResponse"):
                response = answer.get("response") or {}
                error = str(response.get("error") or "")
                status = "failed" if error or ending in ("error", "cancelled") else "completed"
                if error.endswith("was canceled by the user."):
                    status, self.outcome = "declined", "completed"  # A denial ends the turn.
                elif error.startswith(DENIED):
                    status = "declined"
                elif ending == "cancelled":
                    self.outcome = self.outcome or "aborted"
                told = [*record["message"]["parts"], *answer.get("parts", ())]
                fields = {"display": display, "told": told, "content": stored_diff(display)}
                yield from self.result(
                    answer["id"], error or response.get("output"), status, **fields
                )

    def _note(self, event: mk.Json) -> None:
        if event.get("event.name") == "qwen-code.api_error" and self.outcome is None:
            self.outcome, self.error = "error", event.get("error_message")
            self.code = code_of(event.get("status_code"), str(self.error))
            self._note_model(event)

    def _note_model(self, record: mk.Json) -> None:
        if isinstance(model := record.get("model"), str):
            self.projector.model = model
