"""The part of a provider's process that stops it at its budget."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import anyio
import anyio.to_thread

from meshkit._base.errors import InvalidOption, OverBudget
from meshkit._runner.budget import Meter, require_price
from meshkit._runner.equipped import Equipped
from meshkit._runner.outputs import TurnOpened
from meshkit._runner.recorder import Action
from meshkit._schema.effects import Answer, AskApproval, ModelInUse, Steps
from meshkit._schema.events import NO_USAGE, Usage

if TYPE_CHECKING:
    from meshkit._schema.launch import Launch

_INTERRUPT_GRACE = 10.0


class Budgeted(Equipped):
    """A `Lifetime` that keeps to `launch.budget`. With none, it adds nothing."""

    _meter: Meter | None = None
    _priced_model: str | None = None
    """The latest that was asked for, and not refused."""

    @property
    def _running_spending(self) -> tuple[Usage, str | None]:
        """What has been spent since the last turn's end, and on which model."""
        spending, model = self._machine.spending, self._machine.model
        return spending.usage if spending else NO_USAGE, model.id if model else None

    def _assemble(self, launch: Launch) -> None:
        super()._assemble(launch)
        if (budget := launch.budget) is None or self._replaying:
            return
        projection, machine = self._recorder.projection, self._machine
        self._meter = meter = Meter(
            budget, self._account, lambda: projection.usage, holds_calls=self.launch.gate
        )

        def screen(ask: AskApproval) -> Answer | None:
            unasked = ask.routine and self.launch.gated_for_budget
            return meter.screen(ask) or (Answer("allow") if unasked else None)

        self._recorder.on_tool = meter.note
        machine.approvals.screen = screen
        machine.refusal = lambda: OverBudget(meter.overrun) if meter.overrun else None
        machine.end_checks.append(meter.close)
        if budget.cost_usd is not None:
            self._priced_model = launch.model
            machine.reconfigure = functools.partial(self._keep_a_price, machine.reconfigure)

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
        named = ModelInUse(self.launch.model) if self.launch.model else None
        await self._require_price(self._machine.model or named)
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
                continue
            if (turn := machine.current) and "interrupt" in self.controls:
                machine.control("interrupt")
                self._settle()
                with anyio.move_on_after(_INTERRUPT_GRACE):
                    while turn.end is None:
                        await self._progress.wait()
                    continue
            # Nothing else ends work in the background, or a turn that ignores an interrupt.
            self._begin_stop(OverBudget(str(meter.overrun)))
            return
