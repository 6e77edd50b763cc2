"""Holding an agent to its budget, whatever its provider."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from dataclasses import dataclass

from msgspec.structs import replace

from meshkit._base.errors import InvalidOption
from meshkit._runner.prices import priced, rates_of
from meshkit._schema.approvals import Answer
from meshkit._schema.budget import Budget
from meshkit._schema.effects import AskApproval, ModelInUse
from meshkit._schema.events import NO_USAGE, Event, Usage
from meshkit._schema.parts import TurnEnded

NO_USAGE_REPORTED = (
    "reports no usage, so its tokens and cost can't be limited; "
    "limit its tool calls or seconds instead"
)
_MOST_AT_ONCE = 64
_REMEDY = ", so its cost can't be limited; limit its tokens instead"


@dataclass
class Account:
    """What a runtime has used of its budget. It passes from each process to the next."""

    earlier: Usage = NO_USAGE
    """What the processes before this one spent."""
    tool_calls: int = 0
    seconds: float = 0.0
    overrun: str | None = None
    """Which bound was passed, once one has been."""


def require_price(model: ModelInUse | None) -> None:
    """Raise `InvalidOption` if a cost limit can't be kept on this model. This blocks."""
    if why := lack_of_price(model):
        raise InvalidOption(why + _REMEDY)


def lack_of_price(model: ModelInUse | None, spent: Usage = NO_USAGE) -> str | None:
    """Return why a model's cost can't be known. Of one with no name, only its usage can tell."""
    if model is None:
        return _unpriced(None) if spent.total and spent.cost_usd is None else None
    return None if model.priced or rates_of(model.id) else _unpriced(model.id)


def over_budget(end: TurnEnded, reason: str) -> TurnEnded:
    return replace(end, outcome="error", error=reason, code="over-budget", retry_at=None)


def _unpriced(model: str | None) -> str:
    named = f"the model {model!r}" if model else "this provider's model"
    return f"{named} has no known price"


class Meter:
    """Says when one process has passed its budget. No I/O.

    `spent` gives the usage of the process's ended turns and of its subagents.

    Calls are admitted in the order in which they show. A model may make several at once, so one
    too many is denied, and the turn is stopped only when those before it have run, or when the
    model makes another after its result. Where calls aren't held, it is stopped at once.
    """

    def __init__(
        self, budget: Budget, account: Account, spent: Callable[[], Usage], *, holds_calls: bool
    ) -> None:
        self._budget = budget
        self._account = account
        self._spent = spent
        self._holds_calls = holds_calls
        self._admitted: set[str] = set()
        self._running: set[str] = set()
        self._surplus: set[str] = set()
        self._told = False
        self._since: float | None = None

    @property
    def overrun(self) -> str | None:
        return self._account.overrun

    @property
    def must_stop(self) -> bool:
        """Whether the budget is passed, and no call that it admitted is still to be waited for."""
        return self.overrun is not None and not self._running

    @property
    def seconds_left(self) -> float:
        """How long the running turn may go on."""
        if self._since is None or self._budget.seconds is None:
            return math.inf
        return self._budget.seconds - self._account.seconds - (time.monotonic() - self._since)

    def turn_started(self) -> None:
        self._since = time.monotonic()

    def check(self, running: Usage = NO_USAGE, model: str | None = None) -> None:
        """Note whether a bound is passed, with what the running turn has spent so far."""
        budget = self._budget
        if budget.cost_usd is not None:
            running = priced(running, model)
        total = self._account.earlier + self._spent() + running
        if budget.tokens is not None and total.total >= budget.tokens:
            self._pass(f"the budget of {budget.tokens:,} tokens is spent")
        elif budget.cost_usd is not None and (total.cost_usd or 0) >= budget.cost_usd:
            self._pass(f"the budget of ${budget.cost_usd:g} is spent")
        elif self.seconds_left <= 0 or budget.seconds == 0:
            self._pass(f"the budget of {budget.seconds:g} seconds is spent")

    def note(self, event: Event) -> None:
        """Count a tool's call, or note its result."""
        if event.kind == "tool-result" and event.tool:
            self._running.discard(str(event.tool.call_id))
            self._told |= event.tool.call_id in self._surplus
        elif self._admits(event.id) and event.tool and event.tool.kind == "subagent":
            self._running.discard(event.id)  # It lasts as long as the calls inside it.

    def screen(self, ask: AskApproval) -> Answer | None:
        """Return a denial for a call that the budget doesn't cover."""
        admitted = self._admits(ask.call)
        if admitted and (self.overrun is None or ask.call in self._running):
            return None
        return Answer("deny", self.overrun)

    def close(self, end: TurnEnded) -> TurnEnded:
        """Return the turn's end, as a failure if the budget was passed in it."""
        usage = priced(end.usage or NO_USAGE, end.model)
        if self._budget.cost_usd is not None and usage.total and usage.cost_usd is None:
            self._pass(_unpriced(end.model) + _REMEDY)
        self.check(usage)
        if self._since is not None:
            self._account.seconds += time.monotonic() - self._since
        self._since = None
        self._running.clear()
        return end if self.overrun is None else over_budget(end, self.overrun)

    def require_usage(self, end: TurnEnded) -> None:
        """Stop an agent whose model has answered, if a bound still has nothing to count."""
        total = self._account.earlier + self._spent() + (end.usage or NO_USAGE)
        by_cost = self._budget.cost_usd is not None and total.cost_usd is None
        if (self._budget.tokens is not None or by_cost) and not total.total:
            self._pass(f"the agent {NO_USAGE_REPORTED}")

    def _admits(self, call: str) -> bool:
        bound, account = self._budget.tool_calls, self._account
        if bound is None or call in self._admitted:
            return True
        if account.tool_calls < bound and self.overrun is None:
            account.tool_calls += 1
            self._admitted.add(call)
            self._running.add(call)
            return True
        account.overrun = account.overrun or f"the budget of {bound:,} tool calls is spent"
        goes_on = call not in self._surplus and (self._told or len(self._surplus) >= _MOST_AT_ONCE)
        if goes_on or not self._holds_calls:
            self._running.clear()
        self._surplus.add(call)
        return False

    def _pass(self, bound: str) -> None:
        self._account.overrun = self.overrun or bound
        self._running.clear()
