"""Setting budgets, and showing what is left of them."""

from collections.abc import Sequence

import sqlalchemy as sa

from meshkit.wire import BudgetChange, BudgetScope, BudgetStatus, new_id, now
from meshkit_host._base.clock import later_than
from meshkit_host._base.errors import Forbidden
from meshkit_host._base.permissions import Place
from meshkit_host._rules.audit.actors import acting
from meshkit_host._rules.audit.log import record
from meshkit_host._rules.budgets.charging import SPENDER
from meshkit_host._rules.budgets.standing import DOLLAR, STANDING, StandingRow, state_of, tomorrow
from meshkit_host._rules.messages.deliveries import DUE
from meshkit_host._rules.teams.sessions import PRESENT, require_version, within
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.budgets import budgets
from meshkit_host._store.tables.members import bindings, members
from meshkit_host._store.tables.projects import projects
from meshkit_host._store.tables.runtimes import runtimes
from meshkit_host._store.tables.sessions import sessions

_UNPRICED = (
    sa.select(sa.func.coalesce(members.c.display_name, runtimes.c.agent_name), *SPENDER)
    .join_from(runtimes, sessions)
    .outerjoin(members, members.c.id == runtimes.c.member_id)
    .where(runtimes.c.state != "terminal", runtimes.c.unpriced.is_not(None))
)


def change_budget(
    tx: Transaction,
    scope: BudgetScope,
    subject_id: str,
    change: BudgetChange,
    *,
    project_id: str | None,
    if_match: str | None,
) -> list[BudgetStatus]:
    """Set or remove limits, and return all the subject's budgets. One with no limit is deleted."""
    if acting().actor.kind == "member":
        raise Forbidden("only a person may change a budget; ask the operator")
    this = {"subject_id": subject_id, "per": change.per}
    old = tx.find(budgets.select().filter_by(**this))
    require_version(old.updated_at if old else "", if_match)
    tokens, cost = (old.max_tokens, old.max_cost) if old else (None, None)
    if "max_tokens" in change.model_fields_set:
        tokens = change.max_tokens
    if "max_cost_usd" in change.model_fields_set:
        cost = None if change.max_cost_usd is None else round(change.max_cost_usd * DOLLAR)
    tx.execute(budgets.delete().filter_by(**this))
    session_id = subject_id if scope == "session" else None
    if limited := (tokens, cost) != (None, None):
        at = later_than(old.updated_at) if old else now()
        insert = budgets.insert().values(
            **this,
            id=old.id if old else new_id("bud"),
            scope=scope,
            project_id=None if session_id else project_id,
            session_id=session_id,
            max_tokens=tokens,
            max_cost=cost,
            since=at,
            updated_at=at,
        )
        tx.execute(insert)
    if project_id and (old or limited):
        facts = {"scope": scope, "per": change.per}
        record(
            tx,
            session_id or project_id,
            "budget.set" if limited else "budget.remove",
            subject_id,
            member_id=subject_id if scope == "member" else None,
            details=facts | {"limit": _in_words(tokens, cost)},
        )
    tx.notify(DUE)
    return as_statuses(tx, tx.rows(STANDING.where(budgets.c.subject_id == subject_id)))


def find_budgets(
    tx: Transaction, place: Place | None, *, archived: bool = True
) -> list[StandingRow]:
    """Return the budgets that hold in a place. In a session: its project's and its members' too."""
    in_project = sa.select(projects.c.id).where(projects.c.deleted_at.is_(None))
    in_session = sa.select(sessions.c.id).where(PRESENT, within(place))
    if place:
        in_project = in_project.filter_by(id=place.project_id)
    if not archived:
        in_project = in_project.where(~projects.c.archived)
        open_project = sessions.c.project_id.is_(None) | sessions.c.project_id.in_(in_project)
        in_session = in_session.where(~sessions.c.archived, open_project)
    query = STANDING.where(
        budgets.c.project_id.in_(in_project) | budgets.c.session_id.in_(in_session)
    )
    if place and place.session_id:
        bound = sa.select(bindings.c.member_id).filter_by(
            session_id=place.session_id, lifecycle="active"
        )
        query = query.where((budgets.c.scope != "member") | budgets.c.subject_id.in_(bound))
    return tx.rows(query)


def as_statuses(
    tx: Transaction, found: Sequence[StandingRow], place: Place | None = None
) -> list[BudgetStatus]:
    """Describe budgets. Of those whom they stop, only the ones in `place` are named."""
    if not found:
        return []
    unpriced = tx.all(_UNPRICED.where(within(place)))
    own = sessions.c.id.in_([budget.session_id for budget in found if budget.session_id])
    project_of = dict(tx.all(sa.select(sessions.c.id, sessions.c.project_id).where(own)))
    return [
        _as_status(
            budget,
            budget.project_id or project_of[budget.session_id],
            {name for name, *spender in unpriced if budget.subject_id in spender},
        )
        for budget in found
    ]


def _as_status(budget: StandingRow, project_id: str | None, unpriced: set[str]) -> BudgetStatus:
    tokens, cost = budget.max_tokens, budget.max_cost
    shown = {
        "project_id": project_id,
        "max_cost_usd": None if cost is None else cost / DOLLAR,
        "cost_usd": budget.cost / DOLLAR,
        "tokens_left": None if tokens is None else max(0, tokens - budget.tokens),
        "cost_left_usd": None if cost is None else max(0, cost - budget.cost) / DOLLAR,
        "state": state_of(budget),
        "unpriced": [] if cost is None else sorted(unpriced),
        "resets_at": tomorrow() if budget.per == "day" else None,
    }
    return BudgetStatus.model_validate(budget._asdict() | shown)


def _in_words(tokens: int | None, cost: int | None) -> str:
    limits = [f"{tokens} tokens"] if tokens is not None else []
    limits += [f"${cost / DOLLAR:.10g}"] if cost is not None else []
    return ", ".join(limits) or "none"
