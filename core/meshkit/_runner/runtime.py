"""One running provider: its lifetime, and the controls that reach it."""

from __future__ import annotations

import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import anyio
import anyio.abc

from meshkit._adapting.adapter import Adapter
from meshkit._base import errors
from meshkit._base.errors import MeshkitError
from meshkit._base.tasks import detach
from meshkit._journal.epoch import Epoch, Signal
from meshkit._runner.approvals import APPROVAL_TIMEOUT, ApprovalPolicy, Deciders, as_answer
from meshkit._runner.arguments import check_prompt, check_settings, check_size
from meshkit._runner.connection import Connection
from meshkit._runner.failures import as_failure, exited, timed_out
from meshkit._runner.machine import Call, Machine, Timer, TurnClosed, TurnOpened, TurnState
from meshkit._runner.recorder import Action, Approval, ApprovalClosed, Recorder
from meshkit._schema.effects import (
    Answer,
    ConversationOpened,
    Decision,
    Image,
    Resize,
    Spawn,
    Write,
)
from meshkit._schema.events import Event, Usage
from meshkit._schema.parts import Notice, TurnEnded
from meshkit._system.process import Deadline, make_scratch, remove_scratch

if TYPE_CHECKING:
    from meshkit._schema.framing import Oversize
    from meshkit._schema.launch import Launch

TIMEOUT = 60.0
_STOP_GRACE = 1.0
_WATCH_INTERVAL = 1.0
log = logging.getLogger("meshkit")


class Ended:
    """The runtime is over, and its process tree is gone."""


Milestone = TurnOpened | TurnClosed | Approval | ApprovalClosed | ConversationOpened | Event | Ended
"""The events are those of tool calls and their results."""


