"""The tables of budgets, and of the spending that they are held against."""

from sqlalchemy import BigInteger, PrimaryKeyConstraint, UniqueConstraint

from meshkit.wire import BudgetPeriod, BudgetScope
from meshkit_host._store.schema import Row, column, declare
from meshkit_host._store.tables.projects import projects
from meshkit_host._store.tables.sessions import sessions


class BudgetRow(Row):
    """The limits on one project, session or member, for one period."""

    id: str = column(primary_key=True)
    scope: BudgetScope
    subject_id: str
    project_id: str | None = column(owner=projects.c.id)
    """Set for a project's or a member's. A session's has `session_id` instead."""
    session_id: str | None = column(owner=sessions.c.id)
    per: BudgetPeriod
    max_tokens: int | None = column(BigInteger)
    max_cost: int | None = column(BigInteger)
    """In billionths of a dollar, as in `spending`."""
    since: str
    """When its limits or its state last changed."""
    updated_at: str


budgets = declare("budgets", BudgetRow, UniqueConstraint("subject_id", "per"))


class SpendingRow(Row):
    """What one project, session or member has spent, whether or not it has a budget."""

    subject_id: str
    period: str
    """A date, or `all`."""
    project_id: str | None = column(owner=projects.c.id, index=True)
    session_id: str | None = column(owner=sessions.c.id, index=True)
    tokens: int = column(BigInteger)
    cost: int = column(BigInteger)
    """In billionths of a dollar, so that sums are exact."""


spending = declare("spending", SpendingRow, PrimaryKeyConstraint("subject_id", "period"))
