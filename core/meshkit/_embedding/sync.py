"""The blocking API. It only delegates, to an event loop in a thread of its own."""

import functools
from collections.abc import Awaitable, Callable, Coroutine, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import AbstractAsyncContextManager, contextmanager
from typing import Any, Concatenate, Generic, Literal, ParamSpec, Self, TypeVar, Unpack

from anyio.from_thread import BlockingPortal, start_blocking_portal

from meshkit._adapting.adapter import Adapter
from meshkit._base.stream import Stream
from meshkit._embedding.agent import Agent
from meshkit._embedding.embedded import connect
from meshkit._reading.turn import Turn
from meshkit._runner.approvals import APPROVAL_TIMEOUT, ApprovalPolicy
from meshkit._runner.lifetime import TIMEOUT
from meshkit._runner.questions import QuestionPolicy
from meshkit._schema.events import ChecklistItem, Diagnostic, Event, Outcome, Usage
from meshkit._schema.frames import Frame, Operation, RawFrame
from meshkit._schema.images import Image
from meshkit._schema.options import Options, StrPath
from meshkit._schema.tools import FileChange

T = TypeVar("T")
P = ParamSpec("P")


class Loop:
    """Runs coroutines for a blocking caller."""

    def __init__(self, portal: BlockingPortal) -> None:
        self._portal = portal
        self._closed = False

    def run(self, work: Callable[[], Awaitable[T]]) -> T:
        if not self._closed:
            try:
                return _run_on(self._portal, work)
            except (CancelledError, RuntimeError):
                if not self._closed:  # Otherwise another thread left the block meanwhile.
                    raise
        # The agent has stopped, and what is left to read is all in the journal.
        with start_blocking_portal() as portal:
            return _run_on(portal, work)

    @contextmanager
    def enter(self, manager: AbstractAsyncContextManager[T]) -> Iterator[T]:
        """For a manager that, like `connect`, may be left by another task than entered it."""
        entered = self.run(manager.__aenter__)
        try:
            yield entered
        finally:
            self.run(lambda: manager.__aexit__(None, None, None))


def _run_on(portal: BlockingPortal, work: Callable[[], Awaitable[T]]) -> T:
    future = portal.start_task_soon(work)
    try:
        return future.result()
    finally:
        future.cancel()  # After Ctrl-C, the work mustn't go on behind the caller's back.


@contextmanager
def background_loop() -> Iterator[Loop]:
    with start_blocking_portal() as portal:
        loop = Loop(portal)
        try:
            yield loop
        finally:
            loop._closed = True


class SyncStream(Generic[T]):
    """A blocking iterator that may be left, or interrupted, and taken up again."""

    def __init__(self, loop: Loop, stream: Stream[T]) -> None:
        self._loop = loop
        self._stream = stream

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> T:
        if not self._stream._ready and not self._loop.run(self._stream._fill):
            raise StopIteration
        return self._stream._ready.popleft()


class SyncTurn:
    """The blocking form of `Turn`."""

    def __init__(self, loop: Loop, turn: Turn) -> None:
        self._loop = loop
        self._turn = turn

    def __iter__(self) -> SyncStream[Event]:
        return SyncStream(self._loop, aiter(self._turn))

    def operations(self) -> SyncStream[Operation]:
        return SyncStream(self._loop, self._turn.operations())

    def wait(self) -> Self:
        self._loop.run(self._turn.wait)
        return self

    @property
    def id(self) -> str | None:
        return self._turn.id

    @property
    def outcome(self) -> Outcome | None:
        return self._turn.outcome

    @property
    def text(self) -> str:
        return self._turn.text

    @property
    def error(self) -> str | None:
        return self._turn.error

    @property
    def failure(self) -> Diagnostic | None:
        return self._turn.failure

    def raise_for_outcome(self) -> None:
        """Wait for the end, and raise `TurnFailed` unless the turn completed."""
        self.wait()._turn.raise_for_outcome()

    @property
    def model(self) -> str | None:
        return self._turn.model

    @property
    def checklist(self) -> tuple[ChecklistItem, ...]:
        return self._turn.checklist

    @property
    def usage(self) -> Usage | None:
        return self._turn.usage

    @property
    def output(self) -> Any:
        return self._turn.output

    @property
    def changes(self) -> list[FileChange] | None:
        return self._turn.changes


