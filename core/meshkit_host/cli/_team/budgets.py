"""The budget options of `project edit`, `session edit` and `member edit`, and how budgets print."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Annotated, TypeVar

import typer

from meshkit.client import BudgetLimits
from meshkit.wire import BudgetPeriod, BudgetStatus
from meshkit_host.cli._errors import UsageError
from meshkit_host.cli._output import note, print_text
from meshkit_host.cli._remote.printing import print_rows
from meshkit_host.cli._safety import safe_line

N = TypeVar("N", int, float)

MaxTokensOption = Annotated[
    str | None, typer.Option(metavar="N", help="Stop work after so many tokens. Or none.")
]
MaxCostOption = Annotated[
    str | None, typer.Option(metavar="USD", help="Stop work at this cost, in US dollars. Or none.")
]
PerOption = Annotated[
    BudgetPeriod | None,
    typer.Option(help="Whether those limits are in all, or for each day (UTC)."),
]


def limits_from(tokens: str | None, cost: str | None, per: BudgetPeriod | None) -> BudgetLimits:
    """Return what the options change. It is empty if none was given."""
    limits: BudgetLimits = {}
    if tokens is not None:
        limits["max_tokens"] = _limit("--max-tokens", tokens, int, "a whole number", 10**15)
    if cost is not None:
        limits["max_cost_usd"] = _limit("--max-cost", cost, float, "a number", 10**9)
    if per and not limits:
        raise UsageError("--per goes with --max-tokens or --max-cost; give one")
    return limits | {"per": per} if per else limits


def _limit(flag: str, text: str, parse: Callable[[str], N], kind: str, most: int) -> N | None:
    if text == "none":
        return None
    try:
        if 0 <= (limit := parse(text)) <= most:
            return limit
    except ValueError:
        pass
    raise UsageError(f"{flag} takes {kind} from 0 to {most:,}, or none")


def report_budgets(budgets: Sequence[BudgetStatus] | None, *, as_json: bool) -> None:
    """Show a subject's budgets after an edit. None is for an edit that left them alone."""
    if budgets and not as_json:
        print_budgets(budgets)
    elif budgets:
        _warn_of_unpriced(budgets)
    elif budgets is not None and not as_json:
        print_text("It has no budget.")


def print_budgets(budgets: Sequence[BudgetStatus]) -> None:
    print_rows(
        {
            "of": f"{budget.scope} {budget.name}",
            "per": budget.per,
            "spent": _amounts(budget.tokens, budget.cost_usd or None),
            "limit": _amounts(budget.max_tokens, budget.max_cost_usd),
            "left": _amounts(budget.tokens_left, budget.cost_left_usd),
            "state": budget.state,
        }
        for budget in budgets
    )
    _warn_of_unpriced(budgets)


def local_time(time: str) -> str:
    return f"{datetime.fromisoformat(time).astimezone():%Y-%m-%d %H:%M:%S}"


def _warn_of_unpriced(budgets: Sequence[BudgetStatus]) -> None:
    if names := sorted({name for budget in budgets for name in budget.unpriced}):
        line = (
            f"warning: a cost limit stops {', '.join(names)}, whose model has no known price; "
            "limit tokens instead, or change the model"
        )
        note(safe_line(line, 400), style="yellow")


def _amounts(tokens: int | None, cost: float | None) -> str:
    parts = [] if tokens is None else [f"{tokens:,} tokens"]
    if cost is not None:
        parts.append(f"${cost:.2g}" if 0 < cost < 0.01 else f"${cost:,.2f}")
    return ", ".join(parts)
