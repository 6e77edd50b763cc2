"""Keep epochs in order."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.add_column(
        "runtime_epochs", sa.Column("position", sa.Integer(), server_default="0", nullable=False)
    )
