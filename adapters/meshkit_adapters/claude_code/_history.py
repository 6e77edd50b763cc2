"""Projects stored conversations, in which a turn's start and end have to be inferred.

Records are read in file order. `parentUuid` would skip what came before a compaction, and the
results of parallel calls.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from dataclasses import field as default
from pathlib import Path
from typing import Any

from msgspec.structs import replace

import meshkit as mk

from .._unfinished import unfinished_turn
from . import _messages as messages
from ._calls import ABOUT_TASKS, Calls
from ._messages import field
from ._prompts import Prompt, read_prompt
from ._retractions import Retractions
from ._store import find
from ._subagents import Subagents, is_inline

_QUIET = frozenset(
    {
        *("api-request", "api-request-blob", "api-request-route", "api-request-shape"),
        *("queue-operation", "last-prompt", "cost-state", "tools-used", "call-started"),
        *("atis-latch", "mode", "permission-mode", "progress", "summary", "tag", "pr-link"),
        *("ai-title", "custom-title", "agent-name", "agent-color", "agent-setting"),
        *("file-history-snapshot", "file-history-delta", "attribution-snapshot"),
        *("content-replacement", "worktree-state", "relocated"),
    }
)
_UNCHECKED = "Auto mode could not check some actions, so they did not run"
_MALFORMED = (KeyError, TypeError, AttributeError)


@mk.hookimpl
def meshkit_history(
    launch: mk.Launch, conversation: str | Path, token: str, limit: int
) -> mk.HistoryPage:
    path = conversation if isinstance(conversation, Path) else find(launch, conversation)
    page = mk.read_jsonl(path, token, limit, opens_turn=_starts_page)
    calls = Calls(launch)
    if page.earlier and any(ABOUT_TASKS.search(entry.data) for entry in page.entries):
        calls.recall_tasks(path, int(page.entries[0].identity))
    page.entries = Subagents(path).insert(page.entries)
    reader = _Reader(calls)
    for entry in page.entries:
        if entry.frame:
            reader.read(entry)
    reader.finish(followed=page.followed)
    return page


def _is_bookkeeping(record: mk.Json) -> bool:
    """Whether a record only describes its conversation. What was said or done has a uuid."""
    about = "sessionId" in record and not record.keys() & {"uuid", "message", "content"}
    return about or str(record.get("type")) in _QUIET


def _is_manual_compaction(record: mk.Json) -> bool:
    return field(record, "compactMetadata").get("trigger") == "manual"


def _is_compact_command(prompt: Prompt) -> bool:
    return (prompt.typed or "").partition(" ")[0] == "/compact"


def _starts_page(record: mk.Json) -> bool:
    if is_inline(record):
        return False
    prompt = read_prompt(record)
    # /compact is stored after the compaction that it caused, and the two belong together.
    opens = prompt.typed is not None or prompt.notification is not None
    return _is_manual_compaction(record) or (opens and not _is_compact_command(prompt))


@dataclass
class _Turn:
    id: str | None = None
    last: mk.HistoryEntry | None = None
    """The latest entry that belongs to it. The end goes there."""
    unnamed: mk.HistoryEntry | None = None
    """The entry that opened it, while its id has to wait for the first reply."""
    end: mk.TurnEnded = default(default_factory=lambda: mk.TurnEnded("aborted"))
    """How it ended, if nothing more was stored."""
    over: bool = False
    model: str | None = None
    answered: bool = False
    """Whether it stops at an answer from a version that stored no stop reasons."""
    unchecked: bool = False
    """Whether auto mode dropped a call, for which the program fails the turn."""
    answers: dict[str, Any] = default(default_factory=dict)
    output: Any = None
    usage: dict[str | None, mk.Usage] = default(default_factory=dict)
    """By message, since each block's record repeats it."""

    @property
    def spent(self) -> mk.Usage | None:
        usage = sum(self.usage.values(), mk.Usage(0, 0, 0))
        return usage if usage.total else None