class Runtime:
    """A provider process that writes one epoch. `start` it, and always `stop` it.

    `listener` hears of each milestone once that is committed. It runs on the event loop, and may
    read the runtime but not control it.
    """

    def __init__(
        self,
        adapter: Adapter,
        launch: Launch,
        epoch: Epoch,
        *,
        approvals: ApprovalPolicy = "deny",
        approval_timeout: float | None = APPROVAL_TIMEOUT,
        timeout: float = TIMEOUT,
        listener: Callable[[Milestone], None] | None = None,
        deadline: Deadline | None = None,
        _replaying: bool = False,
    ) -> None:
        check_settings(approvals, approval_timeout, timeout)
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
        self._deciders = Deciders(approvals, approval_timeout, self._answer)
        self._timeout = timeout
        self._listener = listener
        self._deadline = deadline
        self._replaying = _replaying
        self._ready = False
        self._announced: str | None = None
        self._progress = Signal()
        self._tasks: anyio.abc.TaskGroup | None = None
        self._connection = Connection(launch, self._warn)
        self._machine: Machine
        self._recorder: Recorder

    @property
    def pid(self) -> int | None:
        process = self._connection.process
        return None if process is None or self.ended else process.pid

    @property
    def turn(self) -> TurnState | None:
        """The turn that is running, or about to."""
        return self._machine.current if self._ready else None

    @property
    def queued(self) -> int:
        return self._machine.queued if self._ready else 0

    @property
    def approvals(self) -> list[Approval]:
        asked = self._recorder.approvals.values() if self._ready and not self.ended else ()
        return [approval for approval in asked if not approval.routine]

    @property
    def usage(self) -> Usage:
        return self._recorder.projection.usage if self._ready else Usage(0, 0, 0)

    async def start(self) -> None:
        """Returns once the handshake is done. If it raises, nothing is left running."""
        if self.stopping:
            raise self._gone()
        try:
            self.launch = self.launch.model_copy(update={"scratch": make_scratch()})
            self._assemble()
        except BaseException as exc:
            self._release(exc if isinstance(exc, MeshkitError) else None)
            raise
        call = self._machine.run("replay" if self._replaying else "start")
        detach(self._run)
        try:
            await self._until(lambda: call.done, "finish its handshake")
            if call.error is None:
                await self._until(lambda: self._connection.process is not None, "start")
            if error := call.error or (None if self._connection.process else self._gone()):
                raise error
            self._ready = True
            if self.conversation is None and "resume" not in self.features:
                self._open_conversation(self.epoch.id)
            elif self.conversation:
                self._open_conversation(self.conversation)
        except BaseException as exc:
            self.failure = self.failure or (exc if isinstance(exc, MeshkitError) else None)
            await self.stop()
            raise

    async def send(self, text: str, images: Sequence[Image] = ()) -> TurnState:
        """Returns when the provider has taken the prompt, or at once if that has to queue."""
        check_prompt(text)
        if images and "images" not in self.features:
            raise errors.Unsupported(f"{self.adapter.name} doesn't support images")
        self._require_running()
        call = self._machine.send(text, images)
        await self._complete(call)
        assert call.turn is not None
        return call.turn

    async def steer(self, text: str) -> None:
        check_prompt(text)
        self._require("steer")
        await self._complete(self._machine.control("steer", text))

    async def interrupt(self) -> None:
        """Returns when the turn has ended. With no turn running, it does nothing."""
        self._require("interrupt")
        if (turn := self._machine.current) is None:
            return
        call = self._machine.control("interrupt")
        self._settle()
        await self._until(
            lambda: turn.end is not None or call.error is not None, "acknowledge the interrupt"
        )
        if turn.end is None and call.error and not isinstance(call.error, errors.NoActiveTurn):
            raise call.error

    async def resize(self, columns: int, rows: int) -> None:
        check_size(columns, rows)
        self._require("resize")
        await self._complete(self._machine.run("resize", columns, rows))

    def approve(self, name: str, decision: Decision | bool, reason: str | None = None) -> None:
        """`name` is the approval's id, or that of its tool call's event."""
        answer = as_answer(decision, reason)
        if not isinstance(name, str):
            raise errors.InvalidOption("name the approval by its id, or by its tool call's")
        if self.ended or not self._ready:
            raise errors.ApprovalExpired("the runtime has ended, and its approvals with it")
        self._answer(name, answer)
        if self.epoch.failure:
            raise self.epoch.failure

    async def stop(self) -> None:
        """End the turn and the whole process tree. Safe to repeat, from any task."""
        with anyio.CancelScope(shield=True):
            self._begin_stop()
            await self.wait()

    async def wait(self) -> None:
        """Returns when the runtime has ended."""
        while not self.ended:
            await self._progress.wait()

    async def wait_until_idle(self) -> None:
        while not (self.ended or self._machine.idle):
            await self._progress.wait()

    def _begin_stop(self, failure: MeshkitError | None = None) -> None:
        if not (self.stopping or self.ended):
            self.stopping, self.failure = True, self.failure or failure
            detach(self._shut_down)  # No shield holds against asyncio's own cancellation.

    async def _shut_down(self) -> None:
        if (turn := self.turn) and "interrupt" in self.controls and self.failure is None:
            # A provider that is told first records the turn as interrupted in its own history.
            self._machine.drop_queue(TurnEnded("aborted"))
            self._machine.control("interrupt")
            self._settle()
            with anyio.move_on_after(_STOP_GRACE), suppress(errors.ProviderTimeout):
                await self._until(lambda: turn.end is not None, "stop")
        if process := self._connection.process:
            await process.close()
        elif self._tasks:
            self._tasks.cancel_scope.cancel()
        elif not (self.ended or hasattr(self, "_machine")):
            self._release(None)

    def _assemble(self) -> None:
        driver = self.adapter._driver(self.launch)
        project: Any = self.adapter._call("projector", object, launch=self.launch, driver=driver)
        self.controls = self.adapter._controls(driver)
        self.features = self.adapter._features(driver)
        self._connection = Connection(self.launch, self._warn)
        self._machine = Machine(driver, self.launch.preapproved_names)
        self._recorder = Recorder(
            self._machine, project or (lambda _: None), self.epoch, replaying=self._replaying
        )

    async def _run(self) -> None:
        failure: MeshkitError | None = None
        try:
            async with anyio.create_task_group() as self._tasks:
                self._settle()
                if not self.stopping:
                    self._tasks.start_soon(self._watch_prompts)
                    self._recorder.terminal = (await self._connection.open(self._deadline)).terminal
                    self._progress.notify()
                    await self._connection.run(self._record)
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
            machine.run("exited", self.exit_code)
            if self.exit_code != 0 or machine.current or not self._ready:
                failure = exited(self._connection, self.exit_code, self._stray)
        self.failure = failure
        if failure and self._ready and machine.current is None:
            machine.outputs.append(Notice(str(failure), severity="error"))
        end = TurnEnded("error", str(failure)) if failure else TurnEnded("aborted")
        machine.shut_down(self._gone(), end)
        self._settle(final=True)
        self._release(self.failure)

    def _release(self, failure: MeshkitError | None) -> None:
        if self.launch.scratch:
            remove_scratch(self.launch.scratch)
        self.failure, self.ended = failure, True
        self._deciders.close_all()
        self.epoch.end()
        self._progress.notify()
        self._tell(Ended())

    def _record(self, records: Sequence[bytes | Oversize]) -> None:
        try:
            if self.epoch.failure is None:
                self._act(self._recorder.record(records))
        except errors.JournalError as exc:
            # Now, since the process takes a while to end and nothing may commit after the gap.
            self.epoch.failure = exc
            raise

    def _settle(self, *, final: bool = False) -> None:
        try:
            if self.epoch.failure is None:
                self._act(self._recorder.settle(final=final))
        except Exception as exc:
            self.failure = self.epoch.failure = as_failure(exc)
            if self._tasks:
                self._tasks.cancel_scope.cancel()

    def _warn(self, text: str) -> None:
        self._machine.outputs.append(Notice(text, severity="warning"))
        self._settle()

    def _act(self, actions: list[Action]) -> None:
        for action in actions:
            match action:
                case Spawn() | Write() | Resize():
                    self._connection.post(action)
                    continue
                case Timer():
                    if self._tasks:
                        self._tasks.start_soon(self._sleep, action)
                    continue
                case ConversationOpened(ref):
                    self._open_conversation(ref)
                    continue
                case Approval():
                    self._deciders.open(action)
                case ApprovalClosed(approval):
                    self._deciders.close(approval.id)
                case TurnClosed():
                    self.turns_ended += 1
            self._tell(action)
        self._progress.notify()

    def _open_conversation(self, ref: str) -> None:
        self.conversation = self._recorder.projection.conversation = ref
        if ref != self._announced:
            self._announced = ref
            self.epoch.journal.assign(self.epoch.id, self.adapter.name, ref)
            self._tell(ConversationOpened(ref))

    def _tell(self, milestone: Milestone) -> None:
        try:
            if self._listener:
                self._listener(milestone)
        except Exception:
            log.exception("a runtime's listener failed on %s", type(milestone).__name__)

    async def _sleep(self, timer: Timer) -> None:
        await anyio.sleep(timer.seconds)
        self._wake(timer)

    def _wake(self, timer: Timer) -> None:
        self._machine.wake(timer)
        self._settle()

    async def _watch_prompts(self) -> None:
        """Catch a prompt that is met with silence when no caller is waiting in `send`."""
        machine, seen, since = self._machine, None, 0.0
        while True:
            await anyio.sleep(min(_WATCH_INTERVAL, self._timeout))
            state = (machine.current, self.epoch.head)
            if state != seen or not machine.awaiting_start:
                seen, since = state, anyio.current_time()
            elif anyio.current_time() - since >= self._timeout:
                self._begin_stop(self._timed_out("start the turn"))

    def _answer(self, name: str, answer: Answer) -> None:
        if self.epoch.failure is None:
            self._machine.approve(name, answer)
            self._settle()

    async def _complete(self, call: Call) -> None:
        self._settle()
        try:
            await self._until(lambda: call.done, f"acknowledge the {call.method}")
        except errors.ProviderTimeout as exc:
            if call.method == "send":
                # It may yet answer, and that would be taken for the next prompt's answer.
                self._begin_stop(exc)
                raise
            self._machine.abandon(call, exc)
            self._settle()
        if error := self.epoch.failure or call.error:
            raise error

    async def _until(self, reached: Callable[[], bool], what: str) -> None:
        with anyio.move_on_after(self._timeout):
            while not (reached() or self.ended):
                await self._progress.wait()
            return
        raise self._timed_out(what)

    def _timed_out(self, what: str) -> errors.ProviderTimeout:
        return timed_out(self._connection, what, self._timeout, self._stray)

    @property
    def _stray(self) -> bytes | None:
        return None if self._ready else self._recorder.stray

    def _require(self, control: str) -> None:
        if self._ready and control not in self.controls:
            raise errors.Unsupported(f"{self.adapter.name} doesn't support {control}")
        self._require_running()

    def _require_running(self) -> None:
        if self.ended or self.stopping or not self._ready:
            raise self._gone()

    def _gone(self) -> MeshkitError:
        return self.failure or errors.NotRunning(
            f"{self.adapter.name} is not running; connect again, with resume to carry on"
        )
