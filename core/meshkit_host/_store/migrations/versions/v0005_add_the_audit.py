"""Add the audit"""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("projects", sa.Column("require_gating", sa.Boolean()))
    op.create_table(
        "audit_chains",
        sa.Column("scope", sa.String(), nullable=False),
        sa.Column("length", sa.BigInteger(), nullable=False),
        sa.Column("head", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("scope", name=op.f("pk_audit_chains")),
    )
    op.create_table(
        "audit_records",
        sa.Column("scope", sa.String(), nullable=False),
        sa.Column("seq", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("action_id", sa.String(), nullable=False),
        sa.Column("member_id", sa.String()),
        sa.Column("body", sa.Text(), nullable=False),
        sa.Column("hash", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("scope", "seq", name=op.f("pk_audit_records")),
    )
    op.create_index(op.f("ix_audit_records_action_id_seq"), "audit_records", ["action_id", "seq"])
    op.create_table(
        "audit_evidence",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("scope", sa.String(), nullable=False),
        sa.Column("session_id", sa.String()),
        sa.Column("member_id", sa.String()),
        sa.Column("body", sa.Text(), nullable=False),
        _goes_with_its_session("audit_evidence"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_audit_evidence")),
    )
    op.create_index(op.f("ix_audit_evidence_session_id"), "audit_evidence", ["session_id"])
    op.create_table(
        "open_actions",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("session_id", sa.String(), nullable=False),
        sa.Column("member_id", sa.String(), nullable=False),
        sa.Column("runtime_id", sa.String(), nullable=False),
        sa.Column("task_id", sa.String()),
        sa.Column("outcome", sa.String(), nullable=False),
        sa.Column("blocking", sa.Boolean(), nullable=False),
        sa.Column("record", sa.JSON(none_as_null=True), nullable=False),
        _goes_with_its_session("open_actions"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_open_actions")),
    )
    op.create_index(op.f("ix_open_actions_session_id"), "open_actions", ["session_id"])
    op.create_index(op.f("ix_open_actions_runtime_id"), "open_actions", ["runtime_id"])


def _goes_with_its_session(table: str) -> sa.ForeignKeyConstraint:
    name = op.f(f"fk_{table}_session_id")
    return sa.ForeignKeyConstraint(["session_id"], ["sessions.id"], name=name, ondelete="CASCADE")
