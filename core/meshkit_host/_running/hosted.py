"""A runtime that runs on this host: it puts in the records what each of its processes reports."""

from collections.abc import Callable
from typing import TypeVar

import anyio

from meshkit import (
    AgentQuestion,
    Answer,
    Approval,
    ContextUse,
    Event,
    MeshkitError,
    NotRunning,
    Usage,
)
from meshkit.hosting import Journal, Listener, ProviderProcess, Runtime, TurnState, end_open_turn
from meshkit.wire import NO_USAGE, Configuration, Failure, Termination, new_id, now
from meshkit_host._base.errors import Lapsed, StateConflict, as_failure
from meshkit_host._base.fibers import lane
from meshkit_host._base.metrics import Metrics
from meshkit_host._base.settings import Settings
from meshkit_host._base.tasks import Wakeup, as_meshkit_error, start_task
from meshkit_host._rules.agents.options import settings_of
from meshkit_host._rules.audit.redaction import named_as_secrets
from meshkit_host._rules.budgets.charging import why_stopped
from meshkit_host._rules.runtimes import approvals, lifecycle
from meshkit_host._rules.runtimes.diffs import with_tracking
from meshkit_host._rules.runtimes.launch_plans import Prepared
from meshkit_host._rules.runtimes.member_turns import turns_of
from meshkit_host._rules.runtimes.progress import Progress, keep_progress, left_after, progress_of
from meshkit_host._rules.runtimes.runtime_audit import record_control, secrets_of
from meshkit_host._running.asking import Asking
from meshkit_host._running.brake import Brake
from meshkit_host._running.cluster import Cluster
from meshkit_host._running.gate import CallRefused, MemberGate, NoGate
from meshkit_host._running.recovery import LOST, catch_up_on_turns
from meshkit_host._running.sender import Sender
from meshkit_host._store.database import Database, Transaction
from meshkit_host._store.tables.runtimes import RuntimeRow
from meshkit_host._tools.equipping import equip

CUT_OFF = "the host's lease ran out"
"""Why a feed closes when only another host can tell its readers the end."""
T = TypeVar("T")


def not_running() -> NotRunning:
    return NotRunning("this runtime is not running; resume it, or start another")


