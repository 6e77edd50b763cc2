"""Gemini's stored messages into parts."""

from collections.abc import Iterator
from pathlib import Path

import meshkit as mk
from meshkit_adapters.acp import AcpTranscript
from meshkit_adapters.acp._built_ins import stored_diff
from meshkit_adapters.acp._failures import code_of
from meshkit_adapters.acp._plugin_driver import DENIED

from ._log import Log, Message, parts_of, prompt_of, read_entries, texts_of
from ._projector import GeminiProjector

_INTERRUPTED = "[The previous response was interrupted before it completed.]"


def read(path: Path, projector: GeminiProjector) -> mk.HistoryPage:
    entries = read_entries(path)
    log = Log(entries)
    if entries and not (log.session or log.messages):
        raise mk.HistoryError(f"{path} is not a Gemini CLI conversation")
    projector.conversation = log.session
    # One line may hold many messages, so each is projected apart and then put back in its line.
    slots = [mk.HistoryEntry(b"", "", {"message": message}) for message in log.messages]
    _Transcript(projector, log).page(slots)
    for message, slot in zip(log.messages, slots, strict=True):
        message.entry.parts += slot.parts
        message.entry.at = message.entry.at or message.record.get("timestamp")
    return mk.HistoryPage(entries)


class _Transcript(AcpTranscript):
    projector: GeminiProjector

    def __init__(self, projector: GeminiProjector, log: Log) -> None:
        super().__init__(projector)
        # A call that was denied has its result only in the message after it.
        self._responses = {
            name: response
            for message in log.messages
            if message.state == "said"
            for name, response in _responses(parts_of(message.record))
        }

    def read(self, record: mk.Json) -> Iterator[mk.Part]:
        message: Message = record["message"]
        stored = message.record
        if message.state == "compaction":
            yield from self.projector.compacted(prompt_of(stored) or None)
        elif message.state == "retracted" and (prompt := prompt_of(stored)):
            self.projector.skip(prompt)
        elif message.state == "said":
            yield from self._said(stored)

    def _said(self, record: mk.Json) -> Iterator[mk.Part]:
        text, injected = texts_of(record)
        match record["type"]:
            case "user":
                awaited = self.outcome or not self._open
                wordless = awaited and not (text or injected or any(_responses(parts_of(record))))
                yield from self.prompt(text) if prompt_of(record) or wordless else ()
                if injected:
                    yield mk.Notice(injected, record["id"])
            case "gemini" if text == _INTERRUPTED:
                self.outcome = "aborted"
            case "gemini":
                yield from self._reply(record, text)
            case "info" | "warning" | "error" as level:
                if text:
                    yield mk.Notice(text, record["id"], None if level == "info" else level)
                if level == "error" and self.outcome is None:
                    self.outcome, self.error, self.code = "error", text, code_of(None, text)
            case other:
                yield mk.Unknown(other, record["id"])

    def _reply(self, record: mk.Json, text: str) -> Iterator[mk.Part]:
        for thought in record.get("thoughts") or ():
            subject, description = thought.get("subject", ""), thought.get("description", "")
            yield from self.projector.thought(f"**{subject}**\n{description}")
        yield from self.projector.text(text)
        if isinstance(model := record.get("model"), str):
            self.projector.model = model
        if tokens := record.get("tokens"):
            names = ("input", "output", "cached", "thoughts")
            self.projector.count(*(int(tokens.get(name) or 0) for name in names))
        calls = record.get("toolCalls") or ()
        self.outcome = None if calls else "completed"
        for call in calls:
            yield from self._call(call)

    def _call(self, call: mk.Json) -> Iterator[mk.Part]:
        name, status = call["id"], call.get("status")
        response = dict(_responses(call.get("result") or [])).get(name) or self._responses.get(name)
        error = str((response or {}).get("error") or "")
        if status == "scheduled" and error.endswith("not found in registry."):
            return  # Gemini shows no client a call to a tool that it lacks.
        yield from self.tool(name, call["name"], call.get("args"))
        if response is not None or status in ("success", "error", "cancelled"):
            by_gemini = status == "cancelled" or error.endswith("was canceled by the user.")
            declined = by_gemini or error.startswith(DENIED)
            failed = "declined" if declined else "failed" if error or status == "error" else None
            output = error or (response or {}).get("output", response)
            told = call.get("result") or [{"functionResponse": {"response": response or {}}}]
            diff = stored_diff(call.get("resultDisplay"))
            yield from self.result(name, output, failed or "completed", told=told, content=diff)


def _responses(parts: list[mk.Json]) -> Iterator[tuple[str, mk.Json]]:
    for part in parts:
        match part:
            case {"functionResponse": {"id": str(name), "response": dict(response)}}:
                yield name, response
