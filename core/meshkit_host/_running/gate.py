"""What becomes of a process's tool calls. A member's run only once their record has committed."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, Protocol, TypeVar

from meshkit import Answer, Approval, Event, Launch, Tool
from meshkit.hosting import Listener, Runtime, TurnState
from meshkit.wire import ActionOutcome, AuditRecord, Profile, new_id
from meshkit_host._base.errors import Refusal
from meshkit_host._rules.agents.options import approval_mode
from meshkit_host._rules.audit.actions import UNKNOWN, advance, find_open
from meshkit_host._rules.audit.actors import acting
from meshkit_host._rules.runtimes.admission import Attempt, admit, assignment_of, note_unasked
from meshkit_host._rules.runtimes.lifecycle import member_of
from meshkit_host._rules.runtimes.runtime_audit import context_of, launch_of
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.runtimes import RuntimeRow

_UNRECORDED = "the audit can't be written, so nothing may run"
_LOOKING = ("read", "search", "fetch")
_ANSWERS_TO_ASKING = ("waiting", "started", "refused", "denied", "cancelled")
_REMEMBERED_CALLS = 4096
T = TypeVar("T")


class CallRefused(Exception):
    """A tool call may not run. It undoes the write that found that out, and fails nothing."""


class RecordWriter(Protocol):
    """Commits a change and returns its result. If it can't, it fails the runtime and gives None."""

    def __call__(self, change: Callable[[Transaction], T], /) -> T | None: ...


@dataclass
class _Call:
    tool: Tool
    action_id: str | None = None
    """Set once it has a record."""
    recorded_input: object = None
    cut_short: bool = False
    approval: Approval | None = None

    @property
    def is_new(self) -> bool:
        """Whether it has no record, or has taken the id of a call that never got its result."""
        return self.action_id is None or (self.cut_short and self.recorded_input != self.tool.input)

    @property
    def target(self) -> str | None:
        """What it acts on: its command, its paths, its approval's summary, or its first text."""
        tool, asked = self.tool, self.approval
        if named := tool.command or ", ".join(tool.paths):
            return named
        if asked:
            return asked.summary if asked.writes or tool.kind in _LOOKING else None
        arguments = tool.input.values() if isinstance(tool.input, dict) else [tool.input]
        return next((value for value in arguments if isinstance(value, str)), None)


class NoGate(Listener):
    """The tool calls of a runtime that is no member's: its agent's setting alone decides."""

    def __init__(self, agent: Profile) -> None:
        self._mode = approval_mode(agent)

    async def decide(self, approval: Approval) -> Answer | Literal["ask"]:
        """The process's approval policy."""
        if self.may_ask(approval):
            return "ask"
        return Answer("allow" if self._runs_unasked(approval) else "deny")

    def before_allow(self, approval: Approval) -> str | None:
        """Return the reason to refuse a call that has had a yes, if there is one."""
        # A yes may be remembered from before the agent's setting changed.
        return "this agent's approvals are none" if self._is_barred(approval) else None

    def may_ask(self, approval: Approval) -> bool:
        """Whether the call is for a person to answer."""
        return self._mode != "none" and not self._runs_unasked(approval)

    def shows_unasked(self, approval: Approval) -> bool:
        """Whether the session hears of the approval even if no person was asked."""
        return True

    def _runs_unasked(self, approval: Approval) -> bool:
        if self._mode == "reads" or self._mode == "edits":
            return approval.routine or approval.allowed_by(self._mode)
        return approval.routine or self._mode == "all"

    def _is_barred(self, approval: Approval) -> bool:
        return self._mode == "none" and not approval.routine


