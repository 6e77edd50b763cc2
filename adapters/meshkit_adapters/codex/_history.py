"""Pages of a conversation, across the files that it forked from, was reverted to or started.

A token is `<forks>:<place>`: how many files back the file is, and `read_jsonl`'s token there.
"""

import heapq
import re
import sys
from collections.abc import Iterable
from pathlib import Path

import meshkit as mk
from meshkit_adapters.codex import _records
from meshkit_adapters.codex._home import store_home
from meshkit_adapters.codex._rollouts import Rollout
from meshkit_adapters.codex._store import Store
from meshkit_adapters.codex._stored_turn import MALFORMED, StoredTurn
from meshkit_adapters.codex._usage import Meter

_TOKEN = re.compile(r"([0-9]{1,3}):(.+)")
_MAX_FORKS = 999
_MAX_NESTING = 16
_TURNS_TO_LOOK_BACK = 32


@mk.hookimpl
def meshkit_conversations(launch: mk.Launch) -> Iterable[mk.StoredConversation]:
    return Store(store_home(launch)).conversations(launch.cwd)


@mk.hookimpl
def meshkit_history(
    launch: mk.Launch, conversation: str | Path, token: str, limit: int
) -> mk.HistoryPage:
    home = store_home(launch)
    if isinstance(conversation, Path):
        store, rollout = Store(home, conversation), Rollout(conversation)
    else:
        store = Store(home)
        rollout = store.find(conversation)
    forks, place = _parse(token)
    thread = rollout.thread
    for _ in range(forks):
        if (base := store.base_of(rollout)) is None:
            raise _no_such_place()
        rollout = base[0]
    page = rollout.read(place, limit)
    if not (token or page.entries or isinstance(conversation, Path)):
        # Codex makes the file a moment before it writes the first record.
        raise mk.ConversationNotFound(f"Codex has stored nothing of {conversation!r} yet")
    if not (token or rollout.header or any(_is_codex(entry.frame) for entry in page.entries)):
        raise mk.HistoryError(f"{rollout.path} holds no Codex conversation; name a rollout file")
    meter = _meter_before(store, rollout, page.earlier)
    turns = _turns(rollout, page, None)
    page.entries = []
    for turn in turns:
        followed = page.followed or turn is not turns[-1]
        counted = rollout.thread == thread and not rollout.copied(turn.id, turn.entries[-1].at)
        turn.project(meter, followed=followed, counted=counted)
        page.entries += _with_subagents(store, turn, (rollout.thread,), counted=counted)
    if page.earlier is not None:
        page.earlier = f"{forks}:{page.earlier}"
    elif forks < _MAX_FORKS:
        try:
            if base := store.base_of(rollout):
                page.earlier = f"{forks + 1}:{base[1]}"
        except mk.HistoryError as exc:
            page.entries.insert(0, _gap(f"{rollout.thread}:base", "Earlier turns", exc, None))
    return page


def meter_at_end(home: Path, conversation: str) -> Meter:
    """Return a meter that starts from what the conversation has spent, if its file tells."""
    store = Store(home)
    try:
        return _meter_before(store, store.find(conversation), "")
    except mk.HistoryError:
        return Meter()


def _parse(token: str) -> tuple[int, str]:
    if not token:
        return 0, ""
    if not (match := _TOKEN.fullmatch(token)):
        raise _no_such_place()
    return int(match[1]), match[2]


def _no_such_place() -> mk.InvalidCursor:
    return mk.InvalidCursor("the cursor names no place in this history; start from the latest page")


def _is_codex(frame: mk.Json) -> bool:
    known = frame.get("type") in ("session_meta", "event_msg", "response_item", "message")
    return known or _records.opens_unmarked_turn(frame)


def _turns(rollout: Rollout, page: mk.HistoryPage, parent: str | None) -> list[StoredTurn]:
    spans: list[list[mk.HistoryEntry]] = []
    for entry in page.entries:
        if not spans or rollout.opens_turn(entry.frame):
            spans.append([])
        spans[-1].append(entry)
    return [StoredTurn(span, parent) for span in spans]


def _meter_before(store: Store, rollout: Rollout, place: str | None) -> Meter:
    """Return a meter at the total before `place`, which the next turn may open by repeating."""
    meter = Meter()
    try:
        for _ in range(_TURNS_TO_LOOK_BACK):
            if place is None:
                if (base := store.base_of(rollout)) is None:
                    break
                rollout, place = base
            page = rollout.read(place, 1)
            totals = (_records.token_counts(entry.frame) for entry in reversed(page.entries))
            if counts := next(filter(None, totals), None):
                meter.start_at(counts["total_token_usage"])
                break
            place = page.earlier
    except (mk.HistoryError, *MALFORMED):
        pass  # The page that has those records reports it.
    return meter


def _with_subagents(
    store: Store, turn: StoredTurn, ancestors: tuple[str, ...], *, counted: bool
) -> list[mk.HistoryEntry]:
    """Return the turn's entries, and among them by time those of the subagents that it started."""
    entries = turn.entries
    for index, call, thread in reversed(turn.spawns):
        if thread not in ancestors and len(ancestors) <= _MAX_NESTING:
            nested = _subagent(store, call, (*ancestors, thread), counted=counted)
            later = heapq.merge(entries[index + 1 :], nested, key=lambda entry: entry.at or "")
            entries = [*entries[: index + 1], *later]
    return entries


def _subagent(
    store: Store, call: str, lineage: tuple[str, ...], *, counted: bool
) -> list[mk.HistoryEntry]:
    thread = lineage[-1]
    try:
        rollout = store.find(thread)
        page = rollout.read("", sys.maxsize)
    except mk.HistoryError as exc:
        return [_gap(f"{thread}:gap", "The subagent's turns", exc, call)]
    entries, meter = [], Meter()
    if page.earlier:
        cause = f"it is too long to nest; read the conversation {thread}"
        entries.append(_gap(f"{thread}:gap", "The subagent's earlier turns", cause, call))
    turns = _turns(rollout, page, call)
    for turn in turns:
        turn.project(meter, followed=turn is not turns[-1], counted=counted)
        # A subagent's file may begin with a copy of its parent's context.
        if turn.opened and not rollout.copied(turn.id, turn.entries[-1].at):
            entries += _with_subagents(store, turn, lineage, counted=counted)
    return entries


def _gap(name: str, what: str, cause: object, parent: str | None) -> mk.HistoryEntry:
    notice = mk.Notice(f"{what} can't be shown: {cause}", name, "warning", parent=parent)
    return mk.HistoryEntry(b"", name, parts=[notice])
