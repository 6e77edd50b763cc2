"""The part of a provider's process that stops it at its budget."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import anyio
import anyio.to_thread

from meshkit._base.errors import InvalidOption, OverBudget
from meshkit._runner.budget import Meter, lack_of_price, over_budget, require_price
from meshkit._runner.equipped import Equipped
from meshkit._runner.outputs import TurnOpened
from meshkit._runner.recorder import Action
from meshkit._schema.approvals import Answer
from meshkit._schema.effects import AskApproval, ModelInUse, Steps
from meshkit._schema.events import NO_USAGE, Usage
from meshkit._schema.parts import TurnEnded

if TYPE_CHECKING:
    from meshkit._schema.launch import Launch

_INTERRUPT_GRACE = 10.0


class Budgeted(Equipped):
    """A `Lifetime` that keeps to `launch.budget`, and can be halted for a budget of its host's."""

    _meter: Meter | None = None
    _has_answered = False
    _priced_model: str | None = None
    """The latest that was asked for, and not refused."""

    @property
    def unpriced(self) -> str | None:
        """Why its cost can't be known, if its model has no price. See `load_prices`."""
        if not self._ready:
            return None
        return lack_of_price(self._model, self._account.earlier + self._recorder.projection.usage)

    async def halt(self, reason: str) -> None:
        """End its work because a budget that the caller keeps is spent.

        The turn fails as `over-budget`, unless it completes first, and later prompts are taken.
        The process is stopped if the turn can't be interrupted, or if it works outside a turn.
        """
        if self._ready and not (self.ended or self.stopping or self._machine.idle):
            if turn := self._machine.current:
                turn.halted = reason
            await self._cut_short(reason)

    @property
    def _model(self) -> ModelInUse | None:
        return self._machine.model or (ModelInUse(self.launch.model) if self.launch.model else None)

    @property
    def _running_spending(self) -> tuple[Usage, str | None]:
        """What has been spent since the last turn's end, and on which model."""
        spending, model = self._machine.spending, self._machine.model
        return spending.usage if spending else NO_USAGE, model.id if model else None

    def _assemble(self, launch: Launch) -> None:
        super()._assemble(launch)
        self._machine.end_checks.append(self._fail_if_halted)
        if (budget := launch.budget) is None or self._replaying:
            return
        projection, machine = self._recorder.projection, self._machine
        self._meter = meter = Meter(
            budget, self._account, lambda: projection.usage, holds_calls=self.launch.gate
        )

        def screen(ask: AskApproval) -> Answer | None:
            unasked = ask.routine and self.launch.gated_for_budget
            return meter.screen(ask) or (Answer("allow") if unasked else None)

        def close(end: TurnEnded) -> TurnEnded:
            if self._owes_usage(end):
                meter.require_usage(end)
            return meter.close(end)

        self._recorder.on_tool = meter.note
        machine.approvals.screen = screen
        machine.refusal = lambda: OverBudget(meter.overrun) if meter.overrun else None
        machine.end_checks.append(close)
        if budget.cost_usd is not None:
            self._priced_model = launch.model
            machine.reconfigure = functools.partial(self._keep_a_price, machine.reconfigure)

    def _owes_usage(self, end: TurnEnded) -> bool:
        """Whether an agent that reports usage at all must have done so by this end.

        A slash command may need no model. After a resume, the first total only sets the baseline.
        """
        prompt = self._machine.turn.prompt if self._machine.turn else None
        answered = end.outcome == "completed" and prompt is not None and not prompt.startswith("/")
        sets_baseline = self.launch.resume and not self._has_answered
        self._has_answered |= answered
        return answered and not sets_baseline

    def _fail_if_halted(self, end: TurnEnded) -> TurnEnded:
        reason = self._machine.turn.halted if self._machine.turn else None
        return over_budget(end, reason) if reason and end.outcome != "completed" else end

    def _keep_a_price(
        self, reconfigure: Callable[..., Iterable[Any] | None], **settings: Any
    ) -> Steps:
        """Reconfigure, unless the new model has no price.

        Only the provider knows what an alias stands for, so it switches first, and perhaps back.
        """
        if name := settings.pop("model", None):
            machine, earlier = self._machine, self._machine.model
            yield from reconfigure(model=name) or ()
            try:
                require_price(ModelInUse(name) if machine.model is earlier else machine.model)
            except InvalidOption:
                if usual := earlier.id if earlier else self._priced_model:
                    yield from reconfigure(model=usual) or ()
                raise
            self._priced_model = name
        if settings:
            yield from reconfigure(**settings) or ()

    async def _become_ready(self) -> None:
        await self._require_price(self._model)
        await super()._become_ready()
        if self._meter and self._tasks:
            self._tasks.start_soon(self._enforce, self._meter)

    async def _require_price(self, model: ModelInUse | None) -> None:
        if self.launch.budget and self.launch.budget.cost_usd is not None:
            await anyio.to_thread.run_sync(require_price, model)

    def _require_budget(self) -> None:
        if self._meter:
            self._check(self._meter)
            if self._meter.overrun:
                raise OverBudget(f"{self._meter.overrun}; connect again, with resume to carry on")

    def _act(self, actions: list[Action]) -> None:
        if meter := self._meter:
            for action in actions:
                if isinstance(action, TurnOpened) and action.turn.end is None:
                    meter.turn_started()
            self._check(meter)
        super()._act(actions)

    def _check(self, meter: Meter) -> None:
        meter.check(*self._running_spending)

    async def _enforce(self, meter: Meter) -> None:
        machine = self._machine
        while True:
            self._check(meter)
            if not meter.must_stop or machine.idle:
                with anyio.move_on_after(meter.seconds_left):
                    await self._progress.wait()
            elif not await self._cut_short(str(meter.overrun)):
                return

    async def _cut_short(self, reason: str) -> bool:
        """Interrupt the turn, or else stop the process. Returns whether an interrupt was enough."""
        if (turn := self._machine.current) and "interrupt" in self.controls:
            self._machine.control("interrupt")
            self._settle()
            with anyio.move_on_after(_INTERRUPT_GRACE):
                while turn.end is None:
                    await self._progress.wait()
                return True
        # Nothing else ends work in the background, or a turn that ignores an interrupt.
        self._begin_stop(OverBudget(reason))
        return False
