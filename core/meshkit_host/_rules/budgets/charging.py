"""Counting what a runtime spends towards its member, its session and its project."""

from typing import NamedTuple

import msgspec
import sqlalchemy as sa

from meshkit import Usage
from meshkit.wire import NO_USAGE, now
from meshkit_host._rules.audit.actors import HOST
from meshkit_host._rules.audit.owed import entry, record_or_owe
from meshkit_host._rules.budgets.standing import (
    DOLLAR,
    STANDING,
    StandingRow,
    reason_to_stop,
    state_of,
    today,
)
from meshkit_host._rules.messages.deliveries import DUE
from meshkit_host._store.database import Transaction
from meshkit_host._store.prepared import prepared
from meshkit_host._store.tables.budgets import budgets, spending
from meshkit_host._store.tables.runtimes import runtimes
from meshkit_host._store.tables.sessions import sessions


class Spender(NamedTuple):
    """Those whose budgets a runtime comes under."""

    project_id: str | None
    session_id: str
    member_id: str | None

    def budgets(self, tx: Transaction) -> list[StandingRow]:
        return tx.rows(_BUDGETS, **self.subjects)

    @property
    def subjects(self) -> dict[str, str | None]:
        """The values to give for `_SUBJECTS`."""
        return {f"of_{field}": value for field, value in self._asdict().items()}


SPENDER = (sessions.c.project_id, runtimes.c.session_id, runtimes.c.member_id)
"""The columns of a runtime's `Spender`."""
_RUNTIME = (
    sa.select(*SPENDER).join_from(runtimes, sessions).where(runtimes.c.id == sa.bindparam("id"))
)
_WITH_UNPRICED = prepared(_RUNTIME.add_columns(runtimes.c.unpriced))
_WITH_USAGE = prepared(_RUNTIME.add_columns(runtimes.c.usage))
_SUBJECTS = [sa.bindparam(f"of_{field}", type_=sa.String) for field in Spender._fields]
_BUDGETS = prepared(STANDING.where(budgets.c.subject_id.in_(_SUBJECTS)))
_ADD = prepared(
    spending.update()
    .where(spending.c.subject_id.in_(_SUBJECTS))
    .where((spending.c.period == "all") | (spending.c.period == sa.bindparam("day")))
    .values(tokens=spending.c.tokens + sa.bindparam("more_tokens"))
    .values(cost=spending.c.cost + sa.bindparam("more_cost"))
    .returning(spending.c.subject_id, spending.c.period)
)


def why_stopped(tx: Transaction, runtime_id: str) -> str | None:
    """Return why a budget stops a runtime, if one does."""
    [(*spender, unpriced)] = tx.all(_WITH_UNPRICED, id=runtime_id)
    return reason_to_stop(Spender(*spender).budgets(tx), unpriced)


def charge(tx: Transaction, runtime_id: str, usage: Usage | None) -> list[StandingRow]:
    """Count what a runtime has spent beyond its stored usage, and return its budgets.

    Store `usage` in the same transaction, so that nothing is counted twice.
    """
    [(*whose, stored)] = tx.all(_WITH_USAGE, id=runtime_id)
    spender = Spender(*whose)
    before, after = _amounts(msgspec.convert(stored, Usage | None)), _amounts(usage)
    # The cost falls if the provider's own figure replaces a higher estimate.
    added = (after[0] - before[0], after[1] - before[1])
    if any(added):
        _add(tx, spender, *added)
    over = spender.budgets(tx)
    for budget in over:
        if state_of(budget) != state_of(budget, less=added):
            _note_new_state(tx, spender, budget, runtime_id)
    return over


def _amounts(usage: Usage | None) -> tuple[int, int]:
    usage = usage or NO_USAGE
    return usage.total, round((usage.cost_usd or 0) * DOLLAR)


def _add(tx: Transaction, spender: Spender, tokens: int, cost: int) -> None:
    day = today()
    counted = tx.all(_ADD, **spender.subjects, day=day, more_tokens=tokens, more_cost=cost)
    first = [
        {
            "subject_id": subject,
            "period": period,
            "project_id": None if subject == spender.session_id else spender.project_id,
            "session_id": subject if subject == spender.session_id else None,
            "tokens": max(tokens, 0),
            "cost": max(cost, 0),
        }
        for subject in filter(None, spender)
        for period in ("all", day)
        if (subject, period) not in counted
    ]
    if first:
        tx.execute(spending.insert(), first)


def _note_new_state(
    tx: Transaction, spender: Spender, budget: StandingRow, runtime_id: str
) -> None:
    tx.execute(budgets.update().filter_by(id=budget.id).values(since=now()))
    tx.notify(DUE)
    if spender.project_id and (state := state_of(budget)) != "ok":
        due = entry(
            budget.session_id or spender.project_id,
            "budget.reach" if state == "spent" else "budget.warn",
            budget.subject_id,
            by=HOST,
            member_id=spender.member_id,
            runtime_id=runtime_id,
            details={"scope": budget.scope, "per": budget.per},
        )
        record_or_owe(tx, due)
