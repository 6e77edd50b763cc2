"""One runtime under test, and waiting for it in a way that a busy machine doesn't upset."""

import os
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import TypeVar

import anyio
import psutil

from meshkit._adapting.adapter import Adapter
from meshkit._base.errors import MeshkitError, ProviderRejected, ProviderTimeout, Unsupported
from meshkit._base.ids import new_id
from meshkit._journal.epoch import Epoch
from meshkit._journal.protocol import Journal
from meshkit._runner.calls import TurnState
from meshkit._schema.approvals import Approval, Decision
from meshkit._schema.events import Event
from meshkit._schema.launch import Launch
from meshkit._schema.offers import ContextUse
from meshkit._schema.questions import AgentQuestion
from meshkit.testing._conformance.report import OUT_OF_TIME, Untried
from meshkit.testing._model import ModelInput, ScriptedModel
from meshkit.testing._recording.playback import events_of
from meshkit.testing._recording.tape import Called, Received, Step, TapedRuntime, Wrote

T = TypeVar("T")
_TICK = 0.25
_FREE_ANSWER = "larboard"
_SHOWN_FRAMES, _SHOWN_WIDTH = 16, 240


def descendants(pid: int | None = None) -> list[psutil.Process]:
    with suppress(psutil.Error):
        return psutil.Process(pid).children(recursive=True)
    return []


def status_of(process: psutil.Process) -> str:
    with suppress(psutil.Error):
        if process.is_running():
            return str(process.status())
    return psutil.STATUS_ZOMBIE


def said(events: list[Event]) -> str:
    answers = (e for e in events if e.kind == "assistant-message" and not e.parent_id)
    return "".join(event.text or "" for event in answers)


def show(steps: list[Step]) -> tuple[str, ...]:
    """The first and last frames of a stretch of tape."""
    lines = []
    for step in steps:
        if isinstance(step, Received | Wrote):
            text = step.data[:_SHOWN_WIDTH].decode(errors="replace").removesuffix("\n")
            cut = "…" if len(step.data) > _SHOWN_WIDTH else ""
            printable = "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
            lines.append(f"{'<' if isinstance(step, Received) else '>'} {printable}{cut}")
        elif isinstance(step, Called):
            lines.append(f"* {step.method}({', '.join(map(repr, step.arguments))})")
    if (extra := len(lines) - _SHOWN_FRAMES) > 1:
        lines[4 : 4 + extra] = [f"… {extra} more"]
    return tuple(lines)


class Clock:
    """Time that the program spent waiting for a processor doesn't count against it."""

    def __init__(self, patience: float, time_limit: float) -> None:
        self.patience = patience
        self.spent = 0.0
        self._deadline = time.monotonic() + time_limit

    async def within(self, work: Callable[[], Awaitable[T]], seconds: float | None = None) -> T:
        """Raises `ProviderTimeout` after `seconds`, or `Untried` if the whole check runs out."""
        seconds = seconds or self.patience
        if time.monotonic() > self._deadline:
            raise Untried(OUT_OF_TIME)
        failure: Exception = ProviderTimeout(f"nothing came of it within {seconds:g} s")

        async def watch() -> None:
            nonlocal failure
            limit = self.spent + seconds
            while self.spent < limit:
                if time.monotonic() > self._deadline:
                    failure = Untried(OUT_OF_TIME)
                    break
                await anyio.sleep(tick := min(_TICK, seconds))
                self.spent += tick / self._contention()
            tasks.cancel_scope.cancel()

        async with anyio.create_task_group() as tasks:
            tasks.start_soon(watch)
            try:
                return await work()
            except Exception as exc:
                failure = exc
            finally:
                tasks.cancel_scope.cancel()
        raise failure

    async def until(self, reached: Callable[[], object], seconds: float | None = None) -> bool:
        async def poll() -> None:
            while not reached():
                await anyio.sleep(0.01)

        with suppress(ProviderTimeout):
            await self.within(poll, seconds)
        return bool(reached())

    def _contention(self) -> float:
        busy = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
        if not any(status_of(process) in busy for process in descendants()):
            return 1.0
        return max(1.0, os.getloadavg()[0] / (os.cpu_count() or 1))


