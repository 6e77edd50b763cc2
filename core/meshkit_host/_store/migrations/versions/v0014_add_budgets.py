"""Add budgets, and count what has been spent so far towards them."""

from collections import defaultdict

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"

_JSON = sa.JSON(none_as_null=True)
_SPENT = sa.text(
    """
    SELECT project_id, session_id, member_id, usage
    FROM runtimes JOIN sessions ON sessions.id = session_id WHERE usage IS NOT NULL
    UNION ALL
    SELECT project_id, NULL, NULL, usage FROM past_usage JOIN projects ON projects.id = project_id
    """
).columns(usage=_JSON)


def upgrade() -> None:
    for name in ("unpriced", "retrying"):
        op.add_column("runtimes", sa.Column(name, _JSON, nullable=True))
    op.create_table(
        "budgets",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("scope", sa.String(), nullable=False),
        sa.Column("subject_id", sa.String(), nullable=False),
        *_owners("budgets"),
        sa.Column("per", sa.String(), nullable=False),
        sa.Column("max_tokens", sa.BigInteger(), nullable=True),
        sa.Column("max_cost", sa.BigInteger(), nullable=True),
        sa.Column("since", sa.String(), nullable=False),
        sa.Column("updated_at", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_budgets"),
        sa.UniqueConstraint("subject_id", "per", name="uq_budgets_subject_id_per"),
    )
    spending = op.create_table(
        "spending",
        sa.Column("subject_id", sa.String(), nullable=False),
        sa.Column("period", sa.String(), nullable=False),
        *_owners("spending"),
        sa.Column("tokens", sa.BigInteger(), nullable=False),
        sa.Column("cost", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("subject_id", "period", name="pk_spending"),
    )
    op.create_index("ix_spending_project_id", "spending", ["project_id"])
    op.create_index("ix_spending_session_id", "spending", ["session_id"])
    op.bulk_insert(spending, _spent_so_far())


def _owners(table: str) -> list[sa.Column[str]]:
    def owner(kind: str) -> sa.Column[str]:
        key = sa.ForeignKey(f"{kind}s.id", name=f"fk_{table}_{kind}_id", ondelete="CASCADE")
        return sa.Column(f"{kind}_id", sa.String(), key, nullable=True)

    return [owner("project"), owner("session")]


def _spent_so_far() -> list[dict[str, object]]:
    """Return each subject's total. Nothing says on which days it was spent."""
    totals: dict[tuple[object, ...], list[int]] = defaultdict(lambda: [0, 0])
    for project, session, member, usage in op.get_bind().execute(_SPENT):
        for key in ((project, project, None), (session, None, session), (member, project, None)):
            if key[0]:
                totals[key][0] += usage["total"]
                totals[key][1] += round((usage.get("costUsd") or 0) * 10**9)
    names = ("subject_id", "project_id", "session_id", "tokens", "cost")
    return [
        dict(zip(names, (*key, *amounts), strict=True), period="all")
        for key, amounts in totals.items()
    ]
