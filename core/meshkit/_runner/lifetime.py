"""The life of a provider's process: its start, what is done with its output, and its end."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import anyio
import anyio.abc

from meshkit._adapting.adapter import Adapter
from meshkit._base import errors
from meshkit._base.errors import MeshkitError
from meshkit._base.tasks import Signal, detach
from meshkit._journal.epoch import Epoch
from meshkit._runner.approvals import APPROVAL_TIMEOUT, ApprovalPolicy, BeforeAllow
from meshkit._runner.budget import Account
from meshkit._runner.calls import SettingChanges, TurnState
from meshkit._runner.connection import Connection
from meshkit._runner.conversation_lock import ConversationLock
from meshkit._runner.deciders import Deciders, check_seconds
from meshkit._runner.ends import failed
from meshkit._runner.failures import as_failure, exited, timed_out, with_hints
from meshkit._runner.host_hooks import HostHooks
from meshkit._runner.listener import Listener
from meshkit._runner.machine import Machine
from meshkit._runner.outputs import QuestionClosed, Timer, TurnClosed, TurnOpened
from meshkit._runner.questions import Chosen, QuestionPolicy
from meshkit._runner.recorder import Action, ApprovalClosed, Recorder
from meshkit._runner.silence import until_a_prompt_is_ignored
from meshkit._runner.transports.child import ChildProcess, transport_of
from meshkit._runner.tree_checks import TreeChecks
from meshkit._schema.approvals import Answer, Approval
from meshkit._schema.effects import ConversationOpened, Resize, Spawn, Write
from meshkit._schema.events import Event
from meshkit._schema.parts import ModeChanged, Notice, TurnEnded
from meshkit._schema.questions import AgentQuestion
from meshkit._system.process import Deadline, make_scratch, remove_scratch

if TYPE_CHECKING:
    from meshkit._schema.framing import Oversize
    from meshkit._schema.launch import Launch

TIMEOUT = 60.0
_STOP_GRACE = 1.0


class Lifetime:
    """The part of `ProviderProcess` that runs by itself, whatever its caller does."""

    def __init__(
        self,
        adapter: Adapter,
        launch: Launch,
        epoch: Epoch,
        *,
        approvals: ApprovalPolicy = "deny",
        questions: QuestionPolicy = None,
        before_allow: BeforeAllow | None = None,
        approval_timeout: float | None = APPROVAL_TIMEOUT,
        timeout: float = TIMEOUT,
        listener: Listener | None = None,
        deadline: Deadline | None = None,
        _replaying: bool = False,
        _after_end: Callable[[], None] = lambda: None,
    ) -> None:
        check_seconds("timeout", timeout)
        self.adapter = adapter
        self.launch = launch
        self.epoch = epoch
        self.controls: frozenset[str] = frozenset()
        self.features: frozenset[str] = frozenset()
        self.conversation = None if launch.fork else launch.resume
        self.exit_code: int | None = None
        self.failure: MeshkitError | None = None
        """Why it ended, unless it was stopped or exited with code 0."""
        self.stopping = False
        self.ended = False
        self.turns_ended = 0
        self._settings = SettingChanges()
        self.reconfigured = self._settings.taken
        """The settings that have changed since the launch, by their options' names."""
        self.established = self.conversation is not None
        """Whether the provider must have stored the conversation. Most don't before a turn."""
        self._deciders = Deciders(approvals, questions, approval_timeout)
        self._account = Account()
        self._lock = ConversationLock(launch, leased=deadline is not None)
        self._timeout = timeout
        self._host = HostHooks(listener or Listener(), before_allow, self._fail_for_host)
        self._deadline = deadline
        self._replaying = _replaying
        self._after_end = _after_end
        self._ready = False
        self._announced: str | None = None
        self._progress = Signal()
        self._sending = Signal()
        self._tasks: anyio.abc.TaskGroup | None = None
        self._connection = Connection(launch, self._warn, ChildProcess())
        self._machine: Machine
        self._recorder: Recorder

    @property
    def turn(self) -> TurnState | None:
        """The turn that is running, or about to."""
        return self._machine.current if self._ready else None

    async def start(self) -> None:
        """Start the program, and return once its handshake is done.

        If this raises, nothing is left running. It raises `ConversationInUse` while another
        process, anywhere on this machine, runs the conversation that the launch resumes.
        """
        if self.stopping:
            raise self._gone()
        try:
            if self.conversation and not self._replaying:
                self._lock.hold(self.conversation)
            self.launch = self.launch.model_copy(update={"scratch": make_scratch()})
            self._assemble(self.launch)
        except BaseException as exc:
            self._release(exc if isinstance(exc, MeshkitError) else None)
            raise
        call = self._machine.run("replay" if self._replaying else "start")
        detach(self._run)
        try:
            await self._until(lambda: call.done, "finish its handshake")
            if call.error is None:
                await self._until(lambda: self._connection.is_open, "start")
            if error := call.error or (None if self._connection.is_open else self._gone()):
                raise error if error is self.failure else with_hints(self._connection, error)
            await self._become_ready()
            if self.stopping and self.failure:
                raise self.failure
        except BaseException as exc:
            self.failure = self.failure or (exc if isinstance(exc, MeshkitError) else None)
            await self.stop()
            raise

    async def _become_ready(self) -> None:
        self._ready = True
        if self.conversation is None and "resume" not in self.features:
            self._open_conversation(self.epoch.id)
        elif self.conversation:
            self._open_conversation(self.conversation)

    async def stop(self) -> None:
        """End the turn and the whole process tree. Safe to repeat, from any task."""
        with anyio.CancelScope(shield=True):
            self._begin_stop()
            await self.wait()

    async def wait(self) -> None:
        """Wait until the process has ended."""
        while not self.ended:
            await self._progress.wait()

    def _begin_stop(self, failure: MeshkitError | None = None) -> None:
        if not (self.stopping or self.ended):
            self.stopping, self.failure = True, self.failure or failure
            detach(self._shut_down)  # No shield holds against asyncio's own cancellation.

    async def _shut_down(self) -> None:
        if self._ready and not self.ended:
            self._name_lost_work("Stopping")
        if (turn := self.turn) and "interrupt" in self.controls and self.failure is None:
            # A provider that is told first records the turn as interrupted in its own history.
            self._machine.drop_queue(TurnEnded("aborted"))
            self._machine.control("interrupt")
            self._settle()
            with anyio.move_on_after(_STOP_GRACE), suppress(errors.ProviderTimeout):
                await self._until(lambda: turn.end is not None, "stop")
        if (process := self._connection.process) and self._connection.is_open:
            # A program that is given time to leave goes on spending meanwhile.
            spent = isinstance(self.failure, errors.OverBudget)
            await (process.close(grace=0) if spent else process.close())
        elif self._tasks:
            self._tasks.cancel_scope.cancel()
        elif not (self.ended or hasattr(self, "_machine")):
            self._release(None)

    def _assemble(self, launch: Launch) -> None:
        driver = self.adapter._driver(launch)
        project: Any = self.adapter._call("projector", object, launch=launch, driver=driver)
        self.controls = self.adapter._controls(driver)
        self.features = self.adapter._features(driver)
        self._machine = Machine(driver, launch.preapproved_names, self._settings)
        self._machine.tell_turn(Notice(text, severity="warning") for text in launch.warnings)
        checked = (launch.confined or launch.track_changes) and not self._replaying
        checks = TreeChecks(self._machine, self._release_end) if checked else None
        self._connection = Connection(
            launch, self._warn, transport_of(self.adapter, launch), checks
        )
        self._recorder = Recorder(
            self._machine, project or (lambda _: None), self.epoch, replaying=self._replaying
        )

    def _start_tasks(self, tasks: anyio.abc.TaskGroup) -> None:
        tasks.start_soon(self._watch_prompts)

    async def _run(self) -> None:
        failure: MeshkitError | None = None
        try:
            async with anyio.create_task_group() as self._tasks:
                self._settle()
                if not self.stopping:
                    self._start_tasks(self._tasks)
                    await self._connection.start(self._deadline)
                    self._recorder.terminal = self._connection.on_terminal
                    if process := self._connection.process:
                        self._recorder.hints = process.hints
                    await self._connection.run(self._record, self._progress.notify)
                self._tasks.cancel_scope.cancel()
        except Exception as exc:
            failure = as_failure(exc)
        finally:
            with anyio.CancelScope(shield=True):
                self._tasks = None
                self.exit_code = await self._connection.close()
                self._conclude(self.failure or failure)

    def _conclude(self, failure: MeshkitError | None) -> None:
        if isinstance(failure, errors.JournalError):
            self.epoch.failure = failure
        machine = self._machine
        if failure is None and not self.stopping:
            self._name_lost_work("The program's exit")
            machine.run("exited", self.exit_code)
            if self.exit_code != 0 or machine.current or not self._ready:
                failure = exited(self._connection, self.exit_code, self._stray)
        self.failure = failure
        if failure and self._ready and machine.current is None:
            machine.outputs.append(Notice(str(failure), severity="error"))
        end = failed(failure) if failure else TurnEnded("aborted")
        machine.shut_down(self._gone(), end)
        self._settle(final=True)
        self._release(self.failure)

    def _release(self, failure: MeshkitError | None) -> None:
        if self.launch.scratch:
            remove_scratch(self.launch.scratch)
        self._lock.release()
        self.failure, self.ended = failure, True
        self._deciders.close_all()
        self.epoch.end()
        self._progress.notify()
        self._host.ended()
        self._after_end()

    def _record(self, records: Sequence[bytes | Oversize]) -> None:
        try:
            if self.epoch.failure is None:
                self._act(self._recorder.record(records))
        except errors.JournalError as exc:
            # Now, since the process takes a while to end and nothing may commit after the gap.
            self.epoch.failure = exc
            raise

    def _settle(self, *, final: bool = False) -> None:
        self._commit(lambda: self._recorder.settle(final=final))

    def _release_end(self, notices: list[Notice]) -> None:
        self._commit(lambda: self._recorder.release_end(notices))
        if self.epoch.failure:
            self._machine.release_end()

    def _commit(self, step: Callable[[], list[Action]]) -> None:
        try:
            if self.epoch.failure is None:
                self._act(step())
        except Exception as exc:
            self.failure = self.epoch.failure = as_failure(exc)
            if self._tasks:
                self._tasks.cancel_scope.cancel()

    def _warn(self, text: str) -> None:
        self._machine.outputs.append(Notice(text, severity="warning"))
        self._settle()

    def _name_lost_work(self, cause: str) -> None:
        try:
            names = self._machine.background_work()
        except MeshkitError as exc:
            self._warn(str(exc))
            return
        if names is not None:
            listed = f": {'; '.join(map(str, names))}" if names else ""
            self._warn(f"{cause} ended the agent's background work{listed}")

    def _act(self, actions: list[Action]) -> None:
        listener, checks = self._host.listener, self._connection.checks
        for action in actions:
            if checks:
                checks.note(action)
            match action:
                case Spawn() | Write() | Resize():
                    self._connection.post(action)
                case Timer():
                    if self._tasks:
                        self._tasks.start_soon(self._sleep, action)
                case ConversationOpened(ref):
                    self._open_conversation(ref)
                case Approval():
                    self._deciders.open_approval(action, self._answer, self._leave_waiting)
                case ApprovalClosed(approval, answer):
                    self._deciders.close_approval(approval, answer)
                    self._host.call(listener.approval_closed, approval, answer)
                case AgentQuestion():
                    self._deciders.open_question(action, self._answer_question)
                    if self._deciders.questions == "ask":
                        self._host.call(listener.question_waiting, action)
                case QuestionClosed(question):
                    self._deciders.close_question(question)
                    if self._deciders.questions == "ask":
                        self._host.call(listener.question_closed, question)
                case TurnOpened(turn):
                    self._host.call(listener.turn_started, turn)
                case TurnClosed(turn):
                    self.turns_ended += 1
                    self.established |= turn.outcome == "completed"
                    self._host.call(listener.turn_ended, turn)
                case Event():
                    self._host.call(listener.tool_event, action)
                case ModeChanged(mode):
                    self.reconfigured["mode"] = mode
        if self._machine.sending:
            self._sending.notify()
        self._progress.notify()

    def _open_conversation(self, ref: str) -> None:
        self.conversation = self._recorder.projection.conversation = ref
        if ref == self._announced:
            return
        if "resume" in self.features and not self._replaying:
            try:
                self._lock.hold(ref)
            except MeshkitError as exc:
                self._begin_stop(exc)
                return
        self._announced = ref
        self.epoch.journal.assign(self.epoch.id, self.adapter.name, ref)
        self._host.call(self._host.listener.conversation_opened, ref)

    def _leave_waiting(self, approval: Approval) -> None:
        self._host.call(self._host.listener.approval_waiting, approval)

    def _answer(self, name: str, answer: Answer) -> Answer:
        """Answer an approval. Every answer comes this way, so no yes gets round `before_allow`."""
        if self.epoch.failure is None:
            if answer == "allow":
                approval = self._recorder.approvals[self._machine.approvals.find(name).id]
                answer = self._host.confirm(approval, answer)
            self._machine.approve(name, answer)
            self._settle()
        return answer

    def _answer_question(self, name: str, chosen: Chosen, cause: str | None = None) -> None:
        self._machine.answer(name, chosen, cause)
        self._settle()

    def _fail_for_host(self, failure: MeshkitError) -> None:
        self.failure = self.failure or failure
        self._begin_stop()

    async def _sleep(self, timer: Timer) -> None:
        await anyio.sleep(timer.seconds)
        self._wake(timer)

    def _wake(self, timer: Timer) -> None:
        self._machine.wake(timer)
        self._settle()

    async def _watch_prompts(self) -> None:
        await until_a_prompt_is_ignored(self._machine, self.epoch, self._sending, self._timeout)
        self._begin_stop(self._timed_out("start the turn"))

    async def _until(self, reached: Callable[[], bool], what: str) -> None:
        since = anyio.current_time()
        while (left := self._timeout - self._waited(since)) > 0:
            with anyio.move_on_after(left):
                while not (reached() or self.ended):
                    await self._progress.wait()
                return
        raise self._timed_out(what)

    def _waited(self, since: float) -> float:
        """Return how long the provider has taken. A snapshot's time isn't the provider's."""
        checks = self._connection.checks
        return anyio.current_time() - max(since, checks.prepared_at if checks else since)

    def _timed_out(self, what: str) -> errors.ProviderTimeout:
        return timed_out(self._connection, what, self._timeout, self._stray)

    @property
    def _stray(self) -> bytes | None:
        return None if self._ready else self._recorder.stray

    def _gone(self) -> MeshkitError:
        return self.failure or errors.NotRunning(
            f"{self.adapter.name} is not running; connect again, with resume to carry on"
        )
