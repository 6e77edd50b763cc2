"""From operations that revise events, to each event once, in its final form and in order."""

from collections import OrderedDict
from collections.abc import Iterable

from meshkit._events import Event
from meshkit._frames import Operation, Remove, Upsert

_REMEMBERED = 10_000


class Finals:
    """Text is final when it stops streaming. A tool call can still gain arguments or an approval,
    so it is final once its result, its subagent or later text shows that the provider has moved on.

    With `asking`, a call that waits for approval also comes at once, for the caller to answer.
    """

    def __init__(self, *, asking: bool = False) -> None:
        self._asking = asking
        self._waiting: OrderedDict[str, Event] = OrderedDict()
        self._open_calls: set[str] = set()
        self._given: OrderedDict[str, None] = OrderedDict()

    def take(self, operations: Iterable[Operation]) -> list[Event]:
        events: list[Event] = []
        for operation in operations:
            if isinstance(operation, Remove):
                self._waiting.pop(operation.event_id, None)
                self._given.pop(operation.event_id, None)
            elif isinstance(operation, Upsert):
                events += self._note(operation.event)
        return events

    def finish(self) -> list[Event]:
        """The rest, but for text that is still streaming."""
        events = [event for event in self._waiting.values() if not event.streaming]
        return [self._give(event) for event in events]

    def _note(self, event: Event) -> list[Event]:
        earlier = self._waiting.get(event.id)
        if event.id not in self._given:
            self._waiting[event.id] = event
        if earlier is None:
            self._settle_calls(event)
        events = self.finish() if event.kind == "turn-end" else self._leading_finals()
        newly_pending = event.approval == "pending" and not (earlier and earlier == event)
        return [*events, event] if self._asking and newly_pending else events

    def _settle_calls(self, event: Event) -> None:
        self._open_calls.discard(event.parent_id or "")
        if event.kind == "tool-call":
            self._open_calls.add(event.id)
        elif event.kind == "tool-result" and event.tool:
            self._open_calls.discard(event.tool.call_id or "")
        elif event.kind == "turn-end":
            self._open_calls.clear()
        elif event.kind in ("assistant-message", "reasoning"):
            self._open_calls = {
                call
                for call in self._open_calls
                if call in self._waiting and self._waiting[call].parent_id != event.parent_id
            }

    def _leading_finals(self) -> list[Event]:
        events = []
        while self._waiting:
            event = next(iter(self._waiting.values()))
            if event.streaming or event.id in self._open_calls or event.approval == "pending":
                break
            events.append(self._give(event))
        return events

    def _give(self, event: Event) -> Event:
        del self._waiting[event.id]
        self._given[event.id] = None
        if len(self._given) > _REMEMBERED:
            self._given.popitem(last=False)
        return event
