"""A runtime that runs on this host: its processes, one after another, and what each reports."""

from collections.abc import Callable
from functools import partial

import anyio

from meshkit import (
    Approval,
    ApprovalPolicy,
    ConversationOpened,
    Event,
    JournalError,
    MeshkitError,
    NotRunning,
    Usage,
)
from meshkit._base.tasks import detach
from meshkit._journal.epoch import Epoch
from meshkit._reading.feed import Feed
from meshkit._runner.approvals import APPROVAL_TIMEOUT
from meshkit._runner.machine import TurnClosed, TurnOpened
from meshkit._runner.recorder import ApprovalClosed
from meshkit._runner.runtime import Ended, Milestone, Runtime
from meshkit.wire import NO_USAGE, Failure, Termination, now
from meshkit_host._base.errors import Conflict, Lapsed, StoreError, as_failure
from meshkit_host._base.metrics import Metrics
from meshkit_host._base.settings import Settings
from meshkit_host._rules.agents.options import approval_mode, settings_of
from meshkit_host._rules.runtimes import approvals, lifecycle, member_turns
from meshkit_host._rules.runtimes.launch_plans import Prepared
from meshkit_host._running.cluster import Cluster
from meshkit_host._running.gate import Gate, GatedRuntime
from meshkit_host._running.recovery import LOST, end_open_turn
from meshkit_host._running.sender import Sender
from meshkit_host._store.database import Database, Row, Transaction
from meshkit_host._tools.equipping import equip

_POLICIES: dict[str, ApprovalPolicy] = {"ask": "ask", "all": "allow", "none": "deny"}
CUT_OFF = "the host's lease ran out"
"""Why a feed closes when only another host can tell its readers the end."""


def not_running() -> NotRunning:
    return NotRunning("this runtime is not running; resume it, or start another")