class MemberGate(NoGate):
    """The tool calls of a member's process: each is checked against its role, and audited.

    Where a call stands is always read from its record, since a person may resolve it meanwhile.
    """

    def __init__(
        self, row: RuntimeRow, agent: Profile, launch: Launch, runtime: Runtime, write: RecordWriter
    ) -> None:
        super().__init__(agent)
        self._row = row
        self._member_id = member_of(row)
        self._runtime = runtime
        self._write = write
        self._gated = launch.gate
        self._own_tools = launch.preapproved_names
        self._calls: dict[str, _Call] = {}
        self._turn: TurnState | None = None
        self._context: dict[str, object] = {}

    async def decide(self, approval: Approval) -> Answer | Literal["ask"]:
        """Decide as the agent's setting says, but deny unasked what the gate would refuse."""
        if self.may_ask(approval) and (
            refusal := self._pass(approval, "waiting", "needs approval")
        ):
            return Answer("deny", refusal)
        return await super().decide(approval)

    def before_allow(self, approval: Approval) -> str | None:
        """Check the call, again if it has waited, and record that it starts."""
        return super().before_allow(approval) or self._pass(
            approval, "started", self._why(approval)
        )

    def _why(self, approval: Approval) -> str:
        """Say, for the audit, where a call's yes came from."""
        if approval.routine and self._mode != "all":
            return "no approval needed"
        if self._runs_unasked(approval):
            return f"approvals: {self._mode}"
        actor = acting().actor
        return "remembered approval" if actor.kind == "host" else f"approved by {actor.id}"

    def shows_unasked(self, approval: Approval) -> bool:
        """Whether the agent's setting denies the call. Any other that asks the gate is no news."""
        return self._is_barred(approval)

    def turn_started(self, turn: TurnState) -> None:
        self._turn = turn

    def turn_ended(self, turn: TurnState) -> None:
        self._turn = None
        if turn.outcome != "completed" and self._calls:
            self._write(self._cut_short)

    def tool_event(self, event: Event) -> None:
        match event:
            case Event(kind="tool-call", tool=Tool() as tool) if tool.name not in self._own_tools:
                call = self._call(event.id, tool)
                # One that appears by asking hasn't started, and its approval records it.
                if not self._gated and call.is_new and event.approval is None:
                    self._write(lambda tx: self._observe(tx, call))
            case Event(kind="tool-result", tool=Tool(call_id=str(name)) as result):
                if ended := self._calls.pop(name, None):
                    self._write(lambda tx: self._finish(tx, ended, result))

    def approval_closed(self, approval: Approval, answer: Answer) -> None:
        if answer != "allow":
            self._write(lambda tx: self._deny(tx, approval, answer))

    def _call(self, name: str, tool: Tool) -> _Call:
        call = self._calls.setdefault(name, _Call(tool))
        call.tool = tool
        if len(self._calls) > _REMEMBERED_CALLS:
            # Its record stays open, and becomes uncertain when the process ends.
            del self._calls[next(iter(self._calls))]
        return call

    def _asking_call(self, approval: Approval) -> _Call:
        call = self._call(approval.event_id, approval.tool)
        call.approval = approval
        return call

    def _pass(self, approval: Approval, outcome: ActionOutcome, how: str) -> str | None:
        """Record the call's next step, or its refusal. Returns the reason for a refusal."""
        call = self._asking_call(approval)

        def let_through(tx: Transaction) -> bool:
            try:
                grounds = admit(tx, self._attempt(call, writes=approval.writes))
            except Refusal as refusal:
                raise CallRefused(str(refusal)) from refusal
            facts = vars(grounds) | {"authorization": f"{grounds.authorization}; {how}"}
            step = self._open_step(tx, call)
            # A provider may ask twice: once for the gate, and then by its own rules.
            if not (
                step
                and step.outcome == outcome
                and step.authorization == facts["authorization"]
                and call.recorded_input == call.tool.input
            ):
                self._step(tx, call, step, outcome, writes=approval.writes, **facts)
            return True

        try:
            return None if self._write(let_through) else _UNRECORDED
        except CallRefused as refusal:
            facts = {"writes": approval.writes, "reason": str(refusal), "authorization": "none"}
            self._write(
                lambda tx: self._step(tx, call, self._open_step(tx, call), "refused", **facts)
            )
            return str(refusal)

    def _deny(self, tx: Transaction, approval: Approval, answer: Answer) -> None:
        call = self._asking_call(approval)
        if (step := self._open_step(tx, call)) or call.action_id is None:
            actor = acting().actor
            unasked = "approvals: none" if self._mode == "none" else "none"
            self._step(
                tx,
                call,
                step,
                "denied" if answer == "deny" else "cancelled",
                writes=approval.writes,
                authorization=f"denied by {actor.id}" if actor.kind != "host" else unasked,
                reason=answer.reason,
                started_at=None,
            )

    def _observe(self, tx: Transaction, call: _Call) -> None:
        if not self._gated:
            note_unasked(tx, self._attempt(call, writes=True))
        self._step(
            tx, call, self._open_step(tx, call), "started", writes=True, authorization="observed"
        )

    def _finish(self, tx: Transaction, call: _Call, result: Tool) -> None:
        never_allowed = self._gated and call.action_id is None
        if call.action_id is None:
            self._observe(tx, call)  # As a rule, the provider rejected it before the gate.
        if (step := self._open_step(tx, call)) is None:
            return
        outcome: ActionOutcome = "completed" if result.status == "completed" else "failed"
        reason = None
        if result.status == "declined" and not self._interrupted:
            outcome = "denied"
        elif outcome == "failed" and step.outcome != "started":
            outcome, reason = (
                ("failed", None) if step.outcome == "waiting" else (step.outcome, step.reason)
            )
        elif outcome == "failed" and self._interrupted:
            # What a provider says of a command that it killed isn't that command's result.
            unknown = step.writes and not never_allowed
            outcome, reason = "uncertain" if unknown else "cancelled", "it was interrupted"
        facts = {"reason": reason, "exit_code": result.exit_code}
        self._step(tx, call, step, outcome, evidence={"output": result.output}, **facts)

    def _cut_short(self, tx: Transaction) -> None:
        """Close the calls that a turn left running. They stay known, for a result that is late."""
        for call in self._calls.values():
            if (step := self._open_step(tx, call)) and step.outcome == "started":
                outcome: ActionOutcome = "uncertain" if step.writes else "cancelled"
                self._step(tx, call, step, outcome, reason="its turn ended before it had a result")
                call.cut_short = True

    @property
    def _interrupted(self) -> bool:
        return self._runtime.process.stopping or bool(self._turn and self._turn.interrupted)

    def _open_step(self, tx: Transaction, call: _Call) -> AuditRecord | None:
        return find_open(tx, self._row.session_id, call.action_id) if call.action_id else None

    def _step(
        self,
        tx: Transaction,
        call: _Call,
        step: AuditRecord | None,
        outcome: ActionOutcome,
        **facts: Any,
    ) -> None:
        """Record what follows the call's open `step`, or else its first."""
        tool, evidence = call.tool, facts.pop("evidence", None)
        if step and step.outcome in UNKNOWN and outcome in _ANSWERS_TO_ASKING:
            step = None  # The call's id is being used again, which says nothing of its first use.
        if step is None or call.recorded_input != tool.input:
            changes = {"changes": tool.changes} if tool.changes else {}
            evidence = {"input": tool.input, **changes, **(evidence or {})}
        facts |= {"tool": tool.name, "target": call.target, "details": {"kind": tool.kind}}
        if step is None and "task_id" not in facts:
            facts["task_id"] = assignment_of(tx, self._attempt(call, writes=True))
        action = step or self._new_action(tx, call)
        tx.undo.append(partial(vars(call).update, dict(vars(call))))
        call.action_id = advance(tx, action, outcome, evidence=evidence, **facts).action_id
        call.recorded_input, call.cut_short = tool.input, False

    def _new_action(self, tx: Transaction, call: _Call) -> dict[str, object]:
        process = self._runtime.process
        if not self._context:
            self._context = context_of(launch_of(tx, self._row.session_id, process.epoch.id))
        return {
            **self._context,
            "action_id": new_id("act"),
            "operation": "tool.call",
            "call_id": call.tool.call_id,
            "conversation": process.conversation,
        }

    def _attempt(self, call: _Call, *, writes: bool) -> Attempt:
        return Attempt(
            session_id=self._row.session_id,
            member_id=self._member_id,
            runtime_id=self._row.id,
            tool=call.tool.name,
            writes=writes,
        )
