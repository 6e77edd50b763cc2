"""Ids, and the conversation as it is stored."""

import itertools
from collections.abc import Sequence

from meshkit._base.errors import Unsupported
from meshkit._schema.events import Event
from meshkit._schema.frames import RawRecord
from meshkit.testing._conformance.history import Stored
from meshkit.testing._conformance.report import Broken, Untried
from meshkit.testing._conformance.rules.meanings import changed_lines
from meshkit.testing._conformance.rules.turns import SPOKEN, describe, ended
from meshkit.testing._conformance.run import Exchange, show
from meshkit.testing._conformance.scenario import Scenario
from meshkit.testing._recording.tape import Received

COMPARED = (*SPOKEN, "turn-start", "turn-end")
_FAILING = ("error", "model-not-found")


def ids_are_stable(scenario: Scenario) -> None:
    """An id names one event for good: in later turns, after a resume, and each time it is read.

    Ids come from a counter that starts again with each turn or process, or are made up at random
    when history is read.
    """
    ended(scenario, "repeat")
    resumed = scenario.second and scenario.second.runtime.launch.resume
    owners: dict[str, Exchange] = {}
    for exchange in scenario.exchanges if resumed else scenario.first.exchanges:
        if (turn := exchange.turn) and turn.id != turn.provider_id:
            problem = f"the {exchange.situation} turn has an earlier turn's id"
            raise Broken(f"{problem}, {turn.provider_id!r}", exchange.frames)
        for event in exchange.events:
            if event.kind in COMPARED and owners.setdefault(event.id, exchange) is not exchange:
                earlier = owners[event.id].situation
                problem = f"the {exchange.situation} turn's {describe(event)} has an id from the"
                raise Broken(f"{problem} {earlier} turn, and replaces that event", exchange.frames)
    if stored := scenario.stored:
        for one, other in zip(stored.events, stored.again, strict=False):
            if one.id != other.id:
                problem = f"history's {describe(one)} is {other.id!r} when it is read again"
                raise Broken(problem, _records_behind(stored, one))


def history_agrees(scenario: Scenario) -> None:
    """History has the events that were seen live, with the same ids, order and meaning.

    An id comes from a field that only live frames have. What the provider never stores belongs in
    `Offline.not_stored`.
    """
    stored, not_stored = _stored(scenario), scenario.setting.not_stored
    kinds = set(COMPARED) - not_stored
    history = [event for event in stored.events if event.kind in kinds]
    exchanges = [exchange for exchange in scenario.first.exchanges if not exchange.cut_short]
    by_id = "ids" not in not_stored
    known = {event.id for event in history}
    # What precedes the first prompt, such as a terminal's banner, belongs to no exchange.
    at, may_skip = 0, scenario.first.runtime.terminal
    for exchange in exchanges:
        if _labels(exchange) & not_stored:
            may_skip = True
            continue
        for live in (event for event in exchange.events if event.kind in kinds):
            if by_id and live.id not in known:
                there = f"; there it has {describe(history[at])}" if at < len(history) else ""
                problem = f"history lacks the {exchange.situation} turn's {describe(live)}{there}"
                raise Broken(problem, exchange.frames)
            while may_skip and at < len(history) and _difference(live, history[at], by_id):
                at += 1
            may_skip = False
            if at == len(history):
                problem = f"the {exchange.situation} turn's {describe(live)} is not in its place"
                raise Broken(f"{problem} in history, or differs there", exchange.frames)
            partial = exchange.outcome == "aborted" and live.kind != "user-message"
            if difference := _difference(live, history[at], by_id, partial=partial):
                problem = f"in the {exchange.situation} turn, {difference}"
                raise Broken(problem, exchange.frames + _records_behind(stored, history[at]))
            at += 1
    if at < len(history) and not may_skip:
        problem = f"history has {describe(history[at])}, which never showed live"
        raise Broken(problem, _records_behind(stored, history[at]))
    shown, kept = (
        [event.checklist for event in events if event.checklist][-1:]
        for events in (scenario.first.events, stored.events)
    )
    if shown != kept and "system" not in not_stored:
        raise Broken(f"the latest checklist is {shown!r:.200} live, {kept!r:.200} stored")


