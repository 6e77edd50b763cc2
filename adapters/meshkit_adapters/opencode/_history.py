"""OpenCode's stored messages into parts."""

import contextlib
import json
from collections.abc import Iterator
from datetime import UTC, datetime

import meshkit as mk
from meshkit_adapters.acp import AcpTranscript
from meshkit_adapters.acp._failures import code_of
from meshkit_adapters.acp._plugin_driver import DENIED

from ._driver import ending_of
from ._projector import OpenCodeProjector, usage_of

_NOISE = {"step-start", "snapshot", "patch", "file", "agent", "retry", "subtask"}
_ENDINGS: dict[str, mk.Outcome] = {"length": "length", "content-filter": "content-filter"}


def read(ref: str, messages: list[mk.Json]) -> mk.HistoryPage:
    entries = []
    for index, message in enumerate(messages):
        entries.append(entry := mk.HistoryEntry(json.dumps(message).encode(), str(index), message))
        with contextlib.suppress(LookupError, TypeError, ValueError, OverflowError, OSError):
            entry.identity = str(message["info"]["id"])
            created = datetime.fromtimestamp(message["info"]["time"]["created"] / 1000, UTC)
            entry.at = created.isoformat(timespec="milliseconds").replace("+00:00", "Z")
    return _Transcript(OpenCodeProjector(ref)).page(entries)


class _Transcript(AcpTranscript):
    projector: OpenCodeProjector

    def read(self, record: mk.Json) -> Iterator[mk.Part]:
        info, parts = record["info"], record["parts"]
        return self._asked(parts) if info["role"] == "user" else self._reply(info, parts)

    def _asked(self, parts: list[mk.Json]) -> Iterator[mk.Part]:
        texts = [part for part in parts if part["type"] == "text" and not part.get("ignored")]
        if prompt := "".join(part["text"] for part in texts if not part.get("synthetic")):
            yield from self.prompt(prompt)
        yield from (mk.Notice(part["text"], part["id"]) for part in texts if part.get("synthetic"))
        for part in parts:
            if part["type"] == "compaction":
                yield from () if part.get("auto") else self.prompt("/compact")
                yield from self.projector.compacted()
            elif part["type"] == "subtask" and not prompt:
                yield from self.prompt(part["prompt"])

    def _reply(self, info: mk.Json, parts: list[mk.Json]) -> Iterator[mk.Part]:
        if isinstance(model := info.get("modelID"), str):
            self.projector.model = model
        finish = info.get("finish")
        self.outcome = None if finish in (None, "tool-calls") else _ENDINGS.get(finish, "completed")
        for part in _last_attempt(parts):
            match part["type"]:
                case "text" | "reasoning" if info.get("summary"):
                    pass
                case "text":
                    yield from self.projector.text(str(part["text"]), message=info["id"])
                case "reasoning":
                    yield from self.projector.text(str(part["text"]), "reasoning", part["id"])
                case "tool":
                    yield from self._call(part["callID"], part["tool"], part["state"])
                case "step-finish":
                    self.projector.spend(usage_of(part))
                case other if other not in _NOISE:
                    yield mk.Unknown(other, part["id"])
        if error := info.get("error"):
            self.outcome, self.error = ending_of(error)
            data = error.get("data") or {}
            self.code = code_of(data.get("statusCode"), f"{self.error} {data.get('responseBody')}")

    def _call(self, call: str, name: str, state: mk.Json) -> Iterator[mk.Part]:
        yield from self.tool(call, name, state.get("input"))
        if state["status"] == "completed":
            yield from self.result(call, state.get("output"), "completed", state=state)
        elif state["status"] == "error":
            declined = state["error"].startswith("The user rejected permission")
            if declined:
                self.outcome = "completed"  # A denial of its own question ends the turn.
            declined = declined or state["error"].startswith(DENIED)
            yield from self.result(call, state["error"], "declined" if declined else "failed")


def _last_attempt(parts: list[mk.Json]) -> list[mk.Json]:
    """Return a message's parts without the text of attempts that broke off and were retried."""
    kept: list[mk.Json] = []
    attempt: list[mk.Json] = []
    for part in parts:
        if part["type"] == "step-start":
            kept += [p for p in attempt if p["type"] not in ("text", "reasoning")]
            attempt = []
        attempt.append(part)
        if part["type"] == "step-finish":
            kept += attempt
            attempt = []
    return kept + attempt
