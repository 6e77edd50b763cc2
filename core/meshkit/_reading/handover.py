"""Making a bounded account of a conversation, for another provider to start from."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple, Unpack

import msgspec
from anyio.from_thread import start_blocking_portal

from meshkit._adapting.adapter import Adapter, load_adapter
from meshkit._base.errors import ConversationNotFound
from meshkit._reading.history import History
from meshkit._runner.options import MemberOptions, describe_launch, prepare_launch
from meshkit._schema.events import Event
from meshkit._schema.handover import NOTICE_ID, account_of, quoted

if TYPE_CHECKING:
    from meshkit._schema.launch import Launch

MAX_CHARACTERS = 60_000
_MAX_MESSAGE = 6000
_MAX_TOOL_TEXT = 600
_SPEAKERS = {"user-message": "user", "assistant-message": "agent", "context-compaction": "summary"}


class _Entry(NamedTuple):
    line: str
    shortened: bool


def prepare_with_handover(adapter: Adapter, **options: Unpack[MemberOptions]) -> Launch:
    """Prepare a launch, and read the conversation that it takes over, if any. This blocks."""
    launch = prepare_launch(adapter, **options)
    if launch.handover is None:
        return launch
    provider, ref = launch.handover
    source = load_adapter(provider)
    stored = describe_launch(source, cwd=launch.cwd, env=options.get("env"), resume=ref)
    with start_blocking_portal() as portal:
        events = portal.call(History(source, stored, ref).events)
    return launch.model_copy(update={"handover_account": describe(provider, ref, events)})


def describe(provider: str, ref: str, events: Sequence[Event]) -> str:
    """Return the account: the first entry, which set the task, and as many of the latest as fit."""
    entries = list(_entries([event for event in events if event.parent_id is None]))
    if not entries:
        raise ConversationNotFound(f"{provider}'s conversation {ref!r} has nothing to hand over")
    room, start = MAX_CHARACTERS - len(entries[0].line), len(entries)
    while start > 1 and (room := room - len(entries[start - 1].line) - 1) >= 0:
        start -= 1
    first, latest = entries[0], entries[start:]
    omitted = Counter(filter(None, map(_never_included, events)))
    omitted["older entries"] = start - 1
    omitted["middles of long texts"] = sum(entry.shortened for entry in (first, *latest))
    listed = ", ".join(f"{what} ({count})" for what, count in omitted.items() if count)
    notice = (
        f"Handed over from {provider}'s conversation {ref}, with {1 + len(latest)} of its "
        f"{len(entries)} messages and tool calls. Left out: {listed or 'nothing'}."
    )
    gap = [quoted({"gap": f"{start - 1} entries are left out"})] if start > 1 else []
    return account_of(notice, [first.line, *gap, *(entry.line for entry in latest)])


def _entries(events: Sequence[Event]) -> Iterator[_Entry]:
    results = {event.id: event for event in events if event.kind == "tool-result"}
    for event in events:
        if event.kind in _SPEAKERS and event.text:
            yield _entry(_MAX_MESSAGE, {_SPEAKERS[event.kind]: event.text})
        elif event.kind == "tool-call" and (tool := event.tool):
            result = results.get(f"{event.id}:result")
            fields = {
                "tool": tool.name,
                "input": tool.command or msgspec.json.encode(tool.input).decode(),
                "status": (result and result.tool and result.tool.status) or "unfinished",
                "result": (result and result.text) or "",
            }
            yield _entry(_MAX_TOOL_TEXT, fields)
        elif event.checklist and event.text:
            yield _entry(_MAX_MESSAGE, {"checklist": event.text})
        elif event.kind == "turn-end" and event.reason != "completed":
            yield _entry(_MAX_MESSAGE, {"turn ended": str(event.reason)})


def _entry(limit: int, fields: dict[str, str]) -> _Entry:
    half = limit // 2
    kept = {
        name: text if len(text) <= limit else f"{text[:half]} […] {text[-half:]}"
        for name, text in fields.items()
    }
    return _Entry(quoted(kept), kept != fields)


def _never_included(event: Event) -> str | None:
    if event.parent_id is not None:
        return "subagents' events"
    if event.kind == "reasoning":
        return "passages of reasoning"
    if event.tool and event.tool.images:
        return "tools' pictures"
    if event.id == NOTICE_ID:
        return "accounts of earlier handovers"
    return "notices" if event.kind in ("system", "unknown") and not event.checklist else None