class HostedRuntime:
    """It is made once its first epoch is recorded. `on_end` is called exactly once."""

    def __init__(
        self,
        record: Row,
        feed: Feed,
        prepared: Prepared,
        *,
        cluster: Cluster,
        database: Database,
        settings: Settings,
        metrics: Metrics,
        on_end: Callable[["HostedRuntime", Termination], None],
    ) -> None:
        self.id: str = record.id
        self.session_id: str = record.session_id
        self.feed = feed
        self.sender = Sender(self.id, database, on_failure=self._fail)
        self._record = record
        self._cluster = cluster
        self._deadline = cluster.deadline
        self._database = database
        self._settings = settings
        self._metrics = metrics
        self._on_end = on_end
        self._spent_before = lifecycle.usage_of(record) or NO_USAGE
        self._failure: MeshkitError | None = None
        self._stopping = self._replacing = self._ready = False
        self._stop_cause: Failure | None = None
        self._over = anyio.Event()
        self._gate: Gate | None = None
        self._process = self._assemble(prepared)

    @property
    def process(self) -> Runtime:
        """For a control. Raises unless it can take one."""
        if not self._ready or self._stopping:
            raise not_running()
        return self._process

    @property
    def usage(self) -> Usage | None:
        """Over all its epochs. None until the provider has reported any."""
        total = self._spent_before + self._process.usage
        return None if total == NO_USAGE else total

    @property
    def busy(self) -> bool:
        return self._process.turn is not None

    @property
    def stopping(self) -> bool:
        return self._stopping

    def require_open(self) -> None:
        """Raises unless it runs, or soon will."""
        if self._stopping or self._failure:
            raise not_running()

    async def start(self) -> None:
        """If this raises, the runtime has ended."""
        try:
            await self._process.start()
        except MeshkitError as exc:
            if self._lapsed:  # The provider isn't to blame.
                raise Lapsed from exc
            raise
        self.feed.launch = self._process.launch
        if not self._process.ended:
            self._write(lambda tx: lifecycle.mark_ready(tx, self.id, self._process))
        if self._failure:
            await self._over.wait()
            raise self._failure
        self._ready = not self._process.ended
        self.sender.attach(self._process)

    async def restart(self, prepared: Prepared) -> None:
        """Replace the process. Streams stay open, and go on in the new epoch."""
        if self._replacing or not self._ready:
            raise Conflict("this runtime is starting or ending; wait for that first")
        self._replacing, self._ready = True, False
        await self._process.stop()
        self._replacing = False
        if not (self._stopping or self._failure):
            epoch, host_id = self.feed.open_epoch(), self._cluster.id
            self._write(lambda tx: lifecycle.begin_epoch(tx, self.id, epoch.id, prepared, host_id))
        if self._stopping or self._failure:
            self._conclude()
            raise self._failure or not_running()
        self._spent_before += self._process.usage
        self.feed.launch, self.feed.conversation = prepared.launch, prepared.plan.conversation
        self._process = self._assemble(prepared)
        await self.start()

    async def stop(self, cause: Failure | None = None) -> None:
        """Returns once it has ended. `cause` says why, if nobody asked for it."""
        if not self._stopping:
            self._stopping, self._stop_cause = True, cause
        await self._process.stop()
        await self._over.wait()

    def close_journal(self, cause: str) -> None:
        """Once it has ended: end the turn that a failing journal may have kept open."""
        epoch = self._epoch
        epoch.head = epoch.journal.span(epoch.id)[1]  # A batch may have committed unheard.
        end_open_turn(epoch, self.feed.conversation, cause)

    def _assemble(self, prepared: Prepared) -> Runtime:
        agent = prepared.plan.agent
        launch = equip(prepared, self.id, self._cluster.socket_file)
        build: Callable[..., Runtime] = partial(Runtime, approvals=_POLICIES[approval_mode(agent)])
        if self._record.member_id:
            self._gate = Gate(self._record, agent, launch, self._database, self._fail)
            build = partial(GatedRuntime, self._gate)
        return build(
            prepared.adapter,
            launch,
            self._epoch,
            approval_timeout=settings_of(agent).approval_timeout or APPROVAL_TIMEOUT,
            timeout=self._settings.provider_timeout,
            listener=self._listen,
            deadline=self._deadline,
        )

    @property
    def _lapsed(self) -> bool:
        return self._deadline is not None and not self._deadline.remaining

    @property
    def _epoch(self) -> Epoch:
        assert self.feed.epoch is not None
        return self.feed.epoch

    def _listen(self, milestone: Milestone) -> None:
        if self._gate:
            self._gate.hear(milestone)
        if isinstance(milestone, Event | Approval | ApprovalClosed if self._gate else Event):
            return  # A member's approvals are its gate's to record.
        if not isinstance(milestone, Ended):
            self._write(lambda tx: self._note(tx, milestone))
        elif not self._replacing:
            self._conclude()
        if isinstance(milestone, TurnClosed):
            self.sender.wake()

    def _note(self, tx: Transaction, milestone: Milestone) -> None:
        match milestone:
            case ConversationOpened(ref):
                self.feed.conversation = ref
                lifecycle.mark_conversation(tx, self.id, ref)
            case TurnOpened(turn):
                lifecycle.open_turn(tx, self.id, turn, self._epoch.cursor(turn.position - 1))
            case TurnClosed(turn) if turn.end:
                self.feed.established |= turn.end.outcome == "completed"
                self._metrics.turns.labels(self._record.provider, turn.end.outcome).inc()
                if self._record.member_id:
                    member_turns.closed(tx, self._record, turn, self._epoch)
                lifecycle.close_turn(tx, self.id, turn, self.usage)
            case Approval():
                approvals.request(tx, self._record, milestone)
            case ApprovalClosed(approval, answer):
                approvals.resolve(tx, self._record, approval.id, answer)

    def _write(self, change: Callable[[Transaction], object]) -> None:
        """What can't be recorded ends the runtime, and nothing is recorded after that gap."""
        if self._failure is None:
            try:
                self._database.persist(change)
            except (StoreError, JournalError, Conflict) as exc:
                self._fail(exc)

    def _fail(self, error: MeshkitError) -> None:
        self._failure, self._ready = self._failure or error, False
        self.sender.halt()
        if self._gate:
            self._gate.shut()
        detach(self._process.stop)

    def _conclude(self) -> None:
        self._ready = False
        self.sender.close()
        termination = self._termination()
        try:
            self._on_end(self, termination)
        finally:
            self._epoch.end()
            self.feed.close(CUT_OFF if termination.error is LOST else reason_for(termination))
            self._over.set()

    def _termination(self) -> Termination:
        process = self._process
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
    return termination.error.message if termination.error else f"runtime {termination.kind}"