def paging(scenario: Scenario) -> None:
    """Paging backward comes to an end, and loses and repeats nothing, whatever the page size.

    A page's `earlier` token is off by one, or a stretch doesn't project the same on its own.
    """
    stored = _stored(scenario, judged_here=False)
    if stored.paging_error:
        raise Broken(f"paging failed: {stored.paging_error}")
    if not stored.events:
        raise Untried("history is empty")
    for size, events in stored.paged_events.items():
        _same_items([*map(describe, stored.events)], [*map(describe, events)], size, stored)
        paged = stored.paged_records[size]
        _same_items([*map(_name, stored.records)], [*map(_name, paged)], size, stored)


def _same_items(whole: Sequence[str], paged: Sequence[str], size: int, stored: Stored) -> None:
    for expected, found in itertools.zip_longest(whole, paged, fillvalue="nothing"):
        if expected != found:
            problem = f"pages of {size} give {found} where the whole history has {expected}"
            raise Broken(problem, show([Received(0, bytes(record)) for record in stored.records]))


def _name(record: RawRecord) -> str:
    return f"the record {record.provider_identity or record.cursor} ({record.data[:60]!r})"


def _stored(scenario: Scenario, *, judged_here: bool = True) -> Stored:
    if not any(exchange.outcome == "completed" for exchange in scenario.first.exchanges):
        raise scenario.unreached() if scenario.out_of_time else Untried("no turn completed")
    if scenario.first.runtime.conversation is None:
        raise Broken("the driver never yielded ConversationOpened", scenario.need("reply").frames)
    if (stored := scenario.stored) is None:
        raise scenario.unreached()
    if stored.error and judged_here and not isinstance(stored.error, Unsupported):
        raise Broken(f"history can't be read: {stored.error}", scenario.need("reply").frames)
    if stored.error:
        raise Untried(f"history can't be read: {stored.error}")
    return stored


def _labels(exchange: Exchange) -> set[str]:
    labels = {
        "interrupted": exchange.outcome == "aborted" or exchange.situation == "interrupt",
        "failed": exchange.outcome == "error" or exchange.situation in _FAILING,
        "denied": exchange.situation.startswith("denied"),
        "steered": exchange.situation == "steer",
    }
    return {label for label, applies in labels.items() if applies}


def _difference(live: Event, kept: Event, by_id: bool, *, partial: bool = False) -> str | None:
    if live.kind != kept.kind or (by_id and live.id != kept.id):
        return f"history has {describe(kept)} in the place of {describe(live)}"
    fields: dict[str, tuple[object, object]] = {
        "text": (None, None) if partial else ((live.text or "").strip(), (kept.text or "").strip()),
        "tool": (live.tool and live.tool.name, kept.tool and kept.tool.name),
        "outcome": (live.reason, kept.reason),
        "parent": (live.parent_id, kept.parent_id) if by_id else (None, None),
    }
    if not partial:
        there = _meaning(kept)
        fields |= {name: (value, there.get(name)) for name, value in _meaning(live).items()}
    if kept.usage or kept.model:  # Many programs store neither.
        fields["model"] = live.model, kept.model
    for name, (ours, theirs) in fields.items():
        if ours != theirs:
            return f"the {name} of {describe(live)} is {ours!r:.200} live, {theirs!r:.200} stored"
    return None


def _meaning(event: Event) -> dict[str, object]:
    """The neutral fields. A stored diff may lack its lines of context, so those don't count."""
    if tool := event.tool:
        changes = [(each.kind, each.path, each.to, changed_lines(each)) for each in tool.changes]
        return {"kind": tool.kind, "command": tool.command, "paths": tool.paths, "diff": changes}
    note = event.diagnostic
    return {"code": note and note.code, "retry_at": note and note.retry_at}


def _records_behind(stored: Stored, event: Event) -> tuple[str, ...]:
    names = {source.provider_identity for source in event.provenance.contract_events} - {None}
    behind = [record for record in stored.records if record.provider_identity in names]
    return tuple(f"stored {line}" for line in show([Received(0, bytes(r)) for r in behind]))
