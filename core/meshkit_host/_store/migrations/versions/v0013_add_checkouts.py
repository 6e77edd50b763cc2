"""Add members' own checkouts, and read-only members."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.add_column("sessions", sa.Column("checkout", sa.String()))
    op.add_column("bindings", sa.Column("checkout", sa.String()))
    op.add_column("bindings", sa.Column("read_only", sa.Boolean()))
