"""A run as a list of steps: what the caller did, and what was written and read."""

import time
from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from meshkit._runner.calls import TurnState
from meshkit._runner.outputs import Timer
from meshkit._runner.provider_process import ProviderProcess
from meshkit._runner.recorder import Action, ApprovalClosed
from meshkit._schema.effects import Decision, Image, Spawn, Write


class Step(Struct, frozen=True, tag_field="step", tag=str.lower, omit_defaults=True):
    at: float
    """Seconds since the start."""


class Started(Step, frozen=True):
    argv: list[str]


class Wrote(Step, frozen=True):
    data: bytes


class Read(Step, frozen=True):
    data: bytes


class Called(Step, frozen=True):
    method: str
    arguments: list[str | int] = []


class Answered(Step, frozen=True):
    call: str
    decision: Decision
    reason: str | None = None


class Woke(Step, frozen=True):
    """One of the driver's sleeps ended. On a busy machine that is later than it asked."""

    sleep: int
    seconds: float


class Exited(Step, frozen=True):
    code: int | None


class TapedRuntime(ProviderProcess):
    """A runtime that also keeps its `tape`."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.tape: list[Step] = []
        self.terminal = False
        self._began = time.monotonic()
        self._taped = 0
        self._finished = False

    async def send(self, text: str, images: Sequence[Image] = ()) -> TurnState:
        self._note_call("send", text)
        return await super().send(text, images)

    async def steer(self, text: str) -> None:
        self._note_call("steer", text)
        await super().steer(text)

    async def interrupt(self) -> None:
        self._note_call("interrupt")
        await super().interrupt()

    async def resize(self, columns: int, rows: int) -> None:
        self._note_call("resize", columns, rows)
        await super().resize(columns, rows)

    async def stop(self) -> None:
        if not self._finished:
            self._finished = True
            if self.ended:
                self.tape.append(Exited(self._now(), self.exit_code))
            elif self.turn:
                self._note_call("interrupt")
        await super().stop()

    def _note_call(self, method: str, *arguments: str | int) -> None:
        if method == "send" or method in self.controls:
            self.tape.append(Called(self._now(), method, list(arguments)))

    def _wake(self, timer: Timer) -> None:
        self.tape.append(Woke(self._now(), timer.number, timer.seconds))
        super()._wake(timer)

    def _now(self) -> float:
        return round(time.monotonic() - self._began, 4)

    def _act(self, actions: list[Action]) -> None:
        at = self._now()
        while batches := self.epoch.read(self._taped):
            self._taped = batches[-1].last
            self.tape += [Read(at, data) for batch in batches for data in batch.records if data]
        for action in actions:
            match action:
                case Spawn(argv):
                    self.terminal = action.terminal
                    self.tape.append(Started(at, [str(argument) for argument in argv]))
                case Write(bytes(data)):
                    self.tape.append(Wrote(at, data))
                case ApprovalClosed(approval, answer):
                    decision: Any = str(answer)
                    self.tape.append(Answered(at, approval.event_id, decision, answer.reason))
        super()._act(actions)