class HostedRuntime(Listener):
    """A `Runtime` and its row. Make it once its epoch is recorded; `on_end` is called once.

    Use it, its process and its feed in the lane of its id. Only `stop` and waking its sender are
    safe from anywhere.
    """

    def __init__(
        self,
        row: RuntimeRow,
        prepared: Prepared,
        *,
        cluster: Cluster,
        database: Database,
        journal: Journal,
        settings: Settings,
        metrics: Metrics,
        on_end: Callable[["HostedRuntime", Termination], None],
    ) -> None:
        self.id = row.id
        self.session_id = row.session_id
        self.typist: str | None = None
        """Who last pressed keys on its terminal."""
        self.turns = turns_of(row)
        self.sender = Sender(
            self.turns, database, settings.home, may_work=self._may_work, on_failure=self._fail
        )
        self._kept = kept = progress_of(row)
        self._runtime = Runtime(
            row.id,
            prepared.adapter,
            prepared.launch,
            journal,
            spent=kept.usage or NO_USAGE,
            carried=kept.carryover,
        )
        self._brake = Brake(self._runtime, on_release=self.sender.wake)
        self._asking = Asking(row, self._runtime, database, self._write)
        self.feed = self._runtime.feed
        self._row = row
        self._cluster = cluster
        self._deadline = cluster.deadline
        self._database = database
        self._settings = settings
        self._metrics = metrics
        self._on_end = on_end
        self._failure: MeshkitError | None = None
        self._stopping = self._replacing = self._ready = False
        self._stop_cause: Failure | None = None
        self._over = anyio.Event()
        self._missed: list[Callable[[Transaction], None]] = []
        self._listed: set[str] = set()
        self._listing = Wakeup()
        self._make_process(prepared, lifecycle.epoch_of(row))

    @property
    def process(self) -> ProviderProcess:
        """Its process, to send a control to. Raises unless that can take one."""
        if not self._ready or self._stopping:
            raise not_running()
        return self._runtime.process

    @property
    def usage(self) -> Usage | None:
        """What it has spent over all its epochs, or None until the provider has reported any."""
        return None if (total := self._runtime.usage) == NO_USAGE else total

    @property
    def progress(self) -> Progress:
        """Its usage and carryover, with the model and the context that were last reported."""
        process, kept = self._runtime.process, self._kept
        context = kept.context if process.context == ContextUse() else process.context
        model = process.model or kept.model
        return Progress(
            self.usage, model, process.unpriced, process.retrying, context, self._runtime.carryover
        )

    @property
    def questions(self) -> list[AgentQuestion]:
        """Its agent's questions that wait for an answer."""
        return self._runtime.process.questions if self._asks_questions else []

    @property
    def busy(self) -> bool:
        return self._runtime.process.turn is not None

    @property
    def stopping(self) -> bool:
        return self._stopping

    @property
    def braked(self) -> bool:
        """Whether a budget stops it, as far as it knows."""
        return self._brake.reason is not None

    def review_budgets(self) -> None:
        """Stop its work or let it go on, as its budgets stand now. Safe from any lane."""
        with lane(self.id), self._database.read() as tx:
            if not self._over.is_set():
                self._may_work(tx)

    def require_open(self) -> None:
        """Raise unless it runs, or soon will."""
        if self._stopping or self._failure:
            raise not_running()

    async def start(self) -> None:
        """Start its process. If this raises, the runtime has ended."""
        process = self._runtime.process
        try:
            await process.start()
        except MeshkitError as exc:
            if self._lapsed:  # The provider isn't to blame.
                raise Lapsed from exc
            raise
        if not process.ended:
            self._write(lambda tx: lifecycle.mark_ready(tx, self.id, process))
            self.spending_changed()  # Its model may have no price.
        if self._failure:
            await self._over.wait()
            raise self._failure
        self._ready = self._started = not process.ended
        self.sender.attach(process)

    async def restart(self, prepared: Prepared) -> None:
        """Replace the process. Streams stay open, and go on in the new epoch."""
        if self._replacing or not self._ready:
            raise StateConflict("this runtime is starting or ending; wait for that first")
        self._replacing, self._ready = True, False
        await self._runtime.retire_process()
        self._replacing = False
        epoch_id, host_id = new_id("oep"), self._cluster.id
        if not self._stopping:
            self._write(lambda tx: lifecycle.begin_epoch(tx, self.id, epoch_id, prepared, host_id))
        if self._stopping or self._failure:
            self.ended()
            raise self._failure or not_running()
        self._make_process(prepared, epoch_id)
        await self.start()

    def approve(self, approval_id: str, given: Answer) -> None:
        """Give a person's answer. Raises if it is a yes that the gate now refuses."""
        answer = self.process.approve(approval_id, given)
        if given == "allow" and answer != "allow":
            raise self._failure or StateConflict(answer.reason or "")

    async def wait_until_listed(self) -> None:
        """Wait until each open approval is in the records. A reader may have seen its event."""
        while any(one.id not in self._listed for one in self._runtime.process.approvals):
            await self._listing.wait()

    async def configure(self, change: Configuration) -> None:
        """Change settings from the next turn on, for its later processes too."""

        def keep(tx: Transaction) -> None:
            record_control(tx, self._row, "configure", details=change.model_dump())
            self._keep_progress(tx)

        await self.process.configure(**dict(change))
        if not self._over.is_set():
            self._write(keep)
        self.require_open()

    async def stop(self, cause: Failure | None = None) -> None:
        """Stop it, and wait until it has ended. `cause` says why, if nobody asked for it."""
        with lane(self.id):
            if not self._stopping:
                self._stopping, self._stop_cause = True, cause
            await self._runtime.process.stop()
        await self._over.wait()

    def record_end(self, tx: Transaction, termination: Termination) -> None:
        """Record that it has ended, and whatever of its last turn a failing store kept out."""
        process, cause = self._runtime.process, reason_for(termination)
        left = left_after(termination, self._runtime.carryover, started=self._started)
        end_open_turn(process.epoch, cause, conversation=process.conversation)
        catch_up_on_turns(tx, self.turns, process.epoch, self._missed)
        keep_progress(tx, self._row, self.progress._replace(carryover=left))
        self.turns.runtime_ended(tx, termination)

    def conversation_opened(self, conversation: str) -> None:
        self._write(lambda tx: lifecycle.mark_conversation(tx, self.id, conversation))

    def turn_started(self, turn: TurnState) -> None:
        def begin(tx: Transaction) -> None:
            self.turns.turn_started(tx, self._runtime.process, turn)

        self._gate.turn_started(turn)
        self._brake.turn_started(turn)
        self._write(begin)
        if self._failure:
            self._missed.append(begin)

    def turn_ended(self, turn: TurnState) -> None:
        def close(tx: Transaction) -> None:
            self.turns.turn_ended(tx, self._runtime.process.epoch, turn)
            self._keep_progress(tx)

        self._gate.turn_ended(turn)
        self._brake.turn_ended(turn)
        self._metrics.turns.labels(self._row.provider, turn.outcome).inc()
        self._write(close)
        # Any other outcome may come from the stop that follows a failure, so it stays uncertain.
        if self._failure and turn.outcome == "completed":
            self._missed.append(close)
        self.sender.wake()

    def spending_changed(self) -> None:
        earlier = self._kept
        if self.progress != earlier:
            self._write(self._keep_progress)
        if self._kept.usage != earlier.usage:
            self._brake.halt_background_work()

    def question_waiting(self, question: AgentQuestion) -> None:
        self._asking.question_waiting(question)

    def question_closed(self, question: AgentQuestion) -> None:
        self._asking.question_closed(question)

    def tool_event(self, event: Event) -> None:
        self._gate.tool_event(event)
        self._brake.tool_event(event)

    def approval_waiting(self, approval: Approval) -> None:
        self._write(lambda tx: approvals.request(tx, self._row, approval))
        self._listed.add(approval.id)
        self._listing.notify()

    def approval_closed(self, approval: Approval, answer: Answer) -> None:
        def close(tx: Transaction) -> None:
            if not approvals.resolve(tx, self._row, approval.id, answer) and shown:
                approvals.request(tx, self._row, approval)
                approvals.resolve(tx, self._row, approval.id, answer)
            if answer == "allow" and answer.remember:
                record_control(tx, self._row, "remember", approval.summary)
                self._keep_progress(tx)

        self._listed.discard(approval.id)
        self._listing.notify()
        self._gate.approval_closed(approval, answer)
        self._brake.approval_closed(approval, answer)
        if (shown := self._gate.shows_unasked(approval)) or self._gate.may_ask(approval):
            self._write(close)

    def ended(self) -> None:
        self._listing.notify()
        if self._replacing:
            return
        self._ready = False
        self.sender.close()
        termination = self._termination()
        try:
            self._on_end(self, termination)
        finally:
            self.feed.close(CUT_OFF if termination.error is LOST else reason_for(termination))
            self._over.set()

    def _make_process(self, prepared: Prepared, epoch_id: str) -> None:
        agent = prepared.plan.agent
        launch = equip(prepared, self.id, self._cluster.socket_file)
        launch = with_tracking(launch, prepared.plan.member, self.id, self._settings.home)
        self._started, self._asks_questions = False, prepared.plan.asks_questions
        self._gate = NoGate(agent)
        if self.turns.audited:
            self._database.secrets.add(self.id, [*secrets_of(agent), *named_as_secrets(launch.env)])
            self._gate = MemberGate(self._row, agent, launch, self._runtime, self._write)
        self._runtime.next_process(
            launch,
            epoch_id=epoch_id,
            listener=self,
            approvals=self._brake.holding(self._gate.decide),
            questions="ask" if self._asks_questions else None,
            before_allow=lambda call: self._brake.refusal(call) or self._gate.before_allow(call),
            approval_timeout=settings_of(agent).approval_timeout
            or ProviderProcess.APPROVAL_TIMEOUT,
            timeout=self._settings.provider_timeout,
            deadline=self._deadline,
        )

    def _keep_progress(self, tx: Transaction) -> None:
        self._kept = self.progress
        self._brake.set(keep_progress(tx, self._row, self._kept))

    def _may_work(self, tx: Transaction) -> bool:
        self._brake.set(why_stopped(tx, self.id))
        return not self.braked

    @property
    def _lapsed(self) -> bool:
        return self._deadline is not None and not self._deadline.remaining

    def _write(self, change: Callable[[Transaction], T]) -> T | None:
        """Commit a change, or else fail the runtime and return None, as ever after that gap."""
        try:
            return None if self._failure else self._database.persist(change, self.session_id)
        except CallRefused:
            raise
        except Exception as exc:
            self._fail(as_meshkit_error(exc))
            return None

    def _fail(self, error: MeshkitError) -> None:
        self._failure, self._ready = self._failure or error, False
        self.sender.halt()
        start_task(self._runtime.process.stop)

    def _termination(self) -> Termination:
        process = self._runtime.process
        if self._lapsed:
            return Termination(kind="failed", at=now(), error=LOST)
        if failure := self._failure or (None if self._stopping else process.failure):
            error = as_failure(failure)
            return Termination(kind="failed", at=now(), exit_code=process.exit_code, error=error)
        return Termination(
            kind="stopped" if self._stopping else "exited",
            at=now(),
            exit_code=process.exit_code,
            error=self._stop_cause,
        )


def reason_for(termination: Termination) -> str:
    """Return what the readers of a runtime's streams are told of its end."""
    return termination.error.message if termination.error else f"runtime {termination.kind}"
