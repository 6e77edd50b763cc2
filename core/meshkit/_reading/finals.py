"""From operations that revise events, to each event once, in its final form and in order."""

from collections import OrderedDict
from collections.abc import Callable, Iterable

from meshkit._schema.events import Event
from meshkit._schema.frames import Operation, Remove, Upsert

_REMEMBERED = 10_000
OpenApproval = Callable[[str], str | None]


class Finals:
    """Text is final when it stops streaming. A tool call can still gain arguments or an approval,
    so it is final once its result, its subagent or later text shows that the provider has moved on.

    With `asking`, a call that waits for approval also comes at once, for the caller to answer.
    `open_approval` names the approval that a call waits for now, so that each is shown once.
    A call whose approval outlives its turn is held for the answer, unless reading `one_turn`.
    """

    def __init__(
        self,
        *,
        asking: bool = False,
        open_approval: OpenApproval | None = None,
        one_turn: bool = False,
    ) -> None:
        self._one_turn = one_turn
        self._asking = asking
        self._open_approval = open_approval
        self._asked: dict[str, object] = {}
        self._waiting: OrderedDict[str, Event] = OrderedDict()
        self._open_calls: dict[str | None, set[str]] = {}  # By parent.
        self._given: OrderedDict[str, None] = OrderedDict()

    def take(self, operations: Iterable[Operation]) -> list[Event]:
        events: list[Event] = []
        for operation in operations:
            if isinstance(operation, Remove):
                self._close_call(operation.event_id)
                for held in (self._waiting, self._given, self._asked):
                    held.pop(operation.event_id, None)
                events += self._leading_finals()
            elif isinstance(operation, Upsert):
                events += self._note(operation.event)
        return events

    def finish(self, *, hold_pending: bool = False) -> list[Event]:
        """The rest, but for text that is still streaming."""
        events = [
            event
            for event in self._waiting.values()
            if not event.streaming and not (hold_pending and event.approval == "pending")
        ]
        return [self._give(event) for event in events]

    def _note(self, event: Event) -> list[Event]:
        if event.streaming and event.kind == "tool-result":
            return []  # Its place is where it ends, so a long command holds up nothing behind it.
        if event.id not in self._given:
            if event.id not in self._waiting:
                self._settle_calls(event)
            self._waiting[event.id] = event
        if event.kind == "turn-end":
            events = self.finish(hold_pending=not self._one_turn)
        else:
            events = self._leading_finals()
        if event.question and event.id in self._waiting:
            events.append(self._give(event))  # The agent waits, so nothing ahead of it will settle.
        return [*events, event] if self._asking and self._newly_asks(event) else events

    def _newly_asks(self, event: Event) -> bool:
        earlier = self._asked.pop(event.id, None)
        if event.approval != "pending":
            return False
        question = self._open_approval(event.id) if self._open_approval else event
        self._asked[event.id] = question
        return question not in (None, earlier)

    def _settle_calls(self, event: Event) -> None:
        self._close_call(event.parent_id)
        if event.kind == "tool-call":
            self._open_calls.setdefault(event.parent_id, set()).add(event.id)
        elif event.kind == "tool-result" and event.tool:
            self._close_call(event.tool.call_id)
        elif event.kind == "turn-end":
            self._open_calls.clear()
        elif event.kind in ("assistant-message", "reasoning"):
            self._open_calls.pop(event.parent_id, None)
        elif event.question:
            for call in filter(_may_have_asked, self._waiting.values()):
                self._close_call(call.id)

    def _close_call(self, call_id: str | None) -> None:
        if call := self._waiting.get(call_id or ""):
            self._open_calls.get(call.parent_id, set()).discard(call.id)

    def _leading_finals(self) -> list[Event]:
        events = []
        while self._waiting:
            event = next(iter(self._waiting.values()))
            is_open = event.id in self._open_calls.get(event.parent_id, ())
            if event.streaming or is_open or event.approval == "pending":
                break
            events.append(self._give(event))
        return events

    def _give(self, event: Event) -> Event:
        del self._waiting[event.id]
        self._given[event.id] = None
        if len(self._given) > _REMEMBERED:
            self._given.popitem(last=False)
        return event


def _may_have_asked(call: Event) -> bool:
    """Whether a question can be this call's. One made beside it may not have been approved yet."""
    if call.kind != "tool-call" or call.tool is None:
        return False
    return call.tool.kind == "question" or (call.approval == "allowed" and not call.tool.changes)
