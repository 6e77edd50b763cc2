"""The gate of one member's process: no tool call is allowed before its record has committed."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import anyio

from meshkit import Answer, Approval, Decision, Event, Launch, MeshkitError, Tool
from meshkit._runner.machine import TurnClosed, TurnOpened, TurnState
from meshkit._runner.recorder import ApprovalClosed
from meshkit._runner.runtime import Milestone, Runtime
from meshkit.wire import ActionOutcome, AuditRecord, Profile, new_id
from meshkit_host._base.errors import Conflict, Refusal, StoreError
from meshkit_host._rules.agents.options import approval_mode
from meshkit_host._rules.audit.actions import UNKNOWN, advance, find_open
from meshkit_host._rules.audit.actors import acting
from meshkit_host._rules.audit.redaction import Secrets, named_as_secrets
from meshkit_host._rules.runtimes import approvals
from meshkit_host._rules.runtimes.admission import Attempt, admit, assignment_of, note_unasked
from meshkit_host._rules.runtimes.runtime_audit import context_of, launch_of, secrets_of
from meshkit_host._store.database import Database, Row, Transaction

_UNRECORDED = Answer("cancel", "the audit can't be written, so nothing may run")
_TARGET_ARGUMENTS = ("command", "file_path", "path", "filePath", "url", "pattern", "query")
_ANSWERS_TO_ASKING = ("waiting", "started", "refused", "denied", "cancelled")
_REMEMBERED_CALLS = 4096
log = logging.getLogger("meshkit")


@dataclass
class _Call:
    tool: Tool
    action_id: str | None = None
    """Set once it has a record."""
    recorded_input: object = None
    cut_short: bool = False

    @property
    def is_new(self) -> bool:
        """It has no record, or another call has taken the id of one that never got its result."""
        return self.action_id is None or (self.cut_short and self.recorded_input != self.tool.input)


class Gate:
    """`decide` is the process's approval policy, and `hear` takes each of its milestones.

    Where a call stands is always read from its record, since a person may resolve it meanwhile.
    """

    process: "GatedRuntime"

    def __init__(
        self,
        runtime: Row,
        agent: Profile,
        launch: Launch,
        database: Database,
        on_failure: Callable[[MeshkitError], None],
    ) -> None:
        self._runtime = runtime
        self._mode = approval_mode(agent)
        self._gated = launch.gate
        self._own_tools = launch.preapproved_names
        self._database = database
        self._on_failure = on_failure
        self._secrets = Secrets([*secrets_of(agent), *named_as_secrets(launch.env)])
        self._calls: dict[str, _Call] = {}
        self._announced: set[str] = set()
        self._turn: TurnState | None = None
        self._failed = False

    async def decide(self, approval: Approval) -> Answer:
        if self._mode == "all":
            return self._pass(approval, "started", "approvals: all")
        if approval.routine:
            return self._pass(approval, "started", "no approval needed")
        if self._mode == "none":
            self._write(lambda tx: approvals.request(tx, self._runtime, approval))
            self._announced.add(approval.id)
            return Answer("deny")
        if (answer := self._pass(approval, "waiting", "needs approval")) == "allow":
            self._announced.add(approval.id)
            await anyio.sleep_forever()
        return answer

    def confirm(self, approval: Approval) -> Answer:
        """A person has allowed it. Things may have changed while it waited."""
        return self._pass(approval, "started", f"approved by {acting().actor.id}")

    def shut(self) -> None:
        """Its runtime has failed, so nothing more passes."""
        self._failed = True

    def hear(self, milestone: Milestone) -> None:
        match milestone:
            case TurnOpened(turn):
                self._turn = turn
            case TurnClosed(turn):
                self._turn = None
                if turn.end and turn.end.outcome != "completed" and self._calls:
                    self._write(self._cut_short)
            case Event(kind="tool-call", tool=Tool() as tool) if tool.name not in self._own_tools:
                call = self._call(milestone.id, tool)
                if not self._gated and call.is_new:
                    self._write(lambda tx: self._observe(tx, call))
            case Event(kind="tool-result", tool=Tool(call_id=str(name)) as result):
                if ended := self._calls.pop(name, None):
                    self._write(lambda tx: self._finish(tx, ended, result))
            case ApprovalClosed(approval, answer):
                if answer != "allow" or approval.id in self._announced:
                    self._write(lambda tx: self._close(tx, approval, answer))

    def _call(self, name: str, tool: Tool) -> _Call:
        call = self._calls.setdefault(name, _Call(tool))
        call.tool = tool
        if len(self._calls) > _REMEMBERED_CALLS:
            # Its record stays open, and becomes uncertain when the process ends.
            del self._calls[next(iter(self._calls))]
        return call

    def _pass(self, approval: Approval, outcome: ActionOutcome, how: str) -> Answer:
        call = self._call(approval.event_id, approval.tool)

        def let_through(tx: Transaction) -> None:
            grounds = admit(tx, self._attempt(call, writes=approval.writes))
            facts = {"task_id": grounds.task_id, "authorization": f"{grounds.authorization}; {how}"}
            step = self._open_step(tx, call)
            # A provider may ask twice: once for the gate, and then by its own rules.
            if not (
                step
                and step.outcome == outcome
                and step.authorization == facts["authorization"]
                and call.recorded_input == call.tool.input
            ):
                self._step(tx, call, outcome, writes=approval.writes, **facts)
            if outcome == "waiting":
                approvals.request(tx, self._runtime, approval)

        try:
            self._write(let_through)
        except Refusal as refusal:
            facts = {"writes": approval.writes, "reason": str(refusal), "authorization": "none"}
            self._write(lambda tx: self._step(tx, call, "refused", **facts))
            return Answer("deny", str(refusal))
        return _UNRECORDED if self._failed else Answer("allow")

    def _close(self, tx: Transaction, approval: Approval, answer: Answer) -> None:
        if approval.id in self._announced:
            self._announced.remove(approval.id)
            tx.undo.append(partial(self._announced.add, approval.id))
            approvals.resolve(tx, self._runtime, approval.id, answer)
        call = self._call(approval.event_id, approval.tool)
        if answer != "allow" and (call.action_id is None or self._open_step(tx, call)):
            actor = acting().actor
            unasked = "approvals: none" if self._mode == "none" else "none"
            self._step(
                tx,
                call,
                "denied" if answer == "deny" else "cancelled",
                writes=approval.writes,
                authorization=f"denied by {actor.id}" if actor.kind != "host" else unasked,
                reason=answer.reason,
                started_at=None,
            )

    def _observe(self, tx: Transaction, call: _Call) -> None:
        if not self._gated:
            note_unasked(tx, self._attempt(call, writes=True))
        self._step(tx, call, "started", writes=True, authorization="observed")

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
        self._step(tx, call, outcome, evidence={"output": result.output}, **facts)

    def _cut_short(self, tx: Transaction) -> None:
        """The calls stay known, since a result that comes late settles one."""
        for call in self._calls.values():
            if (step := self._open_step(tx, call)) and step.outcome == "started":
                outcome: ActionOutcome = "uncertain" if step.writes else "cancelled"
                self._step(tx, call, outcome, reason="its turn ended before it had a result")
                call.cut_short = True

    @property
    def _interrupted(self) -> bool:
        return self.process.stopping or bool(self._turn and self._turn.interrupted)

    def _open_step(self, tx: Transaction, call: _Call) -> AuditRecord | None:
        return find_open(tx, self._runtime.session_id, call.action_id) if call.action_id else None

    def _step(
        self,
        tx: Transaction,
        call: _Call,
        outcome: ActionOutcome,
        **facts: Any,
    ) -> None:
        step, tool, evidence = self._open_step(tx, call), call.tool, facts.pop("evidence", None)
        if step and step.outcome in UNKNOWN and outcome in _ANSWERS_TO_ASKING:
            step = None  # The call's id is being used again, which says nothing of its first use.
        if step is None or call.recorded_input != tool.input:
            evidence = {"input": tool.input, **(evidence or {})}
        facts |= {"tool": tool.name, "target": _target(tool.input)}
        action = step or self._new_action(tx, call)
        tx.undo.append(partial(vars(call).update, dict(vars(call))))
        call.action_id = advance(tx, action, outcome, evidence=evidence, **facts).action_id
        call.recorded_input, call.cut_short = tool.input, False

    def _new_action(self, tx: Transaction, call: _Call) -> dict[str, object]:
        return {
            **context_of(launch_of(tx, self._runtime.session_id, self.process.epoch.id)),
            "action_id": new_id("act"),
            "operation": "tool.call",
            "call_id": call.tool.call_id,
            "conversation": self.process.conversation,
            "task_id": assignment_of(tx, self._attempt(call, writes=True)),
        }

    def _attempt(self, call: _Call, *, writes: bool) -> Attempt:
        return Attempt(
            session_id=self._runtime.session_id,
            member_id=self._runtime.member_id,
            runtime_id=self._runtime.id,
            tool=call.tool.name,
            writes=writes,
        )

    def _write(self, change: Callable[[Transaction], object]) -> None:
        """What can't be recorded, for whatever cause, ends this runtime and no other."""
        if self._failed:
            return
        try:
            self._database.persist(change)
        except Refusal:
            raise
        except Exception as exc:
            self._failed = True
            known = isinstance(exc, StoreError)
            self._on_failure(
                StoreError(str(exc) if known else "can't write the audit; see the log")
            )
            if not known:
                log.exception("a tool call couldn't be recorded")


class GatedRuntime(Runtime):
    """A person's answer passes the gate as well."""

    def __init__(self, gate: Gate, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options, approvals=gate.decide)
        self._gate, gate.process = gate, self

    def approve(self, name: str, decision: Decision | bool, reason: str | None = None) -> None:
        approval = next((ask for ask in self.approvals if name in (ask.id, ask.event_id)), None)
        if approval is None or decision not in ("allow", True):
            super().approve(name, decision, reason)
        elif (answer := self._gate.confirm(approval)) == "allow":
            super().approve(name, "allow", reason)
        else:
            super().approve(name, "deny", answer.reason)
            raise (
                StoreError(answer.reason)
                if answer is _UNRECORDED
                else Conflict(answer.reason or "")
            )


def _target(arguments: object) -> str | None:
    named = (
        (arguments.get(name) for name in _TARGET_ARGUMENTS) if isinstance(arguments, dict) else ()
    )
    return next((value for value in named if isinstance(value, str)), None)
