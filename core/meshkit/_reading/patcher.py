"""Turns the journal's changes into the operations that one subscriber needs."""

from collections.abc import Iterable
from dataclasses import dataclass

from msgspec.structs import replace

from meshkit._journal.epoch import Epoch
from meshkit._journal.protocol import Batch
from meshkit._schema.events import Event
from meshkit._schema.frames import Append, Operation, Remove, Upsert

# Sending a growing message whole after each chunk would cost the square of its length. So it is
# sent only while the total stays within a multiple of its length; a pause may use the reserve.
_BUDGET = 18
_BUDGET_IN_A_PAUSE = 22
_ALLOWANCE = 64 * 1024
_OVERHEAD = 400


@dataclass(slots=True)
class _Growing:
    event: Event
    pieces: list[str]
    length: int
    spent: int = 0
    envelopes: int = 0
    withheld: bool = False

    def whole(self) -> Upsert:
        self.pieces = ["".join(self.pieces)]
        self.spent += self.length + _OVERHEAD
        self.withheld = False
        return Upsert(replace(self.event, text=self.pieces[0]))

    def affords(self, budget: int) -> bool:
        return self.spent + self.length <= budget * self.length + _ALLOWANCE


class Patcher:
    """An event's first operation is always a whole upsert, so a stream may begin anywhere."""

    def __init__(self, epoch: Epoch, *, append: bool) -> None:
        self._epoch = epoch
        self._append = append
        self._growing: dict[str, _Growing] = {}
        self._awaited: set[str] = set()
        self.wasteful = False
        """Whether appends last came so small that their envelopes cost over half of a long text."""

    @property
    def withholding(self) -> bool:
        return any(g.withheld and g.affords(_BUDGET_IN_A_PAUSE) for g in self._growing.values())

    def release(self) -> list[Operation]:
        """What was held back, now that the provider has paused."""
        growing = self._growing.values()
        return [g.whole() for g in growing if g.withheld and g.affords(_BUDGET_IN_A_PAUSE)]

    def fold(self, batches: Iterable[Batch]) -> list[Operation]:
        """At most one operation an event. A list is text to append; None, a growing event."""
        touched: dict[str, Upsert | Remove | list[str] | None] = {}
        self.wasteful = False
        for batch in batches:
            for change in batch.changes:
                match change.operation:
                    case Append(event_id, text) if growing := self._growing.get(event_id):
                        growing.pieces.append(text)
                        growing.length += len(text)
                        if (unsent := touched.setdefault(event_id, [])) is not None:
                            assert isinstance(unsent, list)
                            unsent.append(text)
                    case Append(event_id) if event := self._catch_up(event_id, change.position):
                        self._grow(event)
                        touched[event_id] = None
                    case Upsert(event) if event.streaming:
                        self._grow(event)
                        touched[event.id] = None
                    case Upsert(event) as operation:
                        self._forget(event.id)
                        touched[event.id] = operation
                    case Remove(event_id) as operation:
                        self._forget(event_id)
                        touched.pop(event_id, None)
                        touched[event_id] = operation
        return list(filter(None, map(self._operation, touched, touched.values())))

    def _operation(
        self, event_id: str, how: Upsert | Remove | list[str] | None
    ) -> Operation | None:
        if isinstance(how, (Upsert, Remove)):
            return how
        growing = self._growing[event_id]
        if self._append:
            if how is None:
                return growing.whole()
            growing.pieces.clear()
            growing.envelopes += _OVERHEAD
            self.wasteful |= growing.envelopes > growing.length // 2 + _ALLOWANCE
            return Append(event_id, "".join(how))
        if growing.affords(_BUDGET):
            return growing.whole()
        growing.withheld = True
        return None

    def _grow(self, event: Event) -> None:
        earlier = self._growing.get(event.id)
        text = event.text or ""
        self._awaited.discard(event.id)
        self._growing[event.id] = _Growing(
            event, [text], len(text), earlier.spent if earlier else 0
        )

    def _forget(self, event_id: str) -> None:
        self._growing.pop(event_id, None)
        self._awaited.discard(event_id)

    def _catch_up(self, event_id: str, position: int) -> Event | None:
        """An event that began before this stream did. If a later upsert is due, wait for that."""
        if event_id not in self._awaited:
            stored = self._epoch.journal.event(self._epoch.id, event_id)
            if stored is not None and stored.changed < position:
                return self._epoch.with_appends(stored, position)
            self._awaited.add(event_id)
        return None
