"""Where each budget stands. It follows from the spending and the date, so no state is stored."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from meshkit.wire import BudgetState, now
from meshkit_host._base.clock import shifted
from meshkit_host._store.schema import typed
from meshkit_host._store.tables.budgets import BudgetRow, budgets, spending
from meshkit_host._store.tables.members import members
from meshkit_host._store.tables.projects import projects
from meshkit_host._store.tables.sessions import sessions

DOLLAR = 10**9
"""Costs are kept as whole billionths of a dollar."""
_WARNING_PERCENT = 80


def today() -> str:
    return now().partition("T")[0]


def tomorrow() -> str:
    """Return when the next day begins."""
    return shifted(f"{today()}T00:00:00Z", 24 * 60 * 60)


class StandingRow(BudgetRow):
    """A budget, with its subject's name and what that has spent in the budget's period."""

    name: str
    tokens: int
    cost: int


def _name(title: sa.Column[str]) -> sa.ScalarSelect[str]:
    own = sa.select(title).where(title.table.c.id == budgets.c.subject_id)
    return own.correlate(budgets).scalar_subquery()


_TODAY = sa.bindparam("today", type_=sa.String, callable_=today)
_PERIOD = sa.case((budgets.c.per == "day", _TODAY), else_="all")
_WITH_SPENDING = budgets.outerjoin(
    spending, (spending.c.subject_id == budgets.c.subject_id) & (spending.c.period == _PERIOD)
)
_TOKENS, _COST = sa.func.coalesce(spending.c.tokens, 0), sa.func.coalesce(spending.c.cost, 0)
_NAME = sa.func.coalesce(*map(_name, (projects.c.title, sessions.c.title, members.c.display_name)))
STANDING = typed(
    StandingRow,
    sa.select(budgets, _NAME.label("name"), _TOKENS.label("tokens"), _COST.label("cost"))
    .select_from(_WITH_SPENDING)
    .order_by(budgets.c.scope, _NAME, budgets.c.per),
)


def is_stopped(*subjects: Any, unpriced: sa.ColumnElement[bool] | None = None) -> sa.Exists:
    """Return the condition that a budget of one of these columns' subjects stops their work."""
    stops = (budgets.c.max_tokens <= _TOKENS) | (budgets.c.max_cost <= _COST)
    if unpriced is not None:
        stops |= budgets.c.max_cost.is_not(None) & unpriced
    own = sa.select(budgets.c.id).select_from(_WITH_SPENDING)
    own = own.where(budgets.c.subject_id.in_(subjects), stops)
    return own.correlate_except(budgets, spending).exists()


def state_of(budget: StandingRow, *, less: tuple[int, int] = (0, 0)) -> BudgetState:
    """Return a budget's state, or what it was before `less` tokens and cost were spent."""
    pairs = (budget.tokens - less[0], budget.max_tokens), (budget.cost - less[1], budget.max_cost)
    limited = [(spent, limit) for spent, limit in pairs if limit is not None]
    if any(spent >= limit for spent, limit in limited):
        return "spent"
    near = any(spent * 100 >= limit * _WARNING_PERCENT for spent, limit in limited)
    return "warning" if near else "ok"


def reason_to_stop(over: Sequence[StandingRow], unpriced: str | None) -> str | None:
    """Return why a runtime under these budgets may not work. `unpriced` is its column."""
    for budget in over:
        if state_of(budget) == "spent":
            by_tokens = budget.max_tokens is not None and budget.tokens >= budget.max_tokens
            limit = f"{budget.max_tokens:,} tokens" if by_tokens else _cost_limit(budget)
            return f"{_whose(budget)} has spent its budget of {limit}{_period(budget)}"
    for budget in over:
        if unpriced and budget.max_cost is not None:
            limit = f"{_cost_limit(budget)}{_period(budget)}"
            return f"{_whose(budget)} has a budget of {limit}, but {unpriced}"
    return None


def _whose(budget: StandingRow) -> str:
    return f"the {budget.scope} {budget.name}"


def _cost_limit(budget: StandingRow) -> str:
    return f"${(budget.max_cost or 0) / DOLLAR:,.10g}"


def _period(budget: StandingRow) -> str:
    return " a day" if budget.per == "day" else ""
