"""The blocking forms of an agent and a turn. They only delegate."""

import functools
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from typing import Any, Concatenate, Literal, ParamSpec, Self, TypeVar

from meshkit._base.blocking import Loop, SyncStream
from meshkit._embedding.agent import Agent
from meshkit._reading.turn import Turn
from meshkit._schema.events import ChecklistItem, Diagnostic, Event, Outcome, Usage
from meshkit._schema.frames import Frame, Operation, RawFrame
from meshkit._schema.images import Image
from meshkit._schema.options import StrPath
from meshkit._schema.tools import FileChange

T = TypeVar("T")
P = ParamSpec("P")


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
