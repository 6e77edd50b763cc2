"""Takes a tape through an adapter's driver and projector, with no program and no waiting."""

import base64
import heapq
import itertools
import re
from collections import deque
from collections.abc import Iterable, Sequence
from contextlib import suppress

from msgspec.structs import replace

from meshkit._adapting.adapter import Adapter
from meshkit._adapting.driver import CONTROLS
from meshkit._base.errors import ControlError, NotRunning, QuestionExpired
from meshkit._journal.epoch import Epoch
from meshkit._journal.sqlite import SqliteJournal
from meshkit._runner.machine import Machine
from meshkit._runner.outputs import Timer
from meshkit._runner.recorder import Action, Recorder
from meshkit._schema.approvals import Answer
from meshkit._schema.effects import Spawn, Write
from meshkit._schema.events import Event
from meshkit._schema.frames import Remove, Upsert
from meshkit._schema.framing import LineFramer, Oversize, TerminalFramer, encode_frame, parse_record
from meshkit._schema.images import Image
from meshkit._schema.launch import Launch
from meshkit._schema.parts import Json, Projector, TurnEnded
from meshkit._schema.questions import AgentQuestion
from meshkit.testing._recording.tape import (
    Answered,
    Called,
    Exited,
    Overruled,
    Received,
    Replied,
    Started,
    Step,
    Woke,
    Wrote,
)

_ID = re.compile(r"[\w.:-]{8,200}", re.ASCII)


def events_of(epoch: Epoch, after: int = 0, through: int | None = None) -> list[Event]:
    """The events that changed between two commits, each as it then stood."""
    events: dict[str, Event] = {}
    while batches := epoch.read(after):
        after = batches[-1].last
        wanted = (batch for batch in batches if through is None or batch.last <= through)
        for operation in (change.operation for batch in wanted for change in batch.changes):
            if isinstance(operation, Upsert):
                events[operation.event.id] = operation.event
            elif isinstance(operation, Remove):
                events.pop(operation.event_id, None)
    return list(events.values())


