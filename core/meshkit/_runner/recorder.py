"""Takes records through the projector and the driver, and commits the result before it shows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from meshkit._base.errors import JournalError
from meshkit._base.ids import now
from meshkit._journal.epoch import Epoch
from meshkit._journal.protocol import Batch
from meshkit._runner.machine import Machine
from meshkit._runner.outputs import (
    ApprovalAnswered,
    ApprovalAsked,
    Fault,
    QuestionClosed,
    Timer,
    TurnClosed,
    TurnOpened,
)
from meshkit._runner.projection import Projection
from meshkit._schema.approvals import Answer, Approval
from meshkit._schema.effects import ConversationOpened, Resize, Spawn, Write
from meshkit._schema.events import ApprovalState, Event, Source
from meshkit._schema.framing import (
    UNDECODABLE,
    Oversize,
    decode_frame,
    parse_record,
    terminal_frame,
    valid_text,
)
from meshkit._schema.parts import (
    Delta,
    Json,
    ModeChanged,
    Notice,
    Part,
    Projector,
    TurnEnded,
    TurnStarted,
)
from meshkit._schema.questions import AgentQuestion
from meshkit._schema.tools import Tool
from meshkit._system.sandbox import Hints

_STATES: dict[str, ApprovalState] = {"allow": "allowed", "deny": "denied", "cancel": "cancelled"}
_STRAY_BYTES = 2000


@dataclass(frozen=True)
class ApprovalClosed:
    approval: Approval
    answer: Answer


Action = (
    Spawn
    | Write
    | Resize
    | Timer
    | TurnOpened
    | TurnClosed
    | ConversationOpened
    | Approval
    | ApprovalClosed
    | AgentQuestion
    | QuestionClosed
    | Event
    | ModeChanged
)


class Recorder:
    """Writes a process's records, and the events that they make, to its epoch.

    `record` and `settle` commit, and return what may now be acted on. They raise `JournalError`.
    """

    def __init__(
        self, machine: Machine, projector: Projector, epoch: Epoch, *, replaying: bool = False
    ) -> None:
        self.projection = Projection(
            source=lambda position: Source(epoch.cursor(position)),
            recall=epoch.recall,
            cwd=str(machine.launch.cwd),
            on_tool=self._note_tool,
        )
        self.approvals: dict[str, Approval] = {}
        self.on_tool: Callable[[Event], None] = lambda _: None
        """Sees each call and result before the next record is read, and so before its commit."""
        self.retry: Notice | None = None
        """The notice that a model request failed, until the provider shows anything else."""
        self.terminal = False
        self.hints: Hints | None = None
        self.stray = b""
        """The latest output that wasn't a frame, to explain a failed start."""
        self._machine = machine
        self._projector = projector
        self._epoch = epoch
        self._replaying = replaying
        self._actions: list[Action] = []
        # While a turn's end is held: the batch that it belongs to, and the records after it.
        self._unfinished: list[bytes | None] = []
        self._unread: list[bytes | Oversize] = []

    def record(self, records: Sequence[bytes | Oversize]) -> list[Action]:
        machine, unread = self._machine, iter(records)
        if machine.held_end:
            self._unread += records
            return []
        projection, project, extend = self.projection, self._projector, self.projection.extend
        receive, outputs = machine.receive, machine.outputs
        decode = terminal_frame if self.terminal else decode_frame
        skim = getattr(project, "skim", None)
        projection.at = now()
        kept: list[bytes | None] = []
        position = self._epoch.head
        # This loop runs for every frame, so it keeps to local names and few calls.
        for record in unread:
            projection.position = position = position + 1
            if skim:
                try:
                    if extend(skim(record)):
                        kept.append(record)  # type: ignore[arg-type]
                        continue
                except Exception:  # It is no plain delta, so it goes the usual way.
                    pass
            if isinstance(record, Oversize):
                kept.append(None)
                projection.report(str(record), severe=True)
                continue
            kept.append(record)
            try:
                frame: Json | None = decode(record)
            except UNDECODABLE:
                frame = self._salvage(record)
            if frame is None:
                continue
            parts: tuple[Part, ...] = ()
            try:
                parts = tuple(project(frame) or ())
            except Exception as exc:
                self._report_fault(exc, record)
            receive(frame)
            # A frame's events belong inside the turn that it opens or closes.
            if outputs:
                self._take_opening()
            for part in parts:
                if type(part) is not Delta or not extend(part):
                    self._add(part, record)
            if machine.held_end:
                self._unfinished, self._unread = kept, list(unread)
                return []
            if outputs and self._take_outputs():
                # Changes to one event merge within a batch, and none may merge across a turn's end.
                self._commit(kept)
                kept = []
        self._commit(kept)
        return self._drain()

    def settle(self, *, final: bool = False) -> list[Action]:
        """Commit what a control, a timer or the exit caused, at a position with no record."""
        if self._unfinished:
            return []
        self.projection.at = now()
        self.projection.position = self._epoch.head + 1
        if final:
            self.projection.close_streams(subagents=True)
        self._take_outputs()
        self._commit(None)
        return self._drain()

    def release_end(self, notices: list[Notice]) -> list[Action]:
        """End the held turn with these notices in it, and take the records that have waited."""
        self._machine.outputs += notices
        self._machine.release_end()
        kept, unread = self._unfinished, self._unread
        self._unfinished, self._unread = [], []
        if kept:
            self._take_outputs()
            self._commit(kept)
        return (self._drain() if kept else self.settle()) + self.record(unread)

    def _note_tool(self, event: Event) -> None:
        self.on_tool(event)
        self._actions.append(event)
        if self.hints and (hint := self.hints.for_tool(event)):
            self._add(Notice(hint, severity="warning"))

    def _drain(self) -> list[Action]:
        actions, self._actions = self._actions, []
        return actions

    def _commit(self, records: list[bytes | None] | None) -> None:
        changes = self.projection.flush()
        if records and (secrets := self.projection.secrets):
            records = [record and secrets.masked_record(record) for record in records]
        if records or changes:
            at = self.projection.at or now()
            self._epoch.commit(Batch(self._epoch.head + 1, at, records or [None], changes))

    def _salvage(self, record: bytes) -> Json | None:
        frame = parse_record(record)
        if frame is None and record.strip():
            self.projection.report("the provider wrote a line that is not a JSON object", record)
            self.stray = (self.stray + record[-_STRAY_BYTES:])[-_STRAY_BYTES:]
        return frame

    def _add(self, part: Part, record: bytes = b"") -> None:
        try:
            if type(part) in (TurnStarted, TurnEnded) and not self._replaying:
                raise TypeError("live, only the driver may start or end a turn")
            self.projection.add(part)
            if type(part) is not Notice:
                self.retry = None
            elif part.code and part.code != "quota-exhausted":  # That one is only nearly so.
                self.retry = part
            if type(part) is ModeChanged:
                self._actions.append(part)
        except JournalError:
            raise
        except Exception as exc:
            self._report_fault(exc, record)

    def _report_fault(self, exc: Exception, record: bytes = b"") -> None:
        problem = f"the adapter couldn't project this record: {type(exc).__name__}: {exc}"
        self.projection.report(problem, record)

    def _take_opening(self) -> None:
        outputs = self._machine.outputs
        edge = next((o for o in outputs if isinstance(o, TurnOpened | TurnClosed)), None)
        if isinstance(edge, TurnOpened):
            for _ in range(outputs.index(edge) + 1):
                self._take(outputs.pop(0))

    def _take_outputs(self) -> bool:
        """Returns whether a turn ended."""
        outputs = self._machine.drain()
        for output in outputs:
            self._take(output)
        return any(isinstance(output, TurnClosed) for output in outputs)

    def _take(self, output: object) -> None:
        match output:
            case Spawn() | Write() | Resize() | Timer():
                self._actions.append(output)
            case ConversationOpened(str(ref)):
                self.projection.conversation = ref
                self._actions.append(output)
            case TurnOpened(turn):
                turn.position = self.projection.position
                turn.id = self.projection.unused_turn_id(str(turn.id))
                self.projection.add(TurnStarted(turn.id))
                for hint in self.hints.for_turn() if self.hints else ():
                    self._add(Notice(hint, severity="warning"))
                self._actions.append(output)
            case TurnClosed():
                self._end_turn(output)
            case ApprovalAsked():
                self._open_approval(output)
            case ApprovalAnswered(asked, answer):
                if answer != "allow" or not asked.ask.routine:
                    self.projection.mark_approval(asked.ask.call, _STATES[answer])
                self._actions.append(ApprovalClosed(self.approvals.pop(asked.id), answer))
            case AgentQuestion():
                self.projection.add_question(output)
                self._actions.append(output)
            case QuestionClosed(question, chosen):
                for secret in (chosen or ()) if question.secret else ():
                    self.projection.secrets.add(secret)
                self._add(_notice_of(output))
                self._actions.append(output)
            case Fault(error):
                self.projection.report(str(error))
            case _:
                self._add(output)  # type: ignore[arg-type]

    def _end_turn(self, closed: TurnClosed) -> None:
        try:
            self.projection.add(closed.turn.end or TurnEnded())
        except (ValueError, TypeError) as exc:
            # The turn must still end, or its reader would wait for ever.
            closed.turn.end = TurnEnded("error", f"the adapter's TurnEnded is invalid: {exc!r}")
            self.projection.add(closed.turn.end)
        self._actions.append(closed)

    def _open_approval(self, asked: ApprovalAsked) -> None:
        ask, summary = asked.ask, self.projection.secrets.masked(valid_text(str(asked.ask.summary)))
        arguments = summary if ask.input is None else ask.input
        state: ApprovalState | None = None if ask.routine else "pending"
        try:
            event = self.projection.mark_approval(ask.call, state, str(ask.tool), arguments)
        except (TypeError, ValueError):
            event = self.projection.mark_approval(ask.call, state, str(ask.tool), summary)
        tool = event.tool or Tool("tool")
        roots = (self._machine.launch.cwd, *self._machine.launch.roots)
        inside = [any(map(Path(path).is_relative_to, roots)) for path in tool.paths]
        approval = Approval(
            asked.id,
            event.id,
            summary,
            tool,
            now(),
            ask.writes,
            ask.routine,
            all(inside or [False]),
        )
        self.approvals[approval.id] = approval
        self._actions.append(approval)


def _notice_of(closed: QuestionClosed) -> Notice:
    question, name = closed.question, f"{closed.question.id}:answer"
    if closed.cause:
        return Notice(f"Not answered, as {closed.cause}: {question.text}", name, "warning")
    if closed.chosen is None:
        return Notice("Declined to answer", name)
    shown = "(secret)" if question.secret else ", ".join(closed.chosen)
    return Notice(valid_text(f"Answered: {shown}"), name)
