"""What every part of the scenario shares: starting runtimes, prompting them, and the clock."""

from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar, Unpack

from meshkit._base.errors import MeshkitError
from meshkit._journal.protocol import Journal
from meshkit._schema.approvals import Decision
from meshkit._schema.images import Image
from meshkit._schema.options import Options
from meshkit.testing._conformance.report import OUT_OF_TIME, Untried
from meshkit.testing._conformance.run import Clock, Exchange, Run
from meshkit.testing._conformance.setting import Setting, Subject
from meshkit.testing._model import ScriptedModel
from meshkit.testing._model.exchange import RequestRefused
from meshkit.testing._model.tools import call
from meshkit.testing._recording.playback import events_of

T = TypeVar("T")
Control = Callable[[Run, Exchange], Awaitable[None]]
_SECONDS_TO_FAIL = 1.5


class Stage:
    def __init__(
        self, subject: Subject, setting: Setting, model: ScriptedModel, journal: Journal
    ) -> None:
        self.subject = subject
        self.setting = setting
        self.model = model
        self.clock = Clock(subject.timeout, subject.time_limit)
        self.runs: list[Run] = []
        self.out_of_time = False
        self._journal = journal

    def wants(self, *rules: str) -> bool:
        return not self.subject.rules.isdisjoint(rules)

    def unreached(self) -> Untried:
        if self.out_of_time:
            return Untried(OUT_OF_TIME)
        stuck = (each for run in self.runs for each in run.exchanges if each.problem)
        cause = next((f": after the {e.situation} prompt, {e.problem}" for e in stuck), "")
        return Untried(f"an earlier step didn't finish{cause}")

    def new_run(self, **options: Unpack[Options]) -> Run:
        launch = self.setting.launch(**options)
        self.runs.append(Run(self.setting.adapter, launch, self._journal, self.clock, self.model))
        return self.runs[-1]

    def has_tool_for(self, verb: str) -> bool:
        """Whether the model was last offered one. A program with no model is taken to have it."""
        try:
            return not self.model.inputs or bool(call(verb, "", self.model.inputs[-1]))
        except RequestRefused:
            return False

    async def ask(
        self,
        run: Run,
        situation: str,
        prompt: str | None,
        *,
        images: Sequence[Image] = (),
        decision: Decision = "allow",
        control: Control | None = None,
    ) -> None:
        if not (prompt and run.usable):
            return
        head, calls = run.runtime.epoch.head, len(self.model.requests)

        async def meanwhile(exchange: Exchange) -> None:
            if control:
                await self._let_it_begin(run, head, calls)
                if exchange.turn and not exchange.turn.end:
                    exchange.controlled = True
                    await control(run, exchange)

        await run.exchange(
            situation,
            lambda: run.runtime.send(prompt, images),
            decision=decision,
            meanwhile=meanwhile,
            may_refuse=situation == "compact",
        )

    async def provoke(self, run: Run, situation: str, prompt: str) -> None:
        """Send a prompt that the model fails, and interrupt a program that keeps trying."""
        if not run.usable:
            return
        head, calls = run.runtime.epoch.head, len(self.model.inputs)

        def told() -> bool:
            events = events_of(run.runtime.epoch, head)
            return not run.runtime.turn or any(e.diagnostic and e.diagnostic.code for e in events)

        async def meanwhile(exchange: Exchange) -> None:
            await self.clock.until(lambda: len(self.model.inputs) > calls or told())
            if not await self.clock.until(lambda: not run.runtime.turn, _SECONDS_TO_FAIL):
                await self.attempt(run.runtime.interrupt)

        await run.exchange(situation, lambda: run.runtime.send(prompt), meanwhile=meanwhile)

    async def attempt(
        self, control: Callable[[], Awaitable[T]], seconds: float | None = None
    ) -> T | MeshkitError:
        try:
            return await self.clock.within(control, seconds)
        except MeshkitError as exc:
            return exc

    async def _let_it_begin(self, run: Run, head: int, calls: int) -> None:
        def speaking() -> bool:
            events = events_of(run.runtime.epoch, head)
            return not run.runtime.turn or any(e.kind == "assistant-message" for e in events)

        if self.setting.scripted and self.model.requests:
            await self.clock.until(lambda: len(self.model.requests) > calls or speaking())
            await self.clock.until(speaking, 2)
        elif "hang" in self.setting.prompts:
            # Not at its first word: a shell loses a ^C that comes between two commands.
            await self.clock.until(lambda: not run.runtime.turn, 0.25)
