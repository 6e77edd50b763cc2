"""A run as a list of steps: what the caller did, and what was written and read."""

import functools
import itertools
import time
from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from meshkit._base.errors import ProviderExited
from meshkit._base.failure_codes import FailureCode
from meshkit._runner.calls import TurnState
from meshkit._runner.outputs import QuestionClosed, Timer
from meshkit._runner.provider_process import ProviderProcess
from meshkit._runner.questions import Chosen
from meshkit._runner.recorder import Action, ApprovalClosed
from meshkit._runner.secret_answers import MASK
from meshkit._schema.approvals import Decision
from meshkit._schema.effects import Spawn, Write
from meshkit._schema.events import Outcome
from meshkit._schema.framing import Oversize
from meshkit._schema.images import Image
from meshkit._schema.launch import Launch
from meshkit._schema.offers import Command, Mode, Model
from meshkit._schema.parts import TurnEnded
from meshkit._schema.questions import AgentQuestion


class Step(Struct, frozen=True, tag_field="step", tag=str.lower, omit_defaults=True):
    at: float
    """Seconds since the start."""


class Started(Step, frozen=True):
    argv: list[str]


class Wrote(Step, frozen=True):
    data: bytes


class Received(Step, frozen=True, tag="read"):
    data: bytes


class Called(Step, frozen=True):
    method: str
    arguments: list[str | int] = []
    settings: dict[str, str] = {}
    images: list[tuple[str, str]] = []
    """The media type and the base64 of each of a prompt's pictures."""


class Answered(Step, frozen=True):
    call: str
    decision: Decision
    reason: str | None = None


class Replied(Step, frozen=True):
    """One of the agent's questions was closed. A secret answer is masked."""

    question: int
    """How many were asked before it."""
    chosen: list[str] | None = None
    cause: str | None = None


class Overruled(Step, frozen=True):
    """meshkit changed the driver's end of a turn, as for a budget or a typed answer."""

    turn: int
    """How many turns had ended before it."""
    outcome: Outcome
    error: str | None = None
    code: FailureCode | None = None
    output: Any = None


class Woke(Step, frozen=True):
    """One of the driver's sleeps ended. On a busy machine that is later than it asked."""

    sleep: int
    seconds: float


class Exited(Step, frozen=True):
    code: int | None


def _verdict(end: TurnEnded) -> tuple[Outcome, str | None, FailureCode | None, Any]:
    return end.outcome, end.error, end.code, end.output


class TapedRuntime(ProviderProcess):
    """A runtime that also keeps its `tape`."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.tape: list[Step] = []
        self.terminal = False
        self.silenced = False
        """Drops the agent's records, which is how one that has no process is frozen."""
        self.first_launch = self.launch
        """The launch as the driver was given it. `configure` changes `launch`."""
        self.secret_answers: set[str] = set()
        self._questions: list[str] = []
        self._began = time.monotonic()
        self._taped = 0
        self._finished = False

    async def send(self, text: str, images: Sequence[Image] = ()) -> TurnState:
        pictures = [(image.media_type, image.base64) for image in images]
        self.tape.append(Called(self._now(), "send", [text], images=pictures))
        return await super().send(text, images)

    async def compact(self) -> TurnState:
        self._note_call("compact")
        return await super().compact()

    async def models(self) -> list[Model]:
        self._note_call("models")
        return await super().models()

    async def commands(self) -> list[Command]:
        self._note_call("commands")
        return await super().commands()

    async def configure(
        self,
        *,
        model: str | None = None,
        reasoning_effort: str | None = None,
        mode: Mode | None = None,
    ) -> None:
        given = {"model": model, "reasoning_effort": reasoning_effort, "mode": mode}
        settings = {name: value for name, value in given.items() if value is not None}
        if settings.keys() <= self.features:
            self._note_call("configure", **settings)
        await super().configure(model=model, reasoning_effort=reasoning_effort, mode=mode)

    async def steer(self, text: str) -> None:
        self._note_call("steer", text)
        await super().steer(text)

    async def interrupt(self) -> None:
        self._note_call("interrupt")
        await super().interrupt()

    async def resize(self, columns: int, rows: int) -> None:
        self._note_call("resize", columns, rows)
        await super().resize(columns, rows)

    async def press(self, keys: str) -> None:
        self._note_call("keys", keys)
        await super().press(keys)

    async def stop(self) -> None:
        if not self._finished:
            self._finished = True
            if self.ended:
                self.tape.append(Exited(self._now(), self.exit_code))
            elif self.turn:
                self._note_call("interrupt")
        await super().stop()

    def cut_off(self) -> None:
        """End it as a kill would, for an agent that has no process."""
        self._begin_stop(ProviderExited(f"{self.adapter.name} was cut off"))

    def _record(self, records: Sequence[bytes | Oversize]) -> None:
        if not self.silenced:
            super()._record(records)

    def _note_call(self, method: str, *arguments: str | int, **settings: str) -> None:
        if method in self.controls:
            self.tape.append(Called(self._now(), method, list(arguments), settings))

    def _assemble(self, launch: Launch) -> None:
        super()._assemble(launch)
        self.first_launch = self._machine.launch
        checks, turns = self._machine.end_checks.copy(), itertools.count()

        def check_and_note(given: TurnEnded) -> TurnEnded:
            end, turn = functools.reduce(lambda end, check: check(end), checks, given), next(turns)
            if (verdict := _verdict(end)) != _verdict(given):
                self.tape.append(Overruled(self._now(), turn, *verdict))
            return end

        self._machine.end_checks[:] = [check_and_note]

    def _note_reply(
        self, at: float, question: AgentQuestion, chosen: Chosen, cause: str | None
    ) -> None:
        if chosen and question.secret:
            self.secret_answers.update(chosen)
            chosen = (MASK,) * len(chosen)
        number = self._questions.index(question.id)
        self.tape.append(Replied(at, number, list(chosen) if chosen else None, cause))

    def _wake(self, timer: Timer) -> None:
        self.tape.append(Woke(self._now(), timer.number, timer.seconds))
        super()._wake(timer)

    def _now(self) -> float:
        return round(time.monotonic() - self._began, 4)

    def _act(self, actions: list[Action]) -> None:
        at = self._now()
        while batches := self.epoch.read(self._taped):
            self._taped = batches[-1].last
            self.tape += [Received(at, data) for batch in batches for data in batch.records if data]
        for action in actions:
            match action:
                case Spawn(argv):
                    self.terminal = action.terminal
                    self.tape.append(Started(at, [str(argument) for argument in argv]))
                case Write(bytes(data)):
                    secrets = self._recorder.projection.secrets
                    self.tape.append(Wrote(at, secrets.masked_record(data) if secrets else data))
                case AgentQuestion():
                    self._questions.append(action.id)
                case QuestionClosed(question, chosen, cause):
                    self._note_reply(at, question, chosen, cause)
                case ApprovalClosed(approval, answer):
                    decision: Any = str(answer)
                    self.tape.append(Answered(at, approval.event_id, decision, answer.reason))
        super()._act(actions)