@dataclass
class Exchange:
    """One prompt, and all that followed it until the next."""

    situation: str
    turn: TurnState | None = None
    events: list[Event] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    asked: list[Approval] = field(default_factory=list)
    outcome: str | None = None
    """None if the turn didn't end by itself."""
    problem: str | None = None
    """Why the prompt wasn't taken, or the turn didn't end."""
    refused: bool = False
    """Whether the driver declined a prompt that it may decline."""
    control_error: MeshkitError | None = None
    controlled: bool = False
    """Whether the steer or interrupt came while the turn was running."""
    took: float = 0.0
    """From the control to the turn's end."""
    model_calls: int = 0
    inputs: list[ModelInput] = field(default_factory=list)
    """What the scripted model was sent meanwhile."""
    questions: list[tuple[AgentQuestion, str]] = field(default_factory=list)
    """Each question of the agent's, and the answer that it got."""
    spending: list[tuple[int, int]] = field(default_factory=list)
    """At each approval: the input tokens counted for the turn, and the requests to the model."""
    context: ContextUse = field(default_factory=ContextUse)
    cut_short: bool = False

    @property
    def frames(self) -> tuple[str, ...]:
        return show(self.steps)

    @property
    def text(self) -> str:
        return said(self.events)

    @property
    def calls(self) -> list[Event]:
        return [event for event in self.events if event.kind == "tool-call"]


class Run:
    def __init__(
        self, adapter: Adapter, launch: Launch, journal: Journal, clock: Clock, model: ScriptedModel
    ) -> None:
        self.runtime = TapedRuntime(
            adapter,
            launch,
            Epoch(journal, new_id("oep")),
            approvals=self._decide,
            questions=self._answer,
            timeout=3600,
        )
        self.exchanges: list[Exchange] = []
        self.seen: set[psutil.Process] = set()
        self._clock = clock
        self._model = model
        self._tokens_before = self._requests_before = 0
        self._decision: Decision = "deny"
        self._marks: list[tuple[int, int]] = []

    @property
    def usable(self) -> bool:
        return not self.runtime.ended and not any(e.problem for e in self.exchanges)

    @property
    def events(self) -> list[Event]:
        """Every event so far, in its latest form."""
        return events_of(self.runtime.epoch)

    def program(self) -> list[psutil.Process]:
        """The program's processes, which are also noted for the search for leftovers."""
        processes = []
        if pid := self.runtime.pid:
            with suppress(psutil.Error):
                processes = [psutil.Process(pid), *descendants(pid)]
        self.seen.update(processes)
        return processes

    @asynccontextmanager
    async def started(self) -> AsyncIterator[None]:
        try:
            await self._clock.within(self.runtime.start, 2 * self._clock.patience)
            yield
        finally:
            self.program()
            await self.runtime.stop()
            self._share_out()

    async def exchange(
        self,
        situation: str,
        begin: Callable[[], Awaitable[TurnState]],
        *,
        decision: Decision = "allow",
        meanwhile: Callable[[Exchange], Awaitable[None]] | None = None,
        may_refuse: bool = False,
    ) -> None:
        runtime, clock = self.runtime, self._clock
        await clock.until(lambda: runtime.turn is None)
        exchange, self._decision = Exchange(situation, cut_short=True), decision
        self.exchanges.append(exchange)
        self._marks.append((runtime.epoch.head, len(runtime.tape)))
        self._tokens_before, self._requests_before = runtime.usage.input, len(self._model.requests)
        inputs = len(self._model.inputs)
        try:
            turn = exchange.turn = await clock.within(begin)
        except MeshkitError as exc:
            exchange.refused = may_refuse and isinstance(exc, Unsupported | ProviderRejected)
            exchange.problem = None if exchange.refused else f"the prompt wasn't taken: {exc}"
            exchange.cut_short = False
            return
        if meanwhile:
            await meanwhile(exchange)
        waited = isinstance(exchange.control_error, ProviderTimeout)
        if not waited:
            await clock.until(lambda: turn.end)
        exchange.cut_short = False
        exchange.model_calls = len(self._model.requests) - self._requests_before
        exchange.inputs, exchange.context = self._model.inputs[inputs:], runtime.context
        if turn.end:
            exchange.outcome = turn.end.outcome
        else:
            exchange.problem = f"the turn hadn't ended after {clock.patience:g} s"

    async def _decide(self, approval: Approval) -> Decision:
        if self.exchanges:
            self.exchanges[-1].asked.append(approval)
            tokens = self.runtime.usage.input - self._tokens_before
            requests = len(self._model.requests) - self._requests_before
            self.exchanges[-1].spending.append((tokens, requests))
        return "deny" if approval.kind == "switch_mode" else self._decision

    async def _answer(self, question: AgentQuestion) -> str:
        answer = question.options[-1].label if question.options else _FREE_ANSWER
        if self.exchanges:
            self.exchanges[-1].questions.append((question, answer))
        return answer

    def _share_out(self) -> None:
        runtime = self.runtime
        ends = [*self._marks[1:], (runtime.epoch.head, len(runtime.tape))]
        for exchange, start, end in zip(self.exchanges, self._marks, ends, strict=False):
            exchange.events = events_of(runtime.epoch, start[0], end[0])
            exchange.steps = runtime.tape[start[1] : end[1]]