class _Reader:
    def __init__(self, calls: Calls) -> None:
        self._calls = calls
        self._turn = _Turn()
        self._model: str | None = None
        self._replies = messages.Replies()
        self._retractions = Retractions()
        self._compaction: mk.Compaction | None = None
        self._early: list[tuple[mk.HistoryEntry, mk.Compaction]] = []
        """A compaction whose /compact is still to come."""

    def read(self, entry: mk.HistoryEntry) -> None:
        record = entry.frame
        entry.at = record.get("timestamp")
        try:
            parent = record.get("parent_tool_use_id")
            parts = self._subagent(record, parent) if parent else self._main(entry)
            entry.parts += self._calls.apply(record, self._retractions.apply(record, parts))
        except _MALFORMED:
            entry.parts.append(mk.Unknown(f"a malformed {record.get('type')} record"))
        if entry.parts and self._turn.last:
            self._turn.last = entry

    def finish(self, *, followed: bool) -> None:
        self._place_early_compaction()
        turn = self._turn
        if followed or turn.over or turn.answered:
            self._end_turn()
        elif turn.last and (usage := turn.spent):
            turn.last.parts.append(replace(unfinished_turn(turn.id, usage), model=turn.model))

    def _subagent(self, record: mk.Json, parent: str) -> Iterator[mk.Part]:
        if record.get("type") == "assistant":
            self._count(record)
            yield from self._replies.parts(record, parent)
        elif record.get("type") == "user":
            yield from messages.tool_results(record, parent)

    def _main(self, entry: mk.HistoryEntry) -> Iterator[mk.Part]:
        record = entry.frame
        name = record.get("uuid") or f"record-{entry.identity}"
        match str(record.get("type")):
            case "assistant":
                yield from self._assistant(entry)
            case "user" if record.get("isCompactSummary") and self._compaction:
                self._compaction.text, self._compaction = messages.text_of(record), None
            case "user" if record.get("isCompactSummary"):
                yield mk.Compaction(name, messages.text_of(record))
            case "user":
                yield from self._user(entry, name)
            case "system" if read_prompt(record).typed:
                yield from self._user(entry, record.get("submitUuid") or name)
            case "attachment":
                yield from _attached(field(record, "attachment"), name)
            case "system":
                yield from self._system(entry, name)
            case kind if not _is_bookkeeping(record):
                yield mk.Unknown(kind, record.get("uuid"))

    def _system(self, entry: mk.HistoryEntry, name: str) -> Iterator[mk.Part]:
        record = entry.frame
        subtype = record.get("subtype")
        if subtype == "compact_boundary":
            self._compaction = mk.Compaction(name)
            if _is_manual_compaction(record):
                self._end_turn()
                self._early.append((entry, self._compaction))
            else:
                yield self._compaction
            return
        if subtype == "local_command":
            failure = messages.command_failure(record)
            self._settle("error" if failure else "completed", failure)
        elif subtype == "turn_duration":
            self._turn.over = True
        yield from messages.system_parts(record)

    def _assistant(self, entry: mk.HistoryEntry) -> Iterator[mk.Part]:
        record, turn = entry.frame, self._turn
        message = field(record, "message")
        if message.get("model") == "<synthetic>" and messages.text_of(record) == (
            "No response requested."
        ):
            return  # Written on resume, so that the user's turn doesn't come twice in a row.
        self._name_turn(record)
        self._count(record)
        turn.last, turn.model = entry, messages.model_of(record) or turn.model
        self._model = turn.model or self._model
        self._replies.expect(message.get("id"), record.get("apiBlockIndex"))
        parts = list(self._replies.parts(record, None))
        calls = [part for part in parts if isinstance(part, mk.ToolCall)]
        turn.answers |= {call.id: call.input for call in calls if call.name == "StructuredOutput"}
        stop = str(message.get("stop_reason"))
        turn.answered = False
        if messages.is_api_error(record):
            turn.end, turn.over = messages.api_error(record), True
        elif stop in messages.STOP_OUTCOMES and not calls:
            self._settle(messages.STOP_OUTCOMES[stop])
        else:
            # Older versions stored no stop reason.
            cut = calls or stop == "tool_use" or record.get("isAbortedMidStream")
            turn.end, turn.over = mk.TurnEnded("aborted" if cut else "completed"), False
            turn.answered = (
                not cut and "apiBlockIndex" not in record and bool(messages.text_of(record))
            )
        yield from parts

    def _user(self, entry: mk.HistoryEntry, name: str) -> Iterator[mk.Part]:
        record, prompt = entry.frame, read_prompt(entry.frame)
        self._turn.unchecked |= record.get("toolDenialKind") == "automode-unavailable"
        for result in messages.tool_results(record, None):
            if result.status == "completed" and result.call in self._turn.answers:
                self._turn.output = self._turn.answers[result.call]
                self._settle("completed")
            yield result
        if prompt.typed is not None:
            self._begin_turn(entry, prompt)
            self._turn.id = name
            self._turn.model = self._model if self._early else None  # A compaction names none.
            yield mk.TurnStarted(name)
            yield mk.UserMessage(name, prompt.typed)
            yield from (compaction for _, compaction in self._early)
            self._early.clear()
        elif prompt.notification is not None:
            self._begin_turn(entry, prompt)
            self._turn.unnamed = entry
            yield mk.Notice(prompt.notification, name)
        elif prompt.interrupted:
            self._name_turn(record)
            self._settle("aborted")
        elif prompt.command_output is not None:
            self._settle("completed")
            yield from messages.command_output(name, prompt.command_output)
        if prompt.context:
            yield mk.Notice(prompt.context, f"{name}:context")

    def _count(self, record: mk.Json) -> None:
        usage = messages.api_usage(field(field(record, "message"), "usage"))
        known = self._turn.usage.get(name := messages.reply_id(record))
        if known is None or usage.total > known.total:
            self._turn.usage[name] = usage

    def _settle(self, outcome: mk.Outcome, error: str | None = None) -> None:
        self._turn.end, self._turn.over = mk.TurnEnded(outcome, error), True

    def _name_turn(self, reply: mk.Json) -> None:
        if opener := self._turn.unnamed:
            self._turn.id, self._turn.unnamed = messages.reply_id(reply), None
            opener.parts.insert(0, mk.TurnStarted(self._turn.id))

    def _begin_turn(self, entry: mk.HistoryEntry, prompt: Prompt) -> None:
        self._end_turn()
        if not _is_compact_command(prompt):
            self._place_early_compaction()
        self._turn.last, self._replies = entry, messages.Replies()

    def _place_early_compaction(self) -> None:
        for entry, compaction in self._early:
            entry.parts.append(compaction)
        self._early.clear()

    def _end_turn(self) -> None:
        turn, self._turn = self._turn, _Turn()
        if turn.unchecked and turn.end.outcome == "completed":
            turn.end = mk.TurnEnded("error", _UNCHECKED)
        if turn.last and not turn.unnamed:
            end = replace(turn.end, usage=turn.spent, output=turn.output, model=turn.model)
            turn.last.parts.append(end)


def _attached(attachment: mk.Json, name: str) -> Iterator[mk.Part]:
    """Project input that joined a running turn. Other attachments are context for the model."""
    if attachment.get("type") != "queued_command":
        return
    text = "\n".join(messages.texts(messages.as_blocks(attachment.get("prompt"))))
    name = attachment.get("source_uuid") or name
    if messages.is_injected(attachment) or attachment.get("commandMode") == "task-notification":
        yield mk.Notice(text, name)
    else:
        yield mk.UserMessage(name, text)