class Playback:
    """A driver makes up new ids on each run, and the taped answers quote the old ones. So each
    write is compared with the taped one, and an id that differs is replaced in what is read.

    A sleep ends where it did on the tape. One that the tape lacks ends by the tape's clock.

    A driver may have learnt a JSON-RPC request since the tape was made. One whose method the tape
    never has is refused with the code `"not-recorded"`, and later replies are renumbered to match.
    """

    def __init__(self, adapter: Adapter, launch: Launch, tape: Sequence[Step]) -> None:
        driver = adapter._driver(launch)
        project: Projector | None = adapter._call(  # type: ignore[assignment]
            "projector", object, launch=launch, driver=driver
        )
        self.renamed: dict[str, str] = {}
        self.written: list[bytes] = []
        self._tape = tape
        self._epoch = Epoch(SqliteJournal(), "oep_playback")
        self._machine = Machine(driver, launch.preapproved_names)
        self._recorder = Recorder(self._machine, project or (lambda _: None), self._epoch)
        self._framer: LineFramer | TerminalFramer = LineFramer()
        self._expected = deque(step.data for step in tape if isinstance(step, Wrote))
        self._methods = {(parse_record(data) or {}).get("method") for data in self._expected}
        self._renumbered: dict[str, int] = {}
        self._timers: list[tuple[float, int, Timer]] = []
        self._wakes_ahead = {(s.sleep, s.seconds) for s in tape if isinstance(s, Woke)}
        self._taped_timers: dict[int, Timer] = {}
        self._questions: list[str] = []
        self._overruled = {step.turn: step for step in tape if isinstance(step, Overruled)}
        self._turns = itertools.count()
        self._machine.end_checks.append(self._overrule)
        self._now = 0.0
        self._reading = False

    def run(self, *, piece: int | None = None) -> list[Event]:
        """With `piece`, the output arrives that many bytes at a time."""
        try:
            self._machine.run("start")
            self._settle()
            for step in self._tape:
                self._pass_time(step.at)
                self._take(step, piece)
            self._end(TurnEnded("aborted"))
            return events_of(self._epoch)
        finally:
            self._epoch.journal.close()

    def _take(self, step: Step, piece: int | None) -> None:
        self._reading = isinstance(step, Received)
        match step:
            case Received(_, data):
                data = self._rename(data)
                size = piece or len(data) or 1
                for start in range(0, len(data), size):
                    if records := self._framer.feed(data[start : start + size]):
                        self._act(self._recorder.record([*map(self._renumber, records)]))
            case Called():
                with suppress(ControlError):  # It was refused in the taped run too.
                    self._call(step)
            case Answered(_, call, decision, reason):
                with suppress(ControlError):  # The turn's end has cancelled it again.
                    call = self._rename(call.encode()).decode()
                    self._machine.approve(call, Answer(decision, reason))
            case Replied(_, number, chosen, cause) if 0 <= number < len(self._questions):
                with suppress(QuestionExpired):  # The driver or the turn's end has closed it again.
                    answer = tuple(chosen) if chosen else None
                    self._machine.answer(self._questions[number], answer, cause)
            case Woke(_, sleep, seconds):
                self._wakes_ahead.discard((sleep, seconds))
                if timer := self._taped_timers.pop(sleep, None):
                    self._machine.wake(timer)
            case Exited(_, code):
                self._act(self._recorder.record(self._framer.finish()))
                self._machine.run("exited", code)
                self._end(TurnEnded("error", f"the program exited with code {code}"))
        self._settle()

    def _call(self, called: Called) -> None:
        machine, method, arguments = self._machine, called.method, called.arguments
        match method:
            case "send":
                images = [Image(kind, base64.b64decode(data)) for kind, data in called.images]
                machine.send(str(arguments[0]), images)
            case "compact":
                machine.compact()
            case "configure":
                machine.configure(called.settings)
            case "resize" | "keys" | "models" | "commands":
                machine.run(CONTROLS[method], *arguments)
            case "steer" | "interrupt":
                machine.control(method, *arguments)

    def _overrule(self, end: TurnEnded) -> TurnEnded:
        if (step := self._overruled.get(next(self._turns))) is None:
            return end
        verdict = {name: getattr(step, name) for name in ("outcome", "error", "code", "output")}
        return replace(end, **verdict)

    def _end(self, end: TurnEnded) -> None:
        self._machine.shut_down(NotRunning("the recording has ended"), end)
        self._act(self._recorder.settle(final=True))

    def _pass_time(self, until: float) -> None:
        while self._timers and self._timers[0][0] <= until:
            self._now, _, timer = heapq.heappop(self._timers)
            self._machine.wake(timer)
            self._settle()
        self._now = until

    def _settle(self) -> None:
        self._act(self._recorder.settle())

    def _act(self, actions: Iterable[Action]) -> None:
        for action in actions:
            match action:
                case Spawn(argv):
                    self._recorder.terminal = action.terminal
                    self._framer = TerminalFramer() if action.terminal else LineFramer()
                    taped = next((s.argv for s in self._tape if isinstance(s, Started)), [])
                    self._compare(_words(taped), _words(argv))
                case Write(bytes(data)):
                    self.written.append(data)
                    self._match(parse_record(data))
                case AgentQuestion():
                    self._questions.append(action.id)
                case Timer(seconds, _, number) if (number, seconds) in self._wakes_ahead:
                    self._taped_timers[number] = action
                case Timer(seconds, _, number):
                    due = self._now + max(seconds, 0.001)
                    heapq.heappush(self._timers, (due, number, action))

    def _match(self, frame: Json | None) -> None:
        """Pair a write with the next one on the tape, unless the tape lacks such a request."""
        match frame:
            case {"id": key, "method": str(method)} if self._lacks(method):
                error = {"code": "not-recorded", "message": f"the recording has no {method}"}
                self._machine.receive({"id": key, "error": error})
                self._settle()
            case _ if self._expected:
                taped = parse_record(self._expected.popleft())
                self._compare(taped, frame)
                match taped, frame:
                    case {"id": int(old), "method": _}, {"id": int(new), "method": _} if old != new:
                        self._renumbered[str(old)] = new

    def _lacks(self, method: str) -> bool:
        """Whether the taped run went on without this request, and wasn't just cut short."""
        return method not in self._methods and (bool(self._expected) or self._reading)

    def _renumber(self, record: bytes | Oversize) -> bytes | Oversize:
        if self._renumbered and isinstance(record, bytes):
            reply = parse_record(record) or {}
            if "method" not in reply and (key := self._renumbered.get(str(reply.get("id")))):
                return encode_frame(reply | {"id": key})
        return record

    def _compare(self, old: object, new: object) -> None:
        if isinstance(old, dict) and isinstance(new, dict):
            for key in old.keys() & new.keys():
                self._compare(old[key], new[key])
        elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
            for pair in zip(old, new, strict=True):
                self._compare(*pair)
        elif old != new and all(isinstance(id, str) and _ID.fullmatch(id) for id in (old, new)):
            self.renamed.setdefault(str(old), str(new))

    def _rename(self, data: bytes) -> bytes:
        for old, new in self.renamed.items():
            data = data.replace(old.encode(), new.encode())
        return data


def _words(argv: Sequence[object]) -> list[str]:
    return [str(argument).rpartition("=")[2] for argument in argv]