def _blocking(
    method: Callable[Concatenate[Agent, P], Coroutine[Any, Any, T]],
) -> Callable[Concatenate["SyncAgent", P], T]:
    @functools.wraps(method, updated=())
    def call(self: "SyncAgent", /, *args: P.args, **kwargs: P.kwargs) -> T:
        bound: Callable[P, Awaitable[T]] = getattr(self._agent, method.__name__)
        return self._loop.run(lambda: bound(*args, **kwargs))

    return call


class SyncAgent:
    """The blocking form of `Agent`. Its methods may be called from any thread."""

    def __init__(self, loop: Loop, agent: Agent) -> None:
        self.provider: str = agent.provider
        self.controls: frozenset[str] = agent.controls
        self.features: frozenset[str] = agent.features
        self.sandbox: Literal["enforced", "advisory"] = agent.sandbox
        self._loop = loop
        self._agent = agent

    @property
    def conversation(self) -> str | None:
        return self._agent.conversation

    def send(self, text: str, *, images: Sequence[Image | StrPath] = ()) -> SyncTurn:
        return SyncTurn(self._loop, self._loop.run(lambda: self._agent.send(text, images=images)))

    def compact(self) -> SyncTurn:
        return SyncTurn(self._loop, self._loop.run(self._agent.compact))

    def undo(self, turn: SyncTurn, *, paths: Sequence[StrPath] | None = None) -> list[FileChange]:
        return self._loop.run(lambda: self._agent.undo(turn._turn, paths=paths))

    def events(self) -> SyncStream[Event]:
        return SyncStream(self._loop, self._agent.events())

    def observe(self, *, after: str | None = None, append: bool = False) -> SyncStream[Frame]:
        return SyncStream(self._loop, self._agent.observe(after=after, append=append))

    def observe_raw(self, *, after: str | None = None) -> SyncStream[RawFrame]:
        return SyncStream(self._loop, self._agent.observe_raw(after=after))

    steer = _blocking(Agent.steer)
    interrupt = _blocking(Agent.interrupt)
    approve = _blocking(Agent.approve)
    resize = _blocking(Agent.resize)
    press = _blocking(Agent.press)
    stop = _blocking(Agent.stop)
    wait_until_idle = _blocking(Agent.wait_until_idle)
    approvals = _blocking(Agent.approvals)
    questions = _blocking(Agent.questions)
    answer = _blocking(Agent.answer)
    models = _blocking(Agent.models)
    commands = _blocking(Agent.commands)
    configure = _blocking(Agent.configure)
    context = _blocking(Agent.context)
    changes = _blocking(Agent.changes)
    usage = _blocking(Agent.usage)
    page = _blocking(Agent.page)
    raw_page = _blocking(Agent.raw_page)
    timeline = _blocking(Agent.timeline)
    history = _blocking(Agent.history)


@contextmanager
def connect_sync(
    provider: str | Adapter,
    *,
    approvals: ApprovalPolicy = "deny",
    questions: QuestionPolicy = None,
    approval_timeout: float | None = APPROVAL_TIMEOUT,
    timeout: float = TIMEOUT,
    journal: StrPath | None = None,
    **options: Unpack[Options],
) -> Iterator[SyncAgent]:
    """The blocking form of `connect`."""
    connecting = connect(
        provider,
        approvals=approvals,
        questions=questions,
        approval_timeout=approval_timeout,
        timeout=timeout,
        journal=journal,
        **options,
    )
    with background_loop() as loop, loop.enter(connecting) as agent:
        yield SyncAgent(loop, agent)
